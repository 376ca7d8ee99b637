"""What a study has learned, and when it learns it again."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from latent_scout.sampling.base import Evidence, Labels
from latent_scout.sampling.guided.atlas import Atlas, current_atlas
from latent_scout.sampling.guided.dependence import beyond_radius, shared_trend
from latent_scout.sampling.guided.frame import Frame, best_frame
from latent_scout.sampling.guided.hazard import Hazard, fit_hazard
from latent_scout.sampling.guided.radius import payoffs
from latent_scout.sampling.guided.table import Table

_FEWEST_TO_AIM = 16
_ON_TRUST = 48  # until then there is too little to test, and aiming gains more than it risks
_ROWS_A_POINT, _SURE = 96, 3.5  # the score needed to aim: it rises at this rate, to this
_SMALLEST_STRIDE, _LARGEST_STRIDE = 4, 2048


@dataclass(frozen=True)
class Model:
    names: tuple[str, ...]  # the labels of the atlas's columns
    other_novelty: float
    payoff: np.ndarray  # by radius
    hazard: Hazard | None
    frame: Frame | None = None
    atlas: Atlas | None = None  # None unless prompts share a map

    @property
    def nbytes(self) -> int:
        parts = [
            value for part in (self.frame, self.atlas) if part for value in vars(part).values()
        ]
        text = sum(200 + 4 * len(name) for name in self.names)
        return sum(getattr(part, "nbytes", 0) for part in (*parts, self.payoff)) + text


def window_size(dim: int) -> int:
    """How many of a study's latest labels a fit needs."""
    return min(16_384, 60_000_000 // (8 * dim))


def refit_counts(inherited: int = 0) -> Iterator[int]:
    """The label counts at which a study is fitted again: whenever it has grown by a sixteenth."""
    count = 0
    while True:
        yield count
        count += min(_SMALLEST_STRIDE * max((inherited + count) // 64, 1), _LARGEST_STRIDE)


def fit(evidence: Evidence) -> Model:
    table = Table.of(evidence)
    payoff = payoffs(evidence.u[-4096:], table.rarity[-4096:])
    common = table.names, table.other_novelty, payoff, fit_hazard(table)
    if len(table.outcomes) < _FEWEST_TO_AIM or not table.names:
        return Model(*common)
    frame, x = best_frame(evidence, table)
    centred = beyond_radius(table.outcomes, evidence.u)
    score, relevance = shared_trend(x, centred, table.rounds, frame.scale)
    # A real map's score grows with the evidence, so the bar can rise too.
    if len(x) >= _ON_TRUST and score < min(len(x) / _ROWS_A_POINT, _SURE):
        return Model(*common)
    return Model(*common, frame, current_atlas(x, table.outcomes, relevance))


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
