"""The queries behind study reports."""

from collections.abc import Iterator, Sequence

from latent_scout.store.base import Database, Row
from latent_scout.store.schema import StudyRow

_SESSIONS_A_PAGE = 256


def study_page(
    db: Database, limit: int, offset: int, newest_first: bool
) -> tuple[list[tuple[StudyRow, bytes | None]], int]:
    """Studies, each with its first session's config, and how many there are."""
    [(total,)] = db.query("SELECT count(*) FROM studies")
    rows = db.query(
        f"""SELECT t.*, (SELECT config FROM sessions WHERE study = t.name ORDER BY key LIMIT 1)
        FROM studies t ORDER BY key {"DESC" if newest_first else ""} LIMIT ? OFFSET ?""",
        (limit, offset),
    )
    return [(StudyRow._make(row[:-1]), row[-1]) for row in rows], total


def session_pages(db: Database, study: StudyRow, columns: str) -> Iterator[list[Row]]:
    """Those columns of every session, of which `key` must be the first."""
    sql = f"SELECT {columns} FROM sessions WHERE study = ? AND key > ? ORDER BY key LIMIT ?"
    after = -1
    while page := db.query(sql, (study.name, after, _SESSIONS_A_PAGE)):
        yield page
        after = page[-1][0]


def every_round(db: Database, study: StudyRow) -> Iterator[tuple[int, int]]:
    """Each (session key, round)."""
    for keys in session_pages(db, study, "key"):
        yield from db.find("session, round", "events", "session = wanted.column1 AND seq = 0", keys)


def events_since(db: Database, study: StudyRow, clock: int) -> set[Row]:
    """The (session key, round, seq) of what was written since the study's clock came to that."""
    sql = "SELECT session, round, seq FROM events WHERE study = ? AND position >= ?"
    return set(db.query(sql, (study.key, clock)))


def sample_counts(
    db: Database, places: Sequence[tuple[int, int]]
) -> list[tuple[tuple[int, int], int]]:
    """Each (session key, round), with how many samples it has."""
    end = """(SELECT next_id FROM events WHERE session = wanted.column1 AND round = wanted.column2
        ORDER BY seq {} LIMIT 1)"""
    size = f"{end.format('DESC')} - {end.format('ASC')}"
    sql = f"SELECT wanted.column1, wanted.column2, {size} FROM ({{values}}) AS wanted"
    return [((key, round), count) for key, round, count in db.query_values(sql, places)]
