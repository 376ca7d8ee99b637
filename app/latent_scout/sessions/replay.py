"""Rebuild rounds from the store. What comes back is the caller's own copy."""

from collections.abc import Iterable
from typing import TypeVar

from latent_scout.sessions.round import Ledger, Round
from latent_scout.store import reads
from latent_scout.store.base import Database

Place = tuple[int, int]  # session key, round number
_Kind = TypeVar("_Kind", bound=Ledger)


def load(
    db: Database, kind: type[_Kind], wanted: Iterable[tuple[int, int, int]]
) -> dict[Place, _Kind]:
    """Each (session key, round, last seq) that exists, as a `Round` or as a lighter `Ledger`."""
    spans = [(key, number, 0, last) for key, number, last in wanted]
    loaded: dict[Place, _Kind] = {}
    for event in reads.events(db, spans, floats=kind is Round):
        place = event.session, event.round
        if event.seq == 0:
            loaded[place] = kind(event)
        elif place in loaded and event.seq == loaded[place].seq + 1:
            loaded[place].replay(event)
    return loaded


def load_whole(db: Database, kind: type[_Kind], places: Iterable[Place]) -> dict[Place, _Kind]:
    return load(db, kind, [(*place, reads.WHOLE_LOG) for place in places])
