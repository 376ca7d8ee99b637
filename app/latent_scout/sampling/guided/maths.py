"""Small numerical steps that the other files share. Leading axes are batches."""

import numpy as np
from scipy.special import expit

TINY = 1e-30


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between the columns of a and of b."""
    squares = (-2 * a.mT) @ b
    squares += np.square(a).sum(axis=-2)[..., None]
    squares += np.square(b).sum(axis=-2)[..., None, :]
    return np.abs(squares, out=squares)


def nearness(squares: np.ndarray, reach: float) -> np.ndarray:
    return np.exp(np.maximum(squares * -(reach**-2), -40))  # smaller values would be slow denormals


def lengths(rows: np.ndarray) -> np.ndarray:
    """As a column, and never 0."""
    return np.sqrt(np.vecdot(rows, rows))[..., None] + TINY


def softmax(logits: np.ndarray) -> np.ndarray:
    """Down each column, in place."""
    logits -= logits.max(axis=-2, keepdims=True)
    np.exp(np.maximum(logits, -30, out=logits), out=logits)
    logits *= 1 / logits.sum(axis=-2, keepdims=True)
    return logits


def t_score(terms: np.ndarray) -> float:
    """Of a sum of uncorrelated terms, against their having mean zero."""
    return float(terms.sum() / (np.linalg.norm(terms) + TINY))


def logistic(
    features: np.ndarray, outcome: np.ndarray, prior: np.ndarray, doubts: np.ndarray
) -> np.ndarray:
    """The likeliest weights under a Gaussian prior, by Newton's method."""
    precision, weights = np.diag(doubts**-2.0), prior.astype(float)
    for _ in range(30):
        chance = expit(features @ weights)
        curvature = (features.T * (chance * (1 - chance))) @ features + precision
        slope = features.T @ (outcome - chance) - precision @ (weights - prior)
        step = np.linalg.solve(curvature, slope)
        change = np.sqrt(np.square(features @ step).sum() / (len(features) + 1))
        weights += step / max(change, 1)  # far from the answer, a whole step overshoots
        if change < 0.02:
            break
    return weights
