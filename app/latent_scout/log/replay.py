"""Rebuild rounds from the store. What comes back is the caller's own copy."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from latent_scout.log.round import Ledger, Round
from latent_scout.store import reads
from latent_scout.store.base import Database, chunks, chunks_by_size

Place = tuple[int, int]  # session key, round number
_VALUES_AT_ONCE = 2**20
_Kind = TypeVar("_Kind", bound=Ledger)


def load(
    db: Database, kind: type[_Kind], wanted: Iterable[tuple[int, int, int]]
) -> dict[Place, _Kind]:
    """Each (session key, round, last seq) that exists, as a `Round` or as a lighter `Ledger`."""
    spans = [(key, number, 0, last) for key, number, last in wanted]
    loaded: dict[Place, _Kind] = {}
    # A few rounds at a time, so that their rows and their copies are not all held together.
    parts = (reads.events(db, some, floats=kind is Round) for some in chunks(spans, 64))
    for event in chain.from_iterable(parts):
        place = event.session, event.round
        if event.seq == 0:
            loaded[place] = kind(event)
        elif place in loaded and event.seq == loaded[place].seq + 1:
            loaded[place].replay(event)
    return loaded


def load_whole(db: Database, kind: type[_Kind], places: Iterable[Place]) -> dict[Place, _Kind]:
    return load(db, kind, [(*place, reads.WHOLE_LOG) for place in places])


def each_whole(db: Database, places: Sequence[Place]) -> Iterator[tuple[Place, Round]]:
    """Any number of rounds, with only a few megabytes of them, or one, in memory at a time."""
    for group in chunks_by_size(reads.round_values(db, places).items(), _VALUES_AT_ONCE):
        yield from load_whole(db, Round, group).items()
