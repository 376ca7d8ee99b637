"""Draws for when no map of the labels can be trusted: away from the session's own samples."""

import numpy as np

from latent_scout.sampling.base import Context, Diagnostics
from latent_scout.sampling.guided.outlook import Outlook
from latent_scout.sampling.guided.radius import next_radii, payoffs
from latent_scout.sampling.guided.subspace import prior_relevance
from latent_scout.sampling.router import Router

_POOL = 48  # directions, and as many opposites
_WIDENING = 1.22  # of the router, before any evidence
_CROWDING = 4.0
_REACH = 0.7  # the mean squared step at which a sample's say falls to 1/e
_FEW = 4  # samples, after which the reach shrinks
_SETTLING = 0.5  # the rarity that any valid decode counts as, once hope of a new label is gone
_UNVISITED = 0.1  # the worth of a decode far from all of the session's


def spread(context: Context, limit: float, n: int) -> list[Diagnostics]:
    """Each radius is set first. Directions compete, so that the tails earn nothing by distance."""
    history, outlook = context.history, Outlook(context)
    radii = np.minimum(_radii(context, outlook, n), limit)
    directions = _directions(context, outlook)
    weights = _coordinate_weights(context.router)
    weighted = directions * weights
    lengths = np.vecdot(weighted, directions)

    known = len(outlook.u)
    overlaps, squares = np.empty((known + n, len(directions))), np.empty((known + n, 1))
    overlaps[:known], squares[:known, 0] = outlook.u @ weighted.T, np.square(outlook.u) @ weights
    worth = np.append(outlook.repeat_worth, np.zeros(n))
    unused = np.ones(len(directions), bool)
    power = 2 * (weights @ weights)  # 2 / the number of dimensions that count
    for row, radius in enumerate(radii, known):
        # Each sample speaks for less of the space as there come to be more of them.
        reach = _REACH / max(1, row / _FEW) ** power
        own = radius**2 * lengths
        near = _CROWDING * np.exp((2 * radius * overlaps[:row] - squares[:row] - own) / reach)
        mass = np.exp((own.min() - own) / (reach + 2 * _WIDENING**2))  # of the router, within reach
        scores = (_UNVISITED * outlook.hope * mass + worth[:row] @ near) / (1 + near.sum(axis=0))
        best = np.where(unused, scores, -1).argmax()
        unused[best] = False
        history.append(radius * directions[best])
        overlaps[row], squares[row] = weighted @ history.u[-1], own[best]
    return [{"mode": "spread"} for _ in range(n)]


def _coordinate_weights(router: Router) -> np.ndarray:
    """What each coordinate of u counts for in a squared distance. They sum to 1."""
    widths = np.atleast_2d(np.abs(router.factor)).max(axis=0, keepdims=True)
    return np.square(prior_relevance(router.unpad(widths)[0]), dtype=float) / router.rank


def _radii(context: Context, outlook: Outlook, n: int) -> np.ndarray:
    # As hope of a new label fades, any valid decode starts to count.
    rarity = np.maximum(outlook.rarity, _SETTLING * (1 - outlook.hope) * (outlook.rarity > 0))
    payoff = payoffs(outlook.u[~outlook.pending], rarity[~outlook.pending])
    if context.model is not None:
        payoff += outlook.hope * context.model.payoff
    first = 100 * context.stream.normal(context.first_id, 1, 1).item() + len(context.history)
    return next_radii(payoff, _WIDENING**outlook.hope, context.history.dim, first + np.arange(n))


def _directions(context: Context, outlook: Outlook) -> np.ndarray:
    """Unit rows: random ones, their opposites, and near opposites of the latest samples."""
    rng = context.stream.generator(context.next_id)
    latest = outlook.u[-4:]
    rows = rng.standard_normal((_POOL + len(latest), context.history.dim))
    rows[_POOL:] += 8 * latest  # a little noise stays, so that no sample comes twice
    rows /= np.sqrt(np.vecdot(rows, rows))[:, None] + 1e-30
    return np.vstack([rows[:_POOL], -rows])
