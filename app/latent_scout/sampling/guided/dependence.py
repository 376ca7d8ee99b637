"""Whether labels depend on the latent. Each score is about N(0, 1) where they do not."""

import numpy as np

from latent_scout.sampling.guided.rounds import Rounds
from latent_scout.sampling.guided.subspace import prior_relevance
from latent_scout.sampling.guided.table import INVALID, Table

_FOLDS = 16
_LAGS = 15
_RADIUS_KNOTS = np.linspace(0, 0.9, 7)
_LABELS_A_ROUND = 32


def t_score(terms: np.ndarray) -> float:
    """Of a sum of uncorrelated terms, against their having mean zero."""
    return float(terms.sum() / (np.linalg.norm(terms) + 1e-30))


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
    hinges = np.maximum(radii[:, None] - np.quantile(radii, _RADIUS_KNOTS), 0)
    hinges -= hinges.mean(axis=0)
    trend = np.linalg.solve(hinges.T @ hinges + np.eye(len(_RADIUS_KNOTS)), hinges.T @ outcomes)
    return (outcomes - outcomes.mean(axis=0) - hinges @ trend).astype(np.float32)


def across_rounds(x: np.ndarray, centred: np.ndarray, rounds: Rounds) -> float:
    """Do separate groups of rounds agree on how x moves the centred outcomes?"""
    folds = rounds.folds(_FOLDS)
    members = (folds == fold for fold in np.unique(folds))
    trends = np.array([(x[rows].T @ centred[rows]).ravel() for rows in members])
    trends /= np.linalg.norm(trends, axis=1, keepdims=True) + 1e-30
    return t_score(np.triu(trends @ trends.T, 1))


def shared_trend(
    x: np.ndarray, centred: np.ndarray, rounds: Rounds, widths: np.ndarray
) -> tuple[float, np.ndarray]:
    """The score across rounds, and the relevance of each coordinate that earned it.

    The routers' widest coordinates are favoured, unless equal weights agree clearly better.
    """
    prior = prior_relevance(widths)
    favoured, equal = (across_rounds(form, centred, rounds) for form in (x * prior, x))
    return (equal, np.ones_like(prior)) if equal > favoured + 1 else (favoured, prior)


def within_rounds(x: np.ndarray, table: Table) -> float:
    """Does a sample tend to repeat the labels of the nearer of its round's earlier samples?"""
    rounds, outcomes = table.rounds, _own_outcomes(table)
    surprise = surprises(outcomes, rounds)
    earlier = [rounds.previous(lag) for lag in range(1, _LAGS + 1)]
    exists = np.arange(_LAGS)[:, None] < rounds.earlier
    steps = (x - x[rows] for rows in earlier)
    distances = np.sqrt([np.vecdot(step, step) for step in steps]) * exists
    nearer = (distances.sum(axis=0) / np.maximum(exists.sum(axis=0), 1) - distances) * exists
    repeats = np.array([np.vecdot(surprise, outcomes[rows]) for rows in earlier])
    return t_score((nearer * repeats).sum(axis=0))


def _own_outcomes(table: Table) -> np.ndarray:
    """Outcomes with each round's labels in columns of its own, so that no two need share any."""
    columns = table.rounds.before(table.sum_of_finds()).astype(int)[table.rows[table.firsts]]
    columns = columns[table.finds]
    kept = columns < _LABELS_A_ROUND
    outcomes = np.zeros((len(table.outcomes), _LABELS_A_ROUND + 1), np.float32)
    outcomes[table.rows[kept], columns[kept]] = 1
    outcomes[:, INVALID] = table.outcomes[:, INVALID]
    return outcomes
