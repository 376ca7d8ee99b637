"""The few directions of the latent space that decide the label."""

import numpy as np

from latent_scout.sampling.guided.table import Rounds

MOST_DIRECTIONS = 10
RIDGE, BALANCE, FLOOR, POWER = 10.0, 0.5, 0.15, 1.0


def router_scale(z: np.ndarray, u: np.ndarray, rounds: Rounds) -> np.ndarray:
    """The routers' typical spread along each coordinate, however widely the samples were drawn."""
    rows = slice(-512, None)
    previous = rounds.previous()[rows]
    steps = [np.square(x[rows] - x[previous], dtype=float).sum(axis=0) for x in (z, u)]
    scale = np.sqrt(steps[0] / np.maximum(steps[1], 0.01 * steps[1].mean() + 1e-30))
    scale = np.where(scale > 0, scale, z[rows].std(axis=0, dtype=float))
    return np.where(scale > 1e-30, scale, np.inf)


def standardised(latents: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The centre, and the latents about it in units of `scale`."""
    centre = latents.mean(axis=0, dtype=float).astype(np.float32)
    x = latents - centre
    with np.errstate(over="ignore"):
        x *= (1 / scale).astype(np.float32)
    return centre, x.clip(-1e4, 1e4, out=x)


def balanced(outcomes: np.ndarray) -> np.ndarray:
    """Centred outcomes, scaled so that a rare label has a say."""
    counts = outcomes.sum(axis=0)
    return (outcomes - counts / len(outcomes)) / (counts + 4) ** np.float32(BALANCE)


def slopes(x: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Ridge regression by conjugate gradients, which builds no d × d matrix."""
    ridge = np.float32(RIDGE + x.shape[1])
    residual = x.T @ targets
    solution, direction = np.zeros_like(residual), residual
    size = np.square(residual).sum(axis=0) + 1e-20
    for _ in range(min(6, x.shape[1])):
        image = x.T @ (x @ direction) + ridge * direction
        step = size / ((direction * image).sum(axis=0) + 1e-12)
        solution += step * direction
        residual = residual - step * image
        size, previous = np.square(residual).sum(axis=0) + 1e-20, size
        direction = residual + size / previous * direction
    return solution


def metric(slope: np.ndarray) -> np.ndarray:
    """dim × k: orthogonal columns, strongest first, as long as their direction matters."""
    dim = len(slope)
    spare = 1e-4 * np.eye(dim, min(dim, MOST_DIRECTIONS))
    columns = np.hstack([slope / (np.linalg.norm(slope) + 1e-30), spare])
    axes, strengths, _ = np.linalg.svd(columns, full_matrices=False)
    strengths = (strengths[:MOST_DIRECTIONS] / strengths[0]) ** POWER + FLOOR
    return axes[:, :MOST_DIRECTIONS] * (strengths / np.linalg.norm(strengths))
