"""What a draw maximises: the log-odds that a decode gives a valid label that its session lacks.

Its terms are written here once. A draw evaluates them at candidates; a fit evaluates them at the
study's own samples, as things stood when each was drawn, to learn their weights.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.atlas import Atlas
from latent_scout.sampling.guided.maths import logistic, nearness, squared_distances
from latent_scout.sampling.guided.samples import Samples
from latent_scout.sampling.guided.table import INVALID, OTHER


def terms(
    by_name: np.ndarray, by_kind: np.ndarray, valid: np.ndarray, crowds: np.ndarray
) -> list[np.ndarray]:
    """All but |u|²: from the chances of a lacking name, a lacking kind and a valid decode."""
    names, kinds = by_name + tuning.SLIP * valid + 1e-9, by_kind + 2 * tuning.SLIP
    return [np.log(names), np.log(kinds), *np.log1p(crowds)]


def crowding(squares: np.ndarray) -> np.ndarray:
    """What a sample at each squared distance adds to the near crowd, and to the far one."""
    return tuning.CROWDING * np.array([nearness(squares, reach) for reach in tuning.REACHES])


def kinds_left(kinds: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The share of each kind that is still lacking after a try with these chances."""
    return 1 - kinds * (tuning.MISS + (1 - tuning.SLIP - tuning.MISS) * valid)


@dataclass(frozen=True)
class Score:
    weights: np.ndarray  # of the terms, and of |u|²
    correction: np.ndarray  # of the atlas's chance of a name, by how such chances have turned out

    def chance(self, raw: np.ndarray, left: np.ndarray, crowd: np.ndarray) -> np.ndarray:
        return expit(_chance_terms(raw, left, crowd) @ self.correction)


def _chance_terms(raw: np.ndarray, left: np.ndarray, crowd: np.ndarray) -> np.ndarray:
    odds = logit(raw.clip(tuning.SLIP / 10, 1 - tuning.SLIP / 10))
    return np.stack([odds, np.log(left + tuning.SLIP), np.log1p(crowd), odds**0], axis=-1)


def fit_score(atlas: Atlas, samples: Samples, pulls: np.ndarray) -> Score:
    """Each sample is forecast by the member, and from the place, that did not know its label."""
    table, rounds = samples.table, samples.table.rounds
    places, rows = samples.x @ atlas.axes, np.arange(len(table))
    member = rounds.folds(tuning.MEMBERS)
    names, kinds = (chances[member, :, rows] for chances in atlas.survey((places - pulls).T))

    found = table.outcomes[:, :OTHER] > 0
    lacking = np.exp(rounds.before(np.log1p(-tuning.MISS * names[:, :OTHER])))
    lacking *= rounds.before(found) == 0
    gains = lacking * names[:, :OTHER]
    by_name = gains.sum(axis=1) + atlas.other_novelty * names[:, OTHER]
    by_kind = kinds * np.exp(rounds.before(np.log(kinds_left(kinds, table.valid[:, None]))))
    grid = rounds.grid(places).mT
    crowds = [rounds.rows(np.tril(c, -1).sum(2)) for c in crowding(squared_distances(grid, grid))]
    along = samples.u @ np.linalg.qr(atlas.axes)[0]

    finds = table.sum_of_finds()
    columns = terms(by_name, by_kind.sum(axis=1), 1 - names[:, INVALID], np.array(crowds))
    # The last three are the same for all candidates of a pick, so a draw has no use for them.
    columns += [np.vecdot(along, along), rows**0, *np.log1p([rounds.earlier, rounds.before(finds)])]
    prior, doubts = np.r_[tuning.WEIGHTS, 0, 0, 0], np.r_[tuning.DOUBTS, 3, 1, 1]
    weights = logistic(np.column_stack(columns), finds > 0, prior, doubts)[:-3]
    weights = tuning.WEIGHTS * np.maximum(
        weights / np.add(tuning.WEIGHTS, 1e-9), tuning.LEAST_SHARE
    )

    correction = np.array([0.7, 0.5, -0.3, -0.3])
    if atlas.names:
        aimed = gains.max(axis=1) > tuning.SLIP
        hit = rows[aimed], gains.argmax(axis=1)[aimed]
        columns_ = _chance_terms(names[hit], lacking[hit], crowds[0][aimed])
        correction = logistic(columns_, found[hit], correction, np.full(4, 0.4))
    return Score(weights.astype(np.float32), correction)
