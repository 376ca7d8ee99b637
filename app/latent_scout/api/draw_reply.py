"""The replies of the two `next` routes."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pybase64

from latent_scout.api.schemas.arrays import LITTLE_ENDIAN, render
from latent_scout.api.schemas.bodies import DrawBody
from latent_scout.api.schemas.replies import Json, to_json
from latent_scout.engine.work import Outcome
from latent_scout.log.config import Config
from latent_scout.log.describing import diagnostics_of
from latent_scout.store.base import chunks_by_size

# A line of JSON, then the bytes of u and of z. It spares both sides megabytes of base64.
RAW = "application/vnd.latent-scout.raw"
_BYTES_A_CHUNK = 2**21


def single_draw(outcome: Outcome, body: DrawBody) -> Json:
    round = outcome.round
    batch = round.batches[-1]
    u = round.u_of(batch.ids)
    return Json(
        _common([outcome], body)
        | {"ids": list(batch.ids), "round": round.number, "diagnostics": diagnostics_of(batch, u)}
        | {"u": render(round.router.pad(u), body.encoding, body.dtype)}
        | {"z": render(round.router.to_z(u), body.encoding, body.dtype)}
    )


class BulkDraw:
    """It holds only the stored u, and makes z and the text a few prompts at a time."""

    def __init__(self, outcomes: Sequence[Outcome], body: DrawBody, raw: bool) -> None:
        self._body, self._raw = body, raw
        self._rows, firsts, earlier = [], [], Counter[int]()
        for row, round, _ in outcomes:  # the rows of one prompt share out its last batch
            firsts.append(first := round.batches[-1].first_id + body.n * earlier[row.key])
            self._rows.append((round.router, round.u_of(range(first, first + body.n))))
            earlier[row.key] += 1
        self._head = _common(outcomes, body) | {
            "sessions": [outcome.row.id for outcome in outcomes],
            "ids": np.add.outer(firsts, np.arange(body.n)),
            "rounds": [outcome.round.number for outcome in outcomes],
        }
        shape = len(firsts), body.n, outcomes[0].row.dim
        self._layout = {"dtype": body.dtype, "shape": shape}
        self.is_small = 8 * math.prod(shape) <= _BYTES_A_CHUNK
        self.media_type = RAW if raw else "application/json"

    def chunks(self) -> Iterator[bytes]:
        sized = ((piece, len(piece)) for piece in self._pieces())
        return map(b"".join, chunks_by_size(sized, _BYTES_A_CHUNK))

    def _pieces(self) -> Iterator[bytes]:
        arrays = {
            "u": (router.pad(u) for router, u in self._rows),
            "z": (router.to_z(u) for router, u in self._rows),
        }
        if self._raw:
            line = to_json(self._head | dict.fromkeys(arrays, self._layout))
            yield line + b" " * (7 - len(line) % 8) + b"\n"  # so that the numbers are aligned
            for rows in arrays.values():
                yield from self._bytes(rows)
            return
        yield to_json(self._head)[:-1]
        for name, rows in arrays.items():
            yield b',"%b":' % name.encode()
            yield from self._base64(rows) if self._body.encoding == "base64" else self._lists(rows)
        yield b"}"

    def _bytes(self, rows: Iterable[np.ndarray]) -> Iterator[bytes]:
        dtype = LITTLE_ENDIAN[self._body.dtype]
        return (row.astype(dtype, copy=False).tobytes() for row in rows)

    def _base64(self, rows: Iterable[np.ndarray]) -> Iterator[bytes]:
        yield to_json(self._layout)[:-1] + b',"data":"'
        rest = b""
        for data in self._bytes(rows):
            whole = len(data := rest + data) // 3 * 3  # three bytes make four characters
            yield pybase64.b64encode(data[:whole])
            rest = data[whole:]
        yield pybase64.b64encode(rest) + b'"}'

    def _lists(self, rows: Iterable[np.ndarray]) -> Iterator[bytes]:
        for number, row in enumerate(rows):
            yield (b"," if number else b"[") + to_json(render(row, "json", self._body.dtype))
        yield b"]"


def _common(outcomes: Sequence[Outcome], body: DrawBody) -> dict[str, Any]:
    row, round, _ = outcomes[0]
    batches = [outcome.round.batches[-1] for outcome in outcomes]
    names = {batch.method for batch in batches}
    method, params = Config.from_json(row.config).choose(body.method, body.params)
    # Diagnostics are long, so only a batch that may have notes is parsed for them.
    said = [note for b in batches if b'"notes"' in b.data for note in b.details.get("notes", ())]
    return {
        "method": names.pop() if len(names) == 1 else "mixed",
        "model_version": batches[0].details.get("model_version") if method.learner else None,
        "notes": [*method.notes(params, round.router.rank), *dict.fromkeys(said)],
    }
