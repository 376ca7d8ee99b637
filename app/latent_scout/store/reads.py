"""The queries that read sessions, their logs and their studies."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from latent_scout.errors import NotFound
from latent_scout.store.base import Database, Stale
from latent_scout.store.schema import Event, OutputRow, ReceiptRow, SessionRow, StudyEvent, StudyRow

WHOLE_LOG = 2**62  # a seq beyond any log's end
# Not a join on the last event, for which PostgreSQL walks the whole log.
_HEAD_COLUMNS = "s.id, s.key, s.study, " + ", ".join(
    f"(SELECT {column} FROM events WHERE session = s.key ORDER BY round DESC, seq DESC LIMIT 1)"
    for column in ("round", "seq", "next_id")
)


class Head(NamedTuple):
    """Where a session's log ends."""

    key: int
    study: str | None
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


def round_starts(db: Database, session_key: int, since_id: int) -> list[tuple[int, int]]:
    """(first sample id, round), from the round that has a given sample to the current one."""
    return db.query(
        """SELECT next_id, round FROM events WHERE session = ? AND seq = 0 AND round >= (
            SELECT round FROM events WHERE session = ? AND seq = 0 AND next_id <= ?
            ORDER BY round DESC LIMIT 1) ORDER BY round""",
        (session_key, session_key, since_id),
    )


def label_events(db: Database, study_key: int, start: int, stop: int) -> list[Event]:
    """A study's label events with positions in [start, stop), in order."""
    rows = db.query(
        """SELECT * FROM events e WHERE study = ? AND position >= ? AND position < ?
        AND kind = 'label' AND (SELECT 1 FROM sessions WHERE key = e.session) = 1
        ORDER BY position""",
        (study_key, start, stop),
    )
    return [Event._make(row) for row in rows]


def outputs(
    db: Database, spans: Sequence[tuple[int, int, int]], text: bool = True
) -> dict[tuple[int, int], OutputRow]:
    """For each (session key, first id, last id), what those decodes gave, by (key, id)."""
    rows = db.find(
        f"o.session, o.id, o.score, {'o.output' if text else 'NULL'}",
        "outputs o",
        "o.session = wanted.column1 AND o.id BETWEEN wanted.column2 AND wanted.column3",
        spans,
    )
    return {row[:2]: OutputRow._make(row) for row in rows}


def study_event(db: Database, study_key: int, seq: int) -> StudyEvent:
    found = db.query("SELECT * FROM study_events WHERE study = ? AND seq = ?", (study_key, seq))
    if not found:
        raise Stale  # the study has just been deleted
    return StudyEvent._make(found[0])


def study(db: Database, name: str) -> StudyRow | None:
    found = db.query("SELECT * FROM studies WHERE name = ?", (name,))
    return StudyRow._make(found[0]) if found else None


def existing_study(db: Database, name: str, field: str | None = None) -> StudyRow:
    if found := study(db, name):
        return found
    raise no_study(name, field)


def no_study(name: str, field: str | None = None) -> NotFound:
    return NotFound(f"There is no such study: {name}. GET /v1/studies lists them", field)


def receipts(db: Database, keys: Iterable[bytes]) -> dict[bytes, ReceiptRow]:
    rows = db.find("r.*", "receipts r", "r.key = wanted.column1", [(key,) for key in keys])
    return {row[0]: ReceiptRow._make(row) for row in rows}
