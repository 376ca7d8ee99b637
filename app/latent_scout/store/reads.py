"""The queries that read sessions, their logs and their studies."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from latent_scout.store.base import Database
from latent_scout.store.schema import Event, ReceiptRow, SessionRow, StudyRow

WHOLE_LOG = 2**62  # a seq beyond any log's end
# Not a join on the last event, for which PostgreSQL walks the whole log.
_HEAD_COLUMNS = "s.id, s.key, s.dim, " + ", ".join(
    f"(SELECT {column} FROM events WHERE session = s.key ORDER BY round DESC, seq DESC LIMIT 1)"
    for column in ("round", "seq", "next_id")
)


class Head(NamedTuple):
    """Where a session's log ends."""

    key: int
    dim: int
    round: int
    seq: int
    next_id: int


def heads(db: Database, ids: Iterable[str]) -> dict[str, Head]:
    wanted = [(session_id,) for session_id in ids]
    rows = db.find(_HEAD_COLUMNS, "sessions s", "s.id = wanted.column1", wanted)
    return {row[0]: Head._make(row[1:]) for row in rows}


def sessions(db: Database, keys: Iterable[int]) -> list[SessionRow]:
    rows = db.find("s.*", "sessions s", "s.key = wanted.column1", [(key,) for key in keys])
    return [SessionRow._make(row) for row in rows]


def session_page(
    db: Database, filters: dict[str, str], limit: int, offset: int
) -> tuple[list[SessionRow], int]:
    """The sessions whose columns equal `filters`, oldest first, and how many there are in all."""
    where = " AND ".join(f"{column} = ?" for column in filters) or "TRUE"
    values = list(filters.values())
    [(total,)] = db.query(f"SELECT count(*) FROM sessions WHERE {where}", values)
    rows = db.query(
        f"SELECT * FROM sessions WHERE {where} ORDER BY key LIMIT ? OFFSET ?",
        [*values, limit, offset],
    )
    return [SessionRow._make(row) for row in rows], total


def events(
    db: Database, spans: Sequence[tuple[int, int, int, int]], floats: bool = True
) -> list[Event]:
    """For each (session key, round, first seq, last seq), those events, each round's in order."""
    columns = ", ".join(f"e.{name}" for name in Event._fields[:-1])
    rows = db.find(
        f"{columns}, {'e.floats' if floats else 'NULL'}",
        "events e",
        """e.session = wanted.column1 AND e.round = wanted.column2
        AND e.seq BETWEEN wanted.column3 AND wanted.column4""",
        spans,
    )
    rows.sort()
    return [Event._make(row) for row in rows]


def round_values(db: Database, places: Sequence[tuple[int, int]]) -> Counter[tuple[int, int]]:
    """How many numbers each (session key, round) holds, without reading them."""
    where = "e.session = wanted.column1 AND e.round = wanted.column2 AND e.floats IS NOT NULL"
    values: Counter[tuple[int, int]] = Counter()
    for key, number, size in db.find(
        "e.session, e.round, length(e.floats) AS size", "events e", where, places
    ):
        values[key, number] += size // 8
    return values


def round_of_sample(db: Database, session_key: int, sample_id: int) -> int | None:
    found = db.query(
        """SELECT round FROM events WHERE session = ? AND seq = 0 AND next_id <= ?
        ORDER BY round DESC LIMIT 1""",
        (session_key, sample_id),
    )
    return found[0][0] if found else None


def label_events(db: Database, study_key: int, before: int, limit: int) -> list[Event]:
    """A study's events that brought new labels, newest first, from below a position."""
    rows = db.query(
        """SELECT * FROM events e WHERE study = ? AND position < ?
        AND (SELECT 1 FROM sessions WHERE key = e.session) = 1
        ORDER BY position DESC LIMIT ?""",
        (study_key, before, limit),
    )
    return [Event._make(row) for row in rows]


def study(db: Database, name: str) -> StudyRow | None:
    found = db.query("SELECT * FROM studies WHERE name = ?", (name,))
    return StudyRow._make(found[0]) if found else None


def receipts(db: Database, keys: Iterable[bytes]) -> dict[bytes, ReceiptRow]:
    rows = db.find("r.*", "receipts r", "r.key = wanted.column1", [(key,) for key in keys])
    return {row[0]: ReceiptRow._make(row) for row in rows}
