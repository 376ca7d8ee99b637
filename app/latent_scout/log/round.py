"""One router of a session with its samples and labels, and the log events that record them."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import orjson

from latent_scout.coverage.tally import Labels, Tally
from latent_scout.sampling.history import History
from latent_scout.sampling.router import Router
from latent_scout.store.schema import DRAW, LABEL, ROUTER, Event

IMPORTED = "imported"  # stands for the method of samples that were drawn elsewhere
_FLOAT = "<f8"


class Batch(NamedTuple):
    """The samples of one call."""

    first_id: int
    size: int
    method: str
    worker: str | None
    data: bytes  # JSON with `diagnostics` and `model_version`, parsed only when someone looks

    @property
    def ids(self) -> range:
        return range(self.first_id, self.first_id + self.size)


class Ledger:
    """A round without its latents: what was issued, and how it was labelled."""

    def __init__(self, start: Event) -> None:
        self.session_key, self.number, self.first_id = start.session, start.round, start.next_id
        self.seq = 0
        self.tally = Tally(self.first_id)
        self.batches: list[Batch] = []
        self.is_iid = True
        self._text_bytes = 0

    @property
    def next_id(self) -> int:
        return self.first_id + self.tally.issued

    def batch_of(self, sample_id: int) -> Batch:
        return self.batches[bisect_right(self.batches, sample_id, key=attrgetter("first_id")) - 1]

    def replay(self, event: Event) -> None:
        data = orjson.loads(event.data)
        if event.kind == DRAW:
            self._add_batch(event, data["method"], data["worker"])
        else:
            labels = zip(data["ids"], map(tuple, data["labels"]), strict=True)
            self._add_labels(event, labels, data["failed"])

    def _add_batch(self, event: Event, method: str, worker: str | None) -> None:
        first = self.next_id
        self.batches.append(Batch(first, event.next_id - first, method, worker, event.data))
        self.tally.issue_until(event.next_id)
        self.is_iid &= method == "iid"
        self._advance(event)

    def _add_labels(
        self, event: Event, labels: Iterable[tuple[int, Labels]], failed: Iterable[int]
    ) -> None:
        for sample_id, label in labels:
            self.tally.label(sample_id, label)
        for sample_id in failed:
            self.tally.fail(sample_id)
        self._advance(event)

    def _advance(self, event: Event) -> None:
        self.seq = event.seq
        self._text_bytes += len(event.data)


class Round(Ledger):
    """Each `record_` method changes the round, and returns the event that would do the same."""

    def __init__(self, start: Event, router: Router | None = None) -> None:
        super().__init__(start)
        data = orjson.loads(start.data)
        self.notes: list[str] = data["notes"]
        if router is None:
            floats, dim = np.frombuffer(start.floats or b"", _FLOAT), data["shape"][0]
            router = Router(floats[:dim], floats[dim:].reshape(data["shape"]))
        self.router = router
        self.history = History(router.rank)

    @classmethod
    def start(
        cls, session_key: int, number: int, first_id: int, router: Router, notes: list[str]
    ) -> tuple["Round", Event]:
        data = orjson.dumps({"shape": router.factor.shape, "notes": notes})
        floats = _to_bytes(router.mu) + _to_bytes(router.factor)
        event = Event(session_key, number, 0, ROUTER, first_id, None, None, 0, data, floats)
        return cls(event, router), event

    @property
    def nbytes(self) -> int:
        """An estimate that includes Python's own objects."""
        objects = 3000 + 250 * len(self.batches) + self.tally.nbytes
        return objects + self._text_bytes + self.history.nbytes + self.router.nbytes

    @property
    def values(self) -> int:
        """How many numbers its router and its latents have."""
        return self.router.dim + self.router.factor.size + len(self.history) * self.history.dim

    def u_of(self, ids: range) -> np.ndarray:
        return self.history.u[ids.start - self.first_id : ids.stop - self.first_id]

    def replay(self, event: Event) -> None:
        if event.floats is not None:
            self.history.extend(np.frombuffer(event.floats, _FLOAT).reshape(-1, self.history.dim))
        super().replay(event)

    def record_draw(self, method: str, worker: str | None, **details: Any) -> Event:
        """Issue the rows that were added to the history since the last draw."""
        u = self.history.u[self.tally.issued :]
        data = {"method": method, "worker": worker, **details}
        event = self._event(DRAW, self.next_id + len(u), 0, data, _to_bytes(u))
        self._add_batch(event, method, worker)
        return event

    def record_labels(self, labels: Mapping[int, Labels], failed: Sequence[int]) -> Event:
        """The event lists first the samples that had no label before: see `Event.fresh`."""
        known = self.tally.labels
        ids = [i for i in labels if i not in known]
        fresh = len(ids)
        if fresh < len(labels):
            ids += [i for i in labels if i in known]
        values = [labels[i] for i in ids]
        data = {"ids": ids, "labels": values, "failed": failed}
        event = self._event(LABEL, self.next_id, fresh, data, None)
        self._add_labels(event, zip(ids, values, strict=True), failed)
        return event

    def _event(
        self, kind: str, next_id: int, fresh: int, data: dict[str, Any], floats: bytes | None
    ) -> Event:
        place = self.session_key, self.number, self.seq + 1
        return Event(*place, kind, next_id, None, None, fresh, orjson.dumps(data), floats)


def fresh_ids(event: Event) -> list[int]:
    """The samples that a label event labelled for the first time."""
    return orjson.loads(event.data)["ids"][: event.fresh]


def _to_bytes(array: np.ndarray) -> bytes:
    return array.astype(_FLOAT, copy=False).tobytes()
