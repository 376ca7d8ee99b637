"""Make the events of a round's log. `round.py` applies them."""

import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import orjson

from latent_scout.coverage.tally import Labels
from latent_scout.log.round import FLOAT, Ledger
from latent_scout.sampling.router import Router
from latent_scout.store.schema import DRAW, LABEL, ROUTER, Event


def router(session_key: int, number: int, first_id: int, new: Router, notes: list[str]) -> Event:
    data = orjson.dumps({"shape": new.factor.shape, "notes": notes})
    floats = _to_bytes(new.mu) + _to_bytes(new.factor)
    return Event(session_key, number, 0, ROUTER, first_id, None, None, 0, data, floats)


def draw(round: Ledger, u: np.ndarray, method: str, worker: str | None, **details: Any) -> Event:
    data = {"method": method, "worker": worker, "time": time.time(), **details}
    return _next(round, DRAW, round.next_id + len(u), 0, data, _to_bytes(u))


def labels(round: Ledger, given: Mapping[int, Labels], failed: Sequence[int]) -> Event:
    known = round.tally.labels
    fresh = [i for i in given if i not in known]
    ids = fresh if len(fresh) == len(given) else fresh + [i for i in given if i in known]
    data = {"ids": ids, "labels": [given[i] for i in ids], "failed": failed}
    return _next(round, LABEL, round.next_id, len(fresh), data, None)


def fresh_ids(event: Event) -> list[int]:
    """The samples that a label event found without a label."""
    return orjson.loads(event.data)["ids"][: event.fresh]


def _next(
    round: Ledger, kind: str, next_id: int, fresh: int, data: dict[str, Any], floats: bytes | None
) -> Event:
    text = orjson.dumps(data, option=orjson.OPT_SERIALIZE_NUMPY)
    place = round.session_key, round.number, round.seq + 1
    return Event(*place, kind, next_id, None, None, fresh, text, floats)


def _to_bytes(array: np.ndarray) -> bytes:
    return array.astype(FLOAT, copy=False).tobytes()
