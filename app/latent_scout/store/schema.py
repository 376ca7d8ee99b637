"""The rows of the tables, which `migrations` makes."""

from typing import NamedTuple

ROUTER, DRAW, LABEL = "router", "draw", "label"


class StudyRow(NamedTuple):
    key: int  # a study or session that is deleted and made again gets a new key
    name: str
    dim: int
    sessions: int
    labelled: int  # labels ever received; each has a position below this, in commit order
    revision: int  # how often earlier labels were corrected or deleted
    created: float
    updated: float


class SessionRow(NamedTuple):
    key: int
    id: str
    study: str | None
    dim: int
    created: float
    config: bytes
    prompt: str | None


class Event(NamedTuple):
    """One entry of a round's append-only log. Entry 0 is its router."""

    session: int
    round: int
    seq: int
    kind: str
    next_id: int  # the session's next sample id, after this event
    study: int | None  # set where the event labels samples of a study for the first time
    position: int | None  # the study position of the first such label
    fresh: int  # how many such labels it has
    data: bytes  # JSON
    floats: bytes | None  # little-endian float64


class ReceiptRow(NamedTuple):
    key: bytes  # a hash of the route and the Idempotency-Key
    fingerprint: bytes  # a hash of the body
    created: float
    data: bytes
