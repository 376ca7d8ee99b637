"""How far each round of a study has come, without reading its log."""

from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from latent_scout.store.base import Database

_SESSIONS_AT_ONCE = 64


class Extent(NamedTuple):
    session: int
    round: int
    seq: int  # of its last event
    size: int  # how many samples it has
    last_position: int | None  # in the study, of its last event that brought new labels
    fresh: int  # how many labels it got for samples that had none


def study_extents(db: Database, study: str, after: int = -1) -> Iterator[list[Extent]]:
    """For each session of the study whose key is past `after`, its rounds in order."""
    while keys := db.query(
        "SELECT key FROM sessions WHERE study = ? AND key > ? ORDER BY key LIMIT ?",
        (study, after, _SESSIONS_AT_ONCE),
    ):
        rows = db.query_values(
            """SELECT e.session, e.round, max(e.seq), max(e.next_id) - min(e.next_id),
                max(CASE WHEN e.fresh > 0 THEN e.position END), sum(e.fresh)
            FROM ({values}) AS wanted CROSS JOIN events e WHERE e.session = wanted.column1
            GROUP BY e.session, e.round ORDER BY e.session, e.round""",
            keys,
        )
        for _, extents in groupby(map(Extent._make, rows), attrgetter("session")):
            yield list(extents)
        after = keys[-1][0]
