"""What a study has learned, and when it learns it again."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from latent_scout.sampling.base import Context, Evidence
from latent_scout.sampling.guided.atlas import Atlas, fit_atlas
from latent_scout.sampling.guided.dependence import across_rounds, surprises
from latent_scout.sampling.guided.hazard import Hazard, fit_hazard
from latent_scout.sampling.guided.subspace import router_scale, standardised
from latent_scout.sampling.guided.table import Rounds, Table


@dataclass(frozen=True)
class Model:
    columns: dict[str, int]
    atlas: Atlas | None
    hazard: Hazard | None

    @property
    def nbytes(self) -> int:
        arrays = vars(self.atlas).values() if self.atlas else ()
        return sum(array.nbytes for array in arrays) + 400 * len(self.columns)


def window_size(dim: int) -> int:
    """How many of a study's latest labels a fit needs."""
    return min(16_384, 60_000_000 // (8 * dim))


def refit_counts() -> Iterator[int]:
    """The label counts at which a study is fitted again."""
    count = 0
    while True:
        yield count
        count += 16 * min(max(count // 128, 1), 128)


def fit(evidence: Evidence) -> Model:
    if len(evidence.labels) < 2:
        return Model({}, None, None)
    table = Table.of(evidence)
    rounds = Rounds(table.rounds)
    scale = router_scale(evidence.z, evidence.u, rounds)
    centre, x = standardised(evidence.z, scale)
    shared = across_rounds(x, surprises(table.outcomes, rounds), table.rounds) > 2
    atlas = fit_atlas(x, table.outcomes, centre, scale) if shared and table.names else None
    columns = dict(zip(table.names, np.arange(len(table.names)).tolist(), strict=True))
    return Model(columns, atlas, fit_hazard(table, rounds))


def p_new(model: Model | None, context: Context) -> float | None:
    """The chance that the session's next draw finds a label that it lacks."""
    if model is None or model.hazard is None:
        return None
    return model.hazard.chance(len(context.labels), context.counts)


def calibration(model: Model | None) -> list[dict[str, float]]:
    """How `p_new` did on rounds that it was not fitted on."""
    bins = model.hazard.bins if model and model.hazard else ()
    return [{"predicted": p, "observed": o, "count": n} for p, o, n in bins]
