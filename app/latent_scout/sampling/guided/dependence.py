"""Whether labels depend on the latent. Each score is about N(0, 1) where they do not."""

import numpy as np

from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.maths import TINY, squared_distances, t_score
from latent_scout.sampling.guided.rounds import Rounds
from latent_scout.sampling.guided.table import INVALID, Table


def sure_for(rows: int) -> float:
    """The score that passes. A real map's score grows with the evidence, so the bar can too."""
    return tuning.SURE * min(rows / (20 * tuning.STRETCH), 1)


def surprises(outcomes: np.ndarray, rounds: Rounds) -> np.ndarray:
    """Each outcome less the mean of its round's later ones.

    If a round's labels ignore the latent, this has mean zero given everything up to the draw,
    whatever the round's mix of labels and however the sampler reacted to them. Subtracting the
    whole round's mean would not do: a guided draw depends on the labels before it.
    """
    later = rounds.later[:, None]
    difference = outcomes - rounds.after(outcomes) / np.maximum(later, 1)
    return (difference * np.sqrt(later / (later + 1))).astype(np.float32)


def beyond_radius(outcomes: np.ndarray, u: np.ndarray) -> np.ndarray:
    """What |u| leaves unexplained. Prompts with unrelated maps still agree on what radius does."""
    radii = np.sqrt(np.vecdot(u, u), dtype=float)
    hinges = np.maximum(radii[:, None] - np.sort(radii)[np.arange(7) * len(radii) // 7], 0)
    hinges -= hinges.mean(axis=0)
    trend = np.linalg.solve(hinges.T @ hinges + np.eye(hinges.shape[1]), hinges.T @ outcomes)
    return (outcomes - outcomes.mean(axis=0) - hinges @ trend).astype(np.float32)


def across_rounds(x: np.ndarray, centred: np.ndarray, rounds: Rounds) -> float:
    """Do separate groups of rounds agree on how x moves the centred outcomes?"""
    folds = rounds.folds(tuning.STRETCH)
    members = (folds == fold for fold in np.unique(folds))
    trends = np.array([(x[rows].T @ centred[rows]).ravel() for rows in members])
    trends /= np.linalg.norm(trends, axis=1, keepdims=True) + TINY
    return t_score(np.triu(trends @ trends.T, 1))


def beyond_distance(places: np.ndarray, u: np.ndarray, table: Table) -> float:
    """Do places tell which two samples share a label, better than their plain distance does?

    If each prompt has deciding directions of its own, no projection can, however they were drawn.
    """
    both, same = table.pairs()
    near, apart = (table.rounds.grid(rows).mT for rows in (places, u))
    near, apart = (np.sqrt(squared_distances(grid, grid))[both] for grid in (near, apart))
    radii = table.rounds.grid(np.sqrt(np.vecdot(u, u)))[:, :, None]
    sums, products = (radii + radii.mT)[both], (radii * radii.mT)[both]
    turns = apart / (sums + TINY)
    plain = np.column_stack([apart**0, apart, apart**2, sums, products, turns, turns**2, turns**3])
    asked = np.column_stack([-near, same[both]]).astype(float)
    left = asked - plain @ np.linalg.lstsq(plain, asked)[0]
    return t_score(np.bincount(both.nonzero()[0], left.prod(axis=1)))


def within_rounds(x: np.ndarray, table: Table) -> float:
    """Does a sample tend to repeat the labels of the nearer of its round's earlier samples?"""
    rounds, outcomes = table.rounds, _own_outcomes(table)
    surprise = surprises(outcomes, rounds)
    earlier = [rounds.previous(lag) for lag in range(1, tuning.STRETCH)]
    exists = np.arange(len(earlier))[:, None] < rounds.earlier
    steps = (x - x[rows] for rows in earlier)
    distances = np.sqrt([np.vecdot(step, step) for step in steps]) * exists
    nearer = (distances.sum(axis=0) / np.maximum(exists.sum(axis=0), 1) - distances) * exists
    repeats = np.array([np.vecdot(surprise, outcomes[rows]) for rows in earlier])
    return t_score((nearer * repeats).sum(axis=0))


def _own_outcomes(table: Table) -> np.ndarray:
    """Outcomes with each round's labels in columns of its own, so that no two need share any."""
    columns = table.rounds.before(table.sum_of_finds()).astype(int)[table.rows[table.firsts]]
    columns = columns[table.finds]
    outcomes = np.zeros((len(table.outcomes), tuning.STRETCH + 1), np.float32)
    outcomes[table.rows, columns % tuning.STRETCH] = 1
    outcomes[:, INVALID] = table.outcomes[:, INVALID]
    return outcomes
