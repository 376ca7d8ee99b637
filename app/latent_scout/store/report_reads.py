"""The queries behind study reports."""

from collections.abc import Iterator, Sequence

from latent_scout.store.base import Database, Row
from latent_scout.store.schema import StudyRow

_SESSIONS_A_PAGE = 512
# Logs only grow, so a session with as many events as before is unchanged.
_EVENT_COUNT = "(SELECT count(*) FROM events WHERE session = s.key)"


def study_page(
    db: Database, limit: int, offset: int
) -> tuple[list[tuple[StudyRow, bytes | None]], int]:
    """Studies, oldest first, each with its first session's config, and how many there are."""
    [(total,)] = db.query("SELECT count(*) FROM studies")
    rows = db.query(
        """SELECT t.*, (SELECT config FROM sessions WHERE study = t.name ORDER BY key LIMIT 1)
        FROM studies t ORDER BY key LIMIT ? OFFSET ?""",
        (limit, offset),
    )
    return [(StudyRow._make(row[:-1]), row[-1]) for row in rows], total


def session_versions(db: Database, study: StudyRow) -> Iterator[list[Row]]:
    """Pages of (session key, length of its log)."""
    after = -1
    while page := db.query(
        f"""SELECT s.key, {_EVENT_COUNT} FROM sessions s
        WHERE study = ? AND key > ? ORDER BY key LIMIT ?""",
        (study.name, after, _SESSIONS_A_PAGE),
    ):
        yield page
        after = page[-1][0]


def sample_counts(db: Database, keys: Sequence[int]) -> list[tuple[int, int]]:
    """(session key, samples issued in all its rounds), by key."""
    rows = db.query_values(
        """SELECT wanted.column1, (SELECT next_id FROM events WHERE session = wanted.column1
            ORDER BY round DESC, seq DESC LIMIT 1) FROM ({values}) AS wanted""",
        [(key,) for key in keys],
    )
    return sorted(rows)


def last_labelled_rounds(db: Database, wanted: Sequence[tuple[int, int]]) -> list[Row]:
    """For each (session key, round): the key, the last round before that one which received
    labels or else None, and the session's current round."""
    return db.query_values(
        """SELECT wanted.column1,
            (SELECT round FROM events WHERE session = wanted.column1 AND round < wanted.column2
                AND fresh > 0 ORDER BY round DESC LIMIT 1),
            (SELECT max(round) FROM events WHERE session = wanted.column1)
        FROM ({values}) AS wanted""",
        wanted,
    )
