"""Rebuild rounds from the store. What comes back is the caller's own copy."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TypeVar

from latent_scout.log.renames import Renames
from latent_scout.log.round import Ledger, Round
from latent_scout.store import reads
from latent_scout.store.base import Database, chunks, chunks_by_size
from latent_scout.store.schema import LABEL

Place = tuple[int, int]  # session key, round number
Kind = TypeVar("Kind", bound=Ledger)
_VALUES_AT_ONCE = 2**20


def load(
    db: Database,
    kind: type[Kind],
    wanted: Iterable[tuple[int, int, int]],
    renames: Renames,
    clock: int = reads.WHOLE_LOG,
) -> dict[Place, Kind]:
    """Each (session key, round, last seq) that exists, as a `Round` or as a lighter `Ledger`.

    With a `clock`, labels are as they stood when the study's clock read so.
    """
    spans = [(key, number, 0, last) for key, number, last in wanted]
    loaded: dict[Place, Kind] = {}
    # A few rounds at a time, so that their rows and their copies are not all held together.
    parts = (reads.events(db, some, floats=kind is Round) for some in chunks(spans, 64))
    for event in chain.from_iterable(parts):
        place = event.session, event.round
        if event.seq == 0:
            loaded[place] = kind(event, renames)
        elif place in loaded and (event.kind != LABEL or (event.position or 0) < clock):
            loaded[place].apply(event)
    return loaded


def load_whole(
    db: Database,
    kind: type[Kind],
    places: Iterable[Place],
    renames: Renames,
    clock: int = reads.WHOLE_LOG,
) -> dict[Place, Kind]:
    return load(db, kind, [(*place, reads.WHOLE_LOG) for place in places], renames, clock)


def each_whole(
    db: Database, places: Sequence[Place], renames: Renames, clock: int = reads.WHOLE_LOG
) -> Iterator[tuple[Place, Round]]:
    """Any number of rounds, with only a few megabytes of them, or one, in memory at a time."""
    for group in chunks_by_size(reads.round_values(db, places).items(), _VALUES_AT_ONCE):
        yield from load_whole(db, Round, group, renames, clock).items()
