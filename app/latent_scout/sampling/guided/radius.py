"""How far from the router's mean to draw, when nothing is known about directions."""

import numpy as np

# Radii are kept as log(|u| / √rank), so that 0 is a typical router draw at any size.
_GRID = np.linspace(-1.4, 1.0, 49)
_BANDWIDTH = 0.12
_TRUST = 14.0
_GOLDEN = 0.6180339887498949


def payoffs(u: np.ndarray, rarity: np.ndarray) -> np.ndarray:
    """At each radius of the grid: the samples near it, and what they earned.

    Squaring `rarity` gives most of the credit to labels that their round found only once.
    """
    squares = np.vecdot(u, u) / np.count_nonzero(u, axis=1).clip(min=1)
    radii = 0.5 * np.log(squares + 1e-30).clip(2 * _GRID[0], 2 * _GRID[-1])
    # Past the radii that were tried, the nearest speak for them.
    grid = _GRID.clip(radii.min(initial=0), radii.max(initial=0))
    near = np.exp(-0.5 * np.square((grid[:, None] - radii) / _BANDWIDTH))
    return np.stack([near.sum(axis=1), near @ np.square(rarity)])


def next_radii(payoff: np.ndarray, widening: float, rank: int, turns: np.ndarray) -> np.ndarray:
    """A radius for each of consecutive `turns`: near `widening`, and moved to what has paid."""
    tries, earned = payoff
    usual = (earned.sum() + 1) / (tries.sum() + 2)
    advantage = (earned / usual - tries) / (tries + 40)
    prior = -0.5 * np.square(_GRID - np.log(widening)) / (0.02 + 0.3 / rank)
    weights = np.cumsum(np.exp(prior + _TRUST * advantage.clip(-1, 1)))
    quantiles = _GOLDEN * turns % 1  # evenly spread, however many there are
    return np.sqrt(rank) * np.exp(np.interp(quantiles * weights[-1], weights, _GRID + 0.025))
