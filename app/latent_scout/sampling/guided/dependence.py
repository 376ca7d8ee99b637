"""Whether labels depend on the latent. Each test is about N(0, 1) where they do not."""

import numpy as np

from latent_scout.sampling.guided.table import Rounds

_FOLDS = 16
_LAGS = 15


def surprises(outcomes: np.ndarray, rounds: Rounds) -> np.ndarray:
    """Each outcome less the mean of its round's later ones.

    If a round's labels ignore the latent, this has mean zero given everything up to the draw,
    whatever the round's mix of labels and however the sampler reacted to them. Subtracting the
    whole round's mean would not: a guided draw depends on the labels before it.
    """
    later = rounds.later[:, None]
    difference = outcomes - rounds.after(outcomes) / np.maximum(later, 1)
    return (difference * np.sqrt(later / (later + 1))).astype(np.float32)


def across_rounds(x: np.ndarray, surprise: np.ndarray, folds: np.ndarray) -> float:
    """Do separate groups of rounds agree on the way that x moves the labels?"""
    folds = folds % _FOLDS
    sums = np.array([(x[folds == f].T @ surprise[folds == f]).ravel() for f in np.unique(folds)])
    sums = sums.astype(float)
    sums /= np.linalg.norm(sums, axis=1, keepdims=True) + 1e-30
    agreement = np.triu(sums @ sums.T, 1)
    return _score(agreement)


def within_rounds(u: np.ndarray, outcomes: np.ndarray, rounds: Rounds) -> float:
    """Does a sample tend to repeat the labels of the nearer of its round's earlier samples?"""
    surprise = surprises(outcomes, rounds)
    lags = np.arange(1, _LAGS + 1)
    earlier = [rounds.previous(lag) for lag in lags.tolist()]
    real = lags[:, None] <= rounds.earlier
    distances = np.array([np.linalg.norm(u - u[rows], axis=1) for rows in earlier]) * real
    nearness = (distances.sum(axis=0) / np.maximum(real.sum(axis=0), 1) - distances) * real
    repeats = np.array([np.vecdot(surprise, outcomes[rows]) for rows in earlier])
    return _score((nearness * repeats).sum(axis=0))


def _score(terms: np.ndarray) -> float:
    return float(terms.sum() / (np.linalg.norm(terms) + 1e-30))
