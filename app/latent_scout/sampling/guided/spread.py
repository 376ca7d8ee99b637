"""Draws where no map is known: away from the session's own, at a radius that has paid."""

import numpy as np

from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.maths import TINY, lengths, nearness, squared_distances
from latent_scout.sampling.guided.outlook import Outlook
from latent_scout.sampling.guided.subspace import prior_relevance
from latent_scout.sampling.router import Router

_RADII = np.linspace(-1.2, 1, 45)  # the logarithms of multiples of the router's typical radius
_GOLDEN = (5**0.5 - 1) / 2


def payoffs(u: np.ndarray, rarity: np.ndarray) -> np.ndarray:
    """At each radius: the samples near it, the valid ones, and their rarity in their rounds."""
    squares = np.vecdot(u, u) / np.count_nonzero(u, axis=1).clip(min=1)
    radii = 0.5 * np.log(squares + TINY).clip(2 * _RADII[0], 2 * _RADII[-1])
    # Past the radii that were tried, the nearest speak for them.
    grid = _RADII.clip(radii.min(initial=0), radii.max(initial=0))
    near = nearness(np.square(grid - radii[:, None]), tuning.BAND)
    return np.array([rarity**0, rarity > 0, rarity]) @ near


def spread(outlook: Outlook, payoff: np.ndarray | None, limit: float, n: int) -> np.ndarray:
    """Radius and direction are chosen apart, so that the tails earn nothing by being far away."""
    draws = []
    for row, context in enumerate(outlook.contexts):
        u, hope, labelled = outlook.u[row], outlook.hope[row], ~outlook.pending[row]
        paid = payoffs(u[labelled], outlook.rarity[row, labelled])
        if payoff is not None:
            paid += payoff
        turns = len(context.history) + np.arange(n)
        # Any valid decode counts at first, and again once hope is gone. Between, a rare one does.
        choosy = hope * np.minimum((turns + tuning.STRETCH / 4) / tuning.STRETCH, 1)[:, None]
        earned = paid[1] ** (1 - choosy) * paid[2] ** choosy
        offset = 100 * context.stream.normal(context.first_id, 1, 1).item()
        radii = _radii(paid[0], earned, tuning.FIRST_RADIUS * hope, u.shape[1], offset + turns)
        rng = context.stream.generator(context.next_id)
        radii = np.minimum(radii, limit) * (1 - rng.random(n) / 100)  # or some would coincide
        draws.append(radii[:, None] * _directions(context.router, u, rng, n))
    return np.array(draws)


def _radii(
    tries: np.ndarray, earned: np.ndarray, usual: float, rank: int, turns: np.ndarray
) -> np.ndarray:
    """A radius for each of consecutive `turns`: near the usual one, and moved to what has paid."""
    mean = (earned.sum(axis=1, keepdims=True) + 1) / (tries.sum() + 2)
    advantage = ((earned / mean - tries) / (tries + tuning.PATIENCE)).clip(-1, 1)
    # In few dimensions, a router's own radii vary too.
    prior = -0.5 * np.square(_RADII - usual) / (tuning.BAND**2 * (0.5 + 8 / rank))
    weights = np.cumsum(np.exp(prior + tuning.TRUST * advantage), axis=1)
    quantiles = _GOLDEN * turns % 1  # evenly spread, however many there are
    edges = _RADII + (_RADII[1] - _RADII[0]) / 2
    logs = [np.interp(q * w[-1], w, edges) for q, w in zip(quantiles, weights, strict=True)]
    return np.sqrt(rank) * np.exp(logs)


def _directions(router: Router, own: np.ndarray, rng: np.random.Generator, n: int) -> np.ndarray:
    """Unit rows, each the least crowded of random ones, their opposites and the latest samples'."""
    latest = own[-4:] / lengths(own[-4:])
    pool = rng.standard_normal((2 * tuning.STRETCH, router.rank))
    pool /= lengths(pool)
    pool = np.vstack([pool, -pool, pool[: len(latest)] / 10 - latest])
    pool /= lengths(pool)
    widths = np.atleast_2d(np.abs(router.factor)).max(axis=0, keepdims=True)
    weighted = np.vstack([pool, own / lengths(own)]) * prior_relevance(router.unpad(widths)[0])
    near = nearness(squared_distances(weighted.T, weighted[: len(pool)].T), tuning.REACHES[1])
    crowd, picks = near[len(pool) :].sum(axis=0), []
    for _ in range(n):
        picks.append(crowd.argmin())
        crowd += near[picks[-1]]
        crowd[picks[-1]] = np.inf
    return pool[picks]
