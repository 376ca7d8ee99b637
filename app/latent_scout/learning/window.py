"""A study's most recent labelled samples: all that its models are fitted on."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import orjson

from latent_scout.coverage.tally import Labels
from latent_scout.log import events, replay
from latent_scout.log.renames import Renames, renamed, renames_of
from latent_scout.log.replay import Place
from latent_scout.log.round import Ledger, Round
from latent_scout.sampling.base import Evidence, Learner
from latent_scout.store import reads
from latent_scout.store.base import Database
from latent_scout.store.schema import WARM, StudyEvent, StudyRow

Sample = tuple[Place, int]  # its round, and its id
_INHERITED = -1  # stands for the session of samples that came from another study
_POSITIONS_A_PAGE = 4096


def window_size(dim: int) -> int:
    return min(16_384, 60_000_000 // (8 * dim))


@dataclass(frozen=True)
class Window:
    """The last samples that were labelled before the study's clock read `stop`, as they stood then.

    A correction is thus seen from the next fit on, like any other label.
    """

    revision: int
    stop: int
    resume: int  # where the last event that it took in starts, since `stop` may cut through it
    samples: list[Sample]
    labels: list[Labels | None]  # None where the label has been withdrawn
    latents: np.ndarray  # (z, u) × samples × d, in float32

    @property
    def nbytes(self) -> int:
        return self.latents.nbytes + 250 * len(self.samples)

    def evidence(self) -> Evidence:
        rows = [row for row, label in enumerate(self.labels) if label is not None]
        z, u = self.latents if len(rows) == len(self.labels) else self.latents[:, rows]
        places = [self.samples[row][0] for row in rows]
        numbers = {place: number for number, place in enumerate(dict.fromkeys(places))}
        rounds = np.fromiter(map(numbers.__getitem__, places), int, len(places))
        labels = [label for label in self.labels if label is not None]
        return Evidence(z, u, labels, rounds, sum(key == _INHERITED for key, _ in places))


def load_window(
    db: Database,
    study: StudyRow,
    stop: int,
    earlier: Window | None = None,
    learner: Learner | None = None,
) -> Window:
    """The same window with `earlier` as without it; with it, only what is new is read."""
    renames, size = renames_of(db, study), window_size(study.dim)
    size = min(size, (learner and learner.most_labels) or size)
    dim = study.dim if learner is None or learner.reads_latents else 0
    if earlier is None or earlier.revision != study.revision or earlier.stop > stop:
        warm = reads.study_event(db, study.key, 0) if study.inherited else None
        earlier = first_window(study, warm, renames)
    new, changed, resume = _since(db, study, earlier.resume, stop, size)
    old = [row for row, sample in enumerate(earlier.samples) if sample not in new]
    old = old[max(len(old) + len(new) - size, 0) :]
    samples = [earlier.samples[row] for row in old] + list(new)
    labels = [earlier.labels[row] for row in old] + [None] * len(new)
    latents = np.empty((2, len(samples), dim), np.float32)
    latents[:, : len(old)] = earlier.latents[:, old, :dim]

    rows_of: dict[Place, list[int]] = defaultdict(list)
    for row, (place, _) in enumerate(samples):
        if place in changed:
            rows_of[place].append(row)
    for place, round in _rounds(db, list(rows_of), renames, stop, with_latents=dim > 0):
        rows = rows_of[place]
        if isinstance(round, Round):
            u = round.history.u[[samples[row][1] - round.first_id for row in rows]]
            latents[0, rows], latents[1, rows] = round.router.to_z(u), round.router.pad(u)
        for row in rows:
            labels[row] = round.tally.labels.get(samples[row][1])
    return Window(study.revision, stop, resume, samples, labels, latents)


def warm_event(study_key: int, evidence: Evidence) -> StudyEvent:
    """A copy of another study's experience, which outlives that study."""
    data = orjson.dumps({"labels": evidence.labels, "rounds": evidence.rounds.tolist()})
    floats = np.array([evidence.z, evidence.u], "<f4").tobytes()
    return StudyEvent(study_key, 0, WARM, data, floats)


def first_window(study: StudyRow, warm: StudyEvent | None, renames: Renames) -> Window:
    """Before the study has a label of its own."""
    if warm is None:
        return Window(study.revision, 0, 0, [], [], np.empty((2, 0, study.dim), np.float32))
    data = orjson.loads(warm.data)
    samples = [((_INHERITED, round), row) for row, round in enumerate(data["rounds"])]
    labels: list[Labels | None] = [renamed(tuple(label), renames) for label in data["labels"]]
    latents = np.frombuffer(warm.floats or b"", "<f4").reshape(2, -1, study.dim)
    return Window(study.revision, 0, 0, samples, labels, latents)


def _rounds(
    db: Database, places: list[Place], renames: Renames, clock: int, with_latents: bool
) -> Iterable[tuple[Place, Ledger]]:
    if with_latents:
        return replay.each_whole(db, places, renames, clock)
    return replay.load_whole(db, Ledger, places, renames, clock).items()


def _since(
    db: Database, study: StudyRow, start: int, stop: int, most: int
) -> tuple[dict[Sample, None], set[Place], int]:
    """The last samples labelled in [start, stop), oldest first; the rounds whose labels changed
    meanwhile; and where the last such event starts."""
    newest_first: dict[Sample, None] = {}
    changed, resume = set(), start
    for end in range(stop, start, -_POSITIONS_A_PAGE):
        page = reads.label_events(db, study.key, max(end - _POSITIONS_A_PAGE, start), end)
        for event in reversed(page):
            place, position = (event.session, event.round), event.position or 0
            changed.add(place)
            resume = max(resume, position)
            for sample_id in reversed(events.fresh_ids(event)[: stop - position]):
                newest_first.setdefault((place, sample_id))
        if len(newest_first) >= most:
            break
    return dict.fromkeys(list(newest_first)[:most][::-1]), changed, resume
