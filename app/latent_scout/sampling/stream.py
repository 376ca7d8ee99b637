"""Random numbers addressed by sample id, so a draw never depends on how calls were batched."""

import hashlib
import threading

import numpy as np
from scipy.special import ndtri

_WORDS_PER_COUNT = 4  # Philox makes four 64-bit words for each value of its counter
_TINY = 2.0**-54


class _Philox(threading.local):
    """Moving a generator costs a tenth of making one, so each thread keeps one."""

    def __init__(self) -> None:
        self.generator = np.random.Generator(np.random.Philox(key=0))


_philox = _Philox()


def gaussian_quantile(uniform: np.ndarray) -> np.ndarray:
    """Map [0, 1] to N(0, 1). The ends give finite values."""
    inside = uniform.clip(_TINY, 1 - 2 * _TINY)
    return ndtri(inside, out=inside)


class Stream:
    """The randomness of one (seed, prompt)."""

    __slots__ = ("key",)

    def __init__(self, seed: int, prompt: str = "") -> None:
        digest = hashlib.blake2b(f"{seed}:{prompt}".encode(), digest_size=16).digest()
        self.key = (int.from_bytes(digest[:8]), int.from_bytes(digest[8:]))

    def generator(self, sample_id: int) -> np.random.Generator:
        """One sample's own generator. It is valid until this thread next uses any stream."""
        return self._seek((0, 0, sample_id, 1))

    def normal(self, first_id: int, n: int, dim: int) -> np.ndarray:
        """One N(0, I) row for each of n consecutive samples."""
        counts = -(-dim // _WORDS_PER_COUNT)
        uniform = self._seek((first_id * counts, 0, 0, 0)).random((n, counts * _WORDS_PER_COUNT))
        return gaussian_quantile(uniform[:, :dim])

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
