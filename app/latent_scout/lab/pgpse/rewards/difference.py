"""Difference rewards: each step earns what it adds to the rest of the team's coverage.

Teammates' paths do not depend on a policy's actions, so the reward-to-go gives an unbiased
gradient of the expected support or entropy, without the noise of the teammates' own luck.
"""

import numpy as np

from latent_scout.lab.pgpse.rollout import Rollouts


def support_gain(rollouts: Rollouts) -> np.ndarray:
    return (_other_visits(rollouts) == 0).astype(np.float32)


def entropy_gain(rollouts: Rollouts) -> np.ndarray:
    pooled = len(rollouts.visits.state)
    return -crowding(pooled).take(_other_visits(rollouts)) / pooled


def crowding(limit: int) -> np.ndarray:
    """(k+1) ln(k+1) − k ln k, for k below `limit`: what one more visit adds to Σ c ln c."""
    counts = np.arange(limit + 1)
    return np.diff(counts * np.log(np.maximum(counts, 1))).astype(np.float32)


def earlier_visits(states: np.ndarray, state_count: int) -> np.ndarray:
    """How often each entry's state occurs before it on axis 0."""
    lanes = states[0].size
    cells = states.reshape(len(states), lanes) + np.arange(lanes) * state_count
    counts = np.zeros(lanes * state_count, dtype=np.int16)
    earlier = np.empty(cells.shape, dtype=np.int16)
    for index, row in enumerate(cells):
        earlier[index] = counts[row]
        counts[row] = earlier[index] + 1
    return earlier.reshape(states.shape)


def _other_visits(rollouts: Rollouts) -> np.ndarray:
    """Visits to each successor by teammates at any step, and by the policy itself before."""
    paths, size = rollouts.paths, rollouts.env.size
    cells = rollouts.visits.cells.reshape(paths.shape)
    own_later = earlier_visits(paths.swapaxes(0, 1)[::-1], size)[::-1].swapaxes(0, 1)
    return (np.bincount(cells.ravel()).take(cells) - 1 - own_later)[:, 1:]
