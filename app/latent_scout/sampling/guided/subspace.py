"""The few directions of the latent space that decide the label."""

import numpy as np

MOST_DIRECTIONS = 10
_RIDGE = 10.0
_PRIOR_SHARE = 0.35  # of a coordinate's relevance; the labels decide the rest
_SHARPNESS = 1.5  # weak directions are mostly noise, so they shrink by more than their slope
_SPARE = 0.6  # the weight of directions that no slope points along, yet may matter


def prior_relevance(widths: np.ndarray) -> np.ndarray:
    """A trained router tends to be widest along the coordinates that its decoder reads."""
    return _unit(np.square((widths / np.median(widths)).clip(0.4, 4))).astype(np.float32)


def deciding_axes(x: np.ndarray, outcomes: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """dim × k: orthogonal columns, strongest first, each as long as its direction matters."""
    targets = balanced(outcomes)
    # Decoders often read a few coordinates, so a second pass favours those that the first used.
    used = _unit(np.linalg.norm(slopes(x, targets, prior), axis=1))
    relevance = np.sqrt(_PRIOR_SHARE * prior**2 + (1 - _PRIOR_SHARE) * used**2)
    learned = _principal(slopes(x, targets, relevance), _SHARPNESS)

    likeliest = np.argsort(-relevance, kind="stable")[:MOST_DIRECTIONS]
    spare = np.zeros((len(prior), len(likeliest)), np.float32)
    spare[likeliest, np.arange(len(likeliest))] = _SPARE * prior[likeliest] / len(prior) ** 0.5
    return _principal(np.hstack([learned, spare]))


def balanced(outcomes: np.ndarray) -> np.ndarray:
    """Centred outcomes, scaled so that a rare label has a say."""
    counts = outcomes.sum(axis=0)
    return (outcomes - counts / len(outcomes)) / np.sqrt(counts + 4)


def slopes(x: np.ndarray, targets: np.ndarray, relevance: np.ndarray | None = None) -> np.ndarray:
    """Ridge regression, where a slope's prior size is its coordinate's relevance.

    A few steps of conjugate gradients are enough, and build no dim × dim matrix.
    """
    size = np.float32(1) if relevance is None else relevance[:, None]
    ridge = np.float32(_RIDGE + x.shape[1])
    residual = size * (x.T @ targets)
    solution, direction = np.zeros_like(residual), residual
    error = np.square(residual).sum(axis=0) + 1e-20
    for _ in range(min(6, x.shape[1])):
        image = size * (x.T @ (x @ (size * direction))) + ridge * direction
        step = error / ((direction * image).sum(axis=0) + 1e-12)
        solution += step * direction
        residual = residual - step * image
        error, previous = np.square(residual).sum(axis=0) + 1e-20, error
        direction = residual + error / previous * direction
    return size * solution


def _principal(columns: np.ndarray, power: float = 1) -> np.ndarray:
    axes, strengths, _ = np.linalg.svd(columns, full_matrices=False)
    strengths = (strengths[:MOST_DIRECTIONS] / (strengths[0] + 1e-30)) ** power
    return axes[:, :MOST_DIRECTIONS] * (strengths / (np.linalg.norm(strengths) + 1e-30))


def _unit(values: np.ndarray) -> np.ndarray:
    """Scaled to a mean square of 1."""
    return values / (np.sqrt(np.mean(np.square(values))) + 1e-30)
