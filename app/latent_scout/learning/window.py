"""A study's most recent labelled samples: all that its model is fitted on."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from latent_scout.coverage.tally import Labels
from latent_scout.log import replay
from latent_scout.log.replay import Place
from latent_scout.log.round import fresh_ids
from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided import window_size
from latent_scout.store import reads
from latent_scout.store.base import Database
from latent_scout.store.schema import StudyRow

_EVENTS_A_PAGE = 512


@dataclass(frozen=True)
class Window:
    """The last labels below position `stop`, as they read at the study's `revision`."""

    revision: int
    stop: int
    z: np.ndarray
    u: np.ndarray
    labels: list[Labels]
    places: list[Place]

    @property
    def nbytes(self) -> int:
        return self.z.nbytes + self.u.nbytes + 200 * len(self.labels)

    def evidence(self) -> Evidence:
        numbers: dict[Place, int] = {}
        rounds = [numbers.setdefault(place, len(numbers)) for place in self.places]
        return Evidence(self.z, self.u, self.labels, np.array(rounds, dtype=int))


def load_window(db: Database, study: StudyRow, stop: int, earlier: Window | None = None) -> Window:
    """The same window with `earlier` as without it; with it, only what is new is read."""
    if earlier is not None and (earlier.revision != study.revision or earlier.stop > stop):
        earlier = None
    size = window_size(study.dim)
    samples = _last_samples(db, study, earlier.stop if earlier else 0, stop, size)
    z, u, labels = _read(db, samples, study.dim)
    kept = [row for row, label in enumerate(labels) if label is not None]
    places = [samples[row][0] for row in kept]
    known = [label for label in labels if label is not None]
    if len(kept) < len(labels):
        z, u = z[kept], u[kept]
    if earlier is not None and len(known) < size:
        old = slice(len(known) - size, None)
        z, u = np.concatenate([earlier.z[old], z]), np.concatenate([earlier.u[old], u])
        known, places = earlier.labels[old] + known, earlier.places[old] + places
    return Window(study.revision, stop, z, u, known, places)


def _last_samples(
    db: Database, study: StudyRow, start: int, stop: int, most: int
) -> list[tuple[Place, int]]:
    """The round and id of the last samples whose positions are in [start, stop), oldest first."""
    newest_first: list[tuple[Place, int]] = []
    before = stop
    while before > start and len(newest_first) < most:
        events = reads.label_events(db, study.key, before, min(_EVENTS_A_PAGE, before - start))
        if not events:
            break
        for event in events:
            before, place = event.position or 0, (event.session, event.round)
            ids = fresh_ids(event)[max(start - before, 0) : stop - before]
            newest_first += [(place, sample_id) for sample_id in reversed(ids)]
            if before <= start:
                break
    return newest_first[:most][::-1]


def _read(
    db: Database, samples: list[tuple[Place, int]], dim: int
) -> tuple[np.ndarray, np.ndarray, list[Labels | None]]:
    """Their z, u and present labels. None marks a label that has been withdrawn."""
    z, u = np.empty((2, len(samples), dim), np.float32)
    labels: list[Labels | None] = [None] * len(samples)
    rows_of: dict[Place, list[int]] = defaultdict(list)
    for row, (place, _) in enumerate(samples):
        rows_of[place].append(row)
    for place, round in replay.each_whole(db, list(rows_of)):
        rows = rows_of[place]
        own = round.history.u[[samples[row][1] - round.first_id for row in rows]]
        z[rows], u[rows] = round.router.to_z(own), round.router.pad(own)
        for row in rows:
            labels[row] = round.tally.labels.get(samples[row][1])
    return z, u, labels
