"""The rows of the tables. `migrations.py` makes the tables."""

from typing import Any, NamedTuple

import orjson

ROUTER, DRAW, LABEL = "router", "draw", "label"  # the kinds of a session's events
WARM, RELABEL = "warm", "relabel"  # and of a study's


class StudyRow(NamedTuple):
    key: int  # a study or session that is deleted and made again gets a new key
    name: str
    dim: int
    sessions: int = 0
    labelled: int = 0  # labels ever received
    revision: int = 0  # how often its past has changed, by a deletion or a relabel
    created: float = 0
    updated: float = 0
    clock: int = 0  # labels, corrections and withdrawals so far
    changes: int = 0  # writes so far
    relabels: int = 0
    inherited: int = 0  # labelled samples that it took over from another study
    warm_from: str | None = None  # that study's name


class SessionRow(NamedTuple):
    key: int
    id: str
    study: str | None
    dim: int
    created: float
    config: bytes
    prompt: str | None
    prompt_is_json: int = 0  # 1 for an integer or chat messages

    @property
    def given_prompt(self) -> Any:
        return orjson.loads(self.prompt or "") if self.prompt_is_json else self.prompt


class Event(NamedTuple):
    """One entry of a round's append-only log. Entry 0 is its router."""

    session: int
    round: int
    seq: int
    kind: str
    next_id: int  # the session's next sample id, after this event
    study: int | None
    position: int | None  # the study's clock just before it. Format 1 has it only where fresh > 0
    fresh: int  # how many samples it labels that had no label. It lists them first
    data: bytes  # JSON
    floats: bytes | None  # little-endian float64


class StudyEvent(NamedTuple):
    """One entry of a study's own log. Entry 0 is its warm start, and the others are relabels."""

    study: int
    seq: int
    kind: str
    data: bytes  # JSON
    floats: bytes | None  # little-endian float32


class OutputRow(NamedTuple):
    """What a decode gave. It is kept beside the log, so that no replay reads it."""

    session: int
    id: int
    score: float | None
    output: bytes | None  # UTF-8. A text column could not hold the NUL that a model may write


class ReceiptRow(NamedTuple):
    key: bytes  # a hash of the route and the Idempotency-Key
    fingerprint: bytes  # a hash of the body
    created: float
    data: bytes
