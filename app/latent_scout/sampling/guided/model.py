"""What a study has learned, and when it learns it again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from latent_scout.sampling.base import Evidence, Labels, Learner
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.atlas import Atlas, fit_atlas
from latent_scout.sampling.guided.hazard import Hazard, fit_hazard
from latent_scout.sampling.guided.recency import last_change, latest, subset
from latent_scout.sampling.guided.rounds import Rounds
from latent_scout.sampling.guided.samples import Samples
from latent_scout.sampling.guided.score import Score, fit_score
from latent_scout.sampling.guided.spread import payoffs
from latent_scout.sampling.guided.table import Table


@dataclass(frozen=True)
class Model:
    hazard: Hazard | None = None
    payoff: np.ndarray | None = None  # by radius
    atlas: Atlas | None = None  # None until there are a few labels, and a valid one
    score: Score | None = None
    knows_directions: bool = False  # whether those outside the atlas are known to matter little

    @property
    def nbytes(self) -> int:
        parts = [self.atlas, self.atlas.frame] if self.atlas else []
        arrays = sum(getattr(value, "nbytes", 0) for part in parts for value in vars(part).values())
        names = [
            *(self.atlas.names if self.atlas else ()),
            *(self.hazard.rates if self.hazard else ()),
        ]
        return 2000 + arrays + sum(200 + 4 * len(name) for name in names)


def refit_counts(inherited: int = 0) -> Iterator[int]:
    """The label counts at which a study is fitted again: whenever it has grown by a sixteenth."""
    count = 0
    while True:
        yield count
        count += 4 * min(max((count + min(inherited, tuning.HALF_LIFE)) // 64, 1), tuning.ROWS // 8)


def fit_forecast(evidence: Evidence) -> Model:
    """Only what `p_new` needs."""
    return Model(_hazard(latest(evidence)))


def fit(evidence: Evidence) -> Model:
    if len(evidence.labels) < tuning.STRETCH:
        return Model()
    evidence = latest(evidence)
    hazard = _hazard(evidence)
    samples = Samples.of(evidence)
    subspace = samples.subspace()
    if start := last_change(samples, subspace.axes, evidence.inherited):
        samples = Samples.of(subset(evidence, np.arange(start, len(evidence.labels))))
        subspace = samples.subspace()
    payoff = payoffs(samples.u, samples.table.rarity)
    if not samples.table.valid.any():
        return Model(hazard, payoff)
    atlas = fit_atlas(samples, subspace.axes)
    score = fit_score(atlas, samples, subspace.pulls)
    return Model(hazard, payoff, atlas, score, _knows_directions(samples))


def _hazard(evidence: Evidence) -> Hazard | None:
    return fit_hazard(Table.of(evidence.labels, Rounds(evidence.rounds)))


def _knows_directions(samples: Samples) -> bool:
    if samples.table.names or samples.x.shape[1] <= tuning.KINDS:
        return True
    return max(samples.agreement, samples.pair_agreement()) > tuning.SURE - 1


def p_new(
    model: Model | None,
    labels: Mapping[int, Labels],
    counts: Mapping[str, int],
    strategies: Sequence[str] | None,
) -> float | None:
    """The chance that the session's next draw finds a label that it lacks."""
    if model is None or model.hazard is None:
        return None
    return model.hazard.chance(len(labels), counts)


def calibration(model: Model | None) -> list[dict[str, float]]:
    """How `p_new` did on rounds that it was not fitted on."""
    bins = model.hazard.bins if model and model.hazard else ()
    return [{"predicted": p, "observed": o, "count": n} for p, o, n in bins]


LEARNER = Learner(fit, refit_counts, p_new, calibration, tuning.ROWS)
# For the methods that learn nothing themselves.
FORECASTER = replace(LEARNER, fit=fit_forecast, reads_latents=False)
