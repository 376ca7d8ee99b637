"""The tables, their rows, and the format version."""

from typing import NamedTuple

from latent_scout.errors import InvalidInput
from latent_scout.store.base import Database

FORMAT_VERSION = 1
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


_TABLES = """
CREATE TABLE studies (
    key {key}, name TEXT NOT NULL UNIQUE, dim INTEGER NOT NULL, sessions BIGINT NOT NULL,
    labelled BIGINT NOT NULL, revision BIGINT NOT NULL,
    created DOUBLE PRECISION NOT NULL, updated DOUBLE PRECISION NOT NULL);
CREATE TABLE sessions (
    key {key}, id TEXT NOT NULL UNIQUE, study TEXT, dim INTEGER NOT NULL,
    created DOUBLE PRECISION NOT NULL, config {bytes} NOT NULL, prompt TEXT);
CREATE INDEX sessions_by_study ON sessions (study, key) WHERE study IS NOT NULL;
CREATE TABLE events (
    session BIGINT NOT NULL, round BIGINT NOT NULL, seq BIGINT NOT NULL, kind TEXT NOT NULL,
    next_id BIGINT NOT NULL, study BIGINT, position BIGINT, fresh INTEGER NOT NULL,
    data {bytes} NOT NULL, floats {bytes}, PRIMARY KEY (session, round, seq));
CREATE INDEX events_by_position ON events (study, position) WHERE study IS NOT NULL;
CREATE TABLE receipts (
    key {bytes} PRIMARY KEY, fingerprint {bytes} NOT NULL, created DOUBLE PRECISION NOT NULL,
    data {bytes} NOT NULL);
CREATE INDEX receipts_by_age ON receipts (created);
CREATE TABLE deleted_sessions (key {key})
"""


def set_up(db: Database, key_type: str, bytes_type: str) -> None:
    """Make the tables of a new store, or check an old one's format. The caller holds a lock."""
    db.query("CREATE TABLE IF NOT EXISTS store_format (version INTEGER NOT NULL)")
    found = db.query("SELECT version FROM store_format")
    if not found:
        tables = _TABLES.format(key=f"{key_type} PRIMARY KEY", bytes=bytes_type)
        for statement in tables.split(";"):
            db.query(statement)
        db.insert("store_format", [(FORMAT_VERSION,)])
    elif found[0][0] > FORMAT_VERSION:
        raise InvalidInput(
            f"has format {found[0][0]}, which is newer than this release's {FORMAT_VERSION}. "
            "Upgrade latent-scout",
            "store",
        )
