"""The atlas's two softmax regressions. Each gives weights: members × classes × features."""

from collections.abc import Callable

import numpy as np

from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.features import Design
from latent_scout.sampling.guided.maths import TINY, softmax, squared_distances
from latent_scout.sampling.guided.rounds import group_sums
from latent_scout.sampling.guided.table import Table

# From the chances (members × classes × samples) and the step: the loss's slope in the logits.
Slope = Callable[[np.ndarray, int], np.ndarray]


def fit_names(design: Design, table: Table) -> np.ndarray:
    """For the chance of each named label, of any other, and of an invalid decode."""
    outcomes = table.outcomes.T.copy()
    shares = (outcomes.sum(axis=1) + tuning.SLIP) / len(table)
    return _descend(design, table, shares, lambda chances, step: chances - outcomes)


def fit_kinds(design: Design, table: Table, places: np.ndarray) -> np.ndarray:
    """For hidden classes, such that two samples of a round share a label if they share a class."""
    both, same = table.pairs()
    differ = (~same).astype(np.float32)
    # A sample is in many pairs, which are far from independent.
    counted = (tuning.PAIR_WEIGHT * both / np.sqrt(both.sum(axis=2, keepdims=True) + 1)).astype(
        np.float32
    )
    rng = np.random.default_rng(0)
    guess = np.array([_clusters(places, table, rng) for _ in range(tuning.MEMBERS)])

    def slope(chances: np.ndarray, step: int) -> np.ndarray:
        if step < tuning.STEPS // 4:  # pairs alone have no slope at the start
            return (chances - guess) * table.valid
        grid = table.rounds.grid(chances.transpose(2, 0, 1)).swapaxes(1, 2)
        alike = tuning.SLIP + (1 - 2 * tuning.SLIP) * (grid @ grid.mT.copy())
        pulls = (counted[:, None] / (differ[:, None] - alike)) @ grid
        pulls = chances * table.rounds.rows(pulls.swapaxes(1, 2)).transpose(1, 2, 0)
        return pulls - chances * pulls.sum(axis=1, keepdims=True)

    return _descend(design, table, np.full(tuning.KINDS, 1 / tuning.KINDS / 1.5), slope)


def _clusters(places: np.ndarray, table: Table, rng: np.random.Generator) -> np.ndarray:
    """kinds × samples: a first guess, from seeds that are far apart among the finds' centres."""
    sizes = np.bincount(table.own_finds).clip(1).astype(np.float32)
    centres = (group_sums(table.own_finds, places.T) / sizes[:, None]).T
    weights, squares = np.sqrt(sizes) * (np.arange(len(sizes)) > 0), []
    nearest = np.ones(len(sizes))
    for keys in rng.exponential(size=(tuning.KINDS, len(sizes))):
        seed = (nearest * weights / (keys + TINY)).argmax()
        squares.append(squared_distances(centres[:, [seed]], centres)[0])
        nearest = np.minimum(nearest, squares[-1])
    return softmax(-np.array(squares) * weights / tuning.REACHES[0])[:, table.own_finds]


def _descend(design: Design, table: Table, shares: np.ndarray, slope: Slope) -> np.ndarray:
    """Nesterov's method, each step scaled by a bound on the curvature. It starts at `shares`."""
    seen = table.rounds.folds(tuning.MEMBERS) != np.arange(tuning.MEMBERS)[:, None, None]
    seen, by_sample = seen.astype(np.float32), design.values.T.copy()
    rates = 1 / (1 + np.outer((3 * shares).clip(0.04, 0.35), design.squares)).astype(np.float32)
    weights = np.zeros((tuning.MEMBERS, *rates.shape), np.float32)
    weights[..., -1] = (np.log(shares) - np.log(shares).mean()) / design.values[-1, 0]
    velocity = np.zeros_like(weights)
    for step in range(tuning.STEPS):
        velocity *= 0.75
        ahead = weights + velocity
        slopes = slope(softmax(ahead @ design.values), step) * seen
        velocity -= rates * (slopes @ by_sample + ahead)
        weights += velocity
    return weights @ design.mixing
