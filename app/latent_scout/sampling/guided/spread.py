"""Draws for when no map of the labels can be trusted: away from the session's own samples."""

import numpy as np

from latent_scout.sampling.base import Context, Diagnostics
from latent_scout.sampling.guided.outlook import Outlook
from latent_scout.sampling.guided.radius import next_radii, payoffs
from latent_scout.sampling.guided.subspace import prior_relevance

_POOL = 48  # directions, and as many opposites
_CROWDING = 4.0
_REACH = 1.0
_UNVISITED = 0.1  # the worth of a decode far from all of the session's


def spread(context: Context, limit: float, n: int) -> list[Diagnostics]:
    history, outlook = context.history, Outlook(context)
    radii = np.minimum(_radii(context, outlook, n), limit)
    directions = _directions(context, outlook)

    factor = context.router.factor
    widths = np.abs(factor) if context.router.is_diagonal else np.abs(factor).max(axis=0)
    relevance = np.sqrt(prior_relevance(context.router.unpad(widths[None])[0]))
    weights = relevance**2 / np.square(relevance).sum()
    size = 1 / (weights @ weights)  # how many dimensions there are in effect
    weighted = directions * weights
    lengths = np.vecdot(weighted, directions)

    known = len(outlook.u)
    overlaps, squares = np.empty((known + n, len(directions))), np.empty((known + n, 1))
    overlaps[:known], squares[:known, 0] = outlook.u @ weighted.T, np.square(outlook.u) @ weights
    worth = np.append(outlook.repeat_worth, np.zeros(n))
    for row, radius in enumerate(radii, known):
        distances = squares[:row] + radius**2 * lengths - 2 * radius * overlaps[:row]
        # Each sample speaks for less of the space as there come to be more of them.
        near = _CROWDING * np.exp(distances * -(max(1, row / 8) ** (2 / size) / _REACH))
        scores = (_UNVISITED * outlook.hope + worth[:row] @ near) / (1 + near.sum(axis=0))
        best = scores.argmax()
        history.append(radius * directions[best])
        overlaps[row], squares[row] = weighted @ history.u[-1], radius**2 * lengths[best]
    return [{"mode": "spread"} for _ in range(n)]


def _radii(context: Context, outlook: Outlook, n: int) -> np.ndarray:
    payoff = payoffs(outlook.u[~outlook.pending], outlook.rarity[~outlook.pending])
    if context.model is not None:
        payoff += context.model.payoff
    offset = context.stream.normal(context.first_id, 1, 1).item()
    return next_radii(payoff, context.history.dim, len(context.history), n, offset)


def _directions(context: Context, outlook: Outlook) -> np.ndarray:
    """Unit rows: random ones, their opposites, and the opposites of the latest samples."""
    rng = context.stream.generator(context.next_id)
    rows = np.vstack([rng.standard_normal((_POOL, context.history.dim)), outlook.u[-4:]])
    rows /= np.sqrt(np.vecdot(rows, rows))[:, None] + 1e-30
    return np.vstack([rows[:_POOL], -rows])
