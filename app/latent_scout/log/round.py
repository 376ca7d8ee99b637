"""One router of a session, with its samples and labels. Only `apply` changes it."""

from bisect import bisect_right
from collections.abc import Sequence
from math import prod
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import orjson

from latent_scout.coverage.tally import Labels, Tally
from latent_scout.log.renames import Renames, renamed
from latent_scout.sampling.history import History
from latent_scout.sampling.router import Router
from latent_scout.store.schema import DRAW, Event

IMPORTED = "imported"  # stands for the method of samples that were drawn elsewhere
FLOAT = np.dtype("<f8")


class Batch(NamedTuple):
    """The samples of one call."""

    first_id: int
    size: int
    method: str
    worker: str | None
    time: float  # 0 in format 1
    data: bytes  # JSON, which takes a fraction of the memory of `details`

    @property
    def ids(self) -> range:
        return range(self.first_id, self.first_id + self.size)

    @property
    def details(self) -> dict[str, Any]:
        """It may have `diagnostics`, `notes` and `model_version`."""
        return orjson.loads(self.data)


class Ledger:
    """A round without its latents: what was issued, and how it was labelled."""

    def __init__(self, start: Event, renames: Renames) -> None:
        self.session_key, self.number, self.first_id = start.session, start.round, start.next_id
        data = orjson.loads(start.data)
        self.notes: list[str] = data["notes"]
        self.factor_shape: list[int] = data["shape"]
        self.renames = renames
        self.seq, self.next_id = 0, self.first_id
        self.tally = Tally(self.first_id)  # its labels are the renamed ones
        self.originals: dict[int, Labels] = {}  # as they were sent, where that differs
        self.batches: list[Batch] = []
        self.is_iid = True
        self._text_bytes = 0

    def apply(self, event: Event) -> None:
        data = orjson.loads(event.data)
        if event.kind == DRAW:
            size, method = event.next_id - self.next_id, data["method"]
            source = method, data["worker"], data.get("time", 0)
            self.batches.append(Batch(self.next_id, size, *source, event.data))
            self.tally.issue_until(event.next_id)
            self.is_iid &= method == "iid"
        else:
            self._label(data["ids"], list(map(tuple, data["labels"])), data["failed"])
        self.seq, self.next_id = event.seq, event.next_id
        self._text_bytes += len(event.data)

    @property
    def ids(self) -> range:
        return range(self.first_id, self.next_id)

    @property
    def values(self) -> int:
        """How many numbers its router and its latents have, at most."""
        return self.factor_shape[0] * (1 + self.tally.issued) + prod(self.factor_shape)

    @property
    def nbytes(self) -> int:
        """An estimate that includes Python's own objects."""
        return 3000 + 280 * len(self.batches) + self.tally.nbytes + self._text_bytes

    def batch_of(self, sample_id: int) -> Batch:
        return self.batches[bisect_right(self.batches, sample_id, key=attrgetter("first_id")) - 1]

    def declared(self, strategies: Sequence[str] | None) -> Sequence[str] | None:
        """A session's declared strategies, under the names that the tally has for them."""
        if not strategies or not self.renames:
            return strategies
        return tuple(dict.fromkeys(self.renames.get(name, name) for name in strategies))

    def _label(self, ids: list[int], labels: list[Labels], failed: list[int]) -> None:
        if self.renames:
            for sample_id in (*ids, *failed):
                self.originals.pop(sample_id, None)
            sent, labels = labels, [renamed(label, self.renames) for label in labels]
            self.originals |= {i: a for i, a, b in zip(ids, sent, labels, strict=True) if a != b}
        for sample_id, label in zip(ids, labels, strict=True):
            self.tally.label(sample_id, label)
        for sample_id in failed:
            self.tally.fail(sample_id)


class Round(Ledger):
    """A round with its router and its latents."""

    def __init__(self, start: Event, renames: Renames) -> None:
        super().__init__(start, renames)
        floats, dim = np.frombuffer(start.floats or b"", FLOAT), self.factor_shape[0]
        self.router = Router(floats[:dim], floats[dim:].reshape(self.factor_shape))
        self.history = History(self.router.rank)

    def apply(self, event: Event) -> None:
        if event.floats is not None:
            self.history.extend(np.frombuffer(event.floats, FLOAT).reshape(-1, self.router.rank))
        super().apply(event)

    @property
    def nbytes(self) -> int:
        return super().nbytes + self.history.nbytes + self.router.nbytes

    def u_of(self, ids: range) -> np.ndarray:
        return self.history.u[ids.start - self.first_id : ids.stop - self.first_id]
