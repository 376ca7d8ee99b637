"""Random numbers addressed by sample id, so a draw never depends on how calls were batched."""

import hashlib
import threading

import numpy as np

_WORDS_PER_COUNT = 4  # Philox makes four 64-bit words for each value of its counter
_VALUES_A_BLOCK = 512


class _Philox(threading.local):
    """Moving a generator costs a tenth of making one, so each thread keeps one."""

    def __init__(self) -> None:
        self.generator = np.random.Generator(np.random.Philox(key=0))


_philox = _Philox()


class Stream:
    """The randomness of one (seed, prompt)."""

    __slots__ = ("key",)

    def __init__(self, seed: int, prompt: str = "") -> None:
        digest = hashlib.blake2b(f"{seed}:{prompt}".encode(), digest_size=16).digest()
        self.key = (int.from_bytes(digest[:8]), int.from_bytes(digest[8:]))

    def generator(self, sample_id: int) -> np.random.Generator:
        """One sample's own generator. It is valid until this thread next uses any stream."""
        return self._seek((0, 0, sample_id, 1))

    def shared(self) -> np.random.Generator:
        """The same for what all of the prompt's samples have in common."""
        return self._seek((0, 0, 0, 2))

    def normal(self, first_id: int, n: int, dim: int) -> np.ndarray:
        """One N(0, I) row for each of n consecutive samples."""
        rows = np.empty((n, dim))
        # Samples share a place in the stream in blocks, since moving there costs more than a row.
        size = max(_VALUES_A_BLOCK // dim, 1)
        for block in range(first_id // size, (first_id + n - 1) // size + 1):
            generator, start = self._seek((0, 0, block, 0)), block * size - first_id
            if start < 0:
                generator.standard_normal(-start * dim)
            generator.standard_normal(out=rows[max(start, 0) : start + size])
        return rows

    def _seek(self, counter: tuple[int, int, int, int]) -> np.random.Generator:
        generator = _philox.generator
        generator.bit_generator.state = {
            "bit_generator": "Philox",
            "state": {"counter": counter, "key": self.key},
            "buffer": (0, 0, 0, 0),
            "buffer_pos": _WORDS_PER_COUNT,
            "has_uint32": 0,
            "uinteger": 0,
        }
        return generator
