"""Credit weights for the steps of a batch: MCC's own, and the controls to test it against."""

import numpy as np

from latent_scout.credit import CreditSettings, credit_weights, ownership
from latent_scout.lab.pgpse.rewards.difference import crowding, earlier_visits
from latent_scout.lab.pgpse.rollout import Rollouts


def coverage(rollouts: Rollouts, settings: CreditSettings) -> np.ndarray:
    return _weights(rollouts, settings, *ownership(rollouts.visits, np.float32))


def reversed_order(rollouts: Rollouts, settings: CreditSettings) -> np.ndarray:
    """The first policy gets the weight that the last one earned, and so on."""
    return coverage(rollouts, settings)[::-1]


def static(rollouts: Rollouts, settings: CreditSettings) -> np.ndarray:
    """Unequal, but the same whatever happens: credit falls evenly from 1 to 0 along the team."""
    credit = np.linspace(1, 0, len(rollouts.paths), dtype=np.float32)
    return credit_weights(credit, settings)[:, None, None, None]


def marginal_entropy(rollouts: Rollouts, settings: CreditSettings) -> np.ndarray:
    """The entropy that the team would lose without the policy stands in for leave-one-out."""
    _, special = ownership(rollouts.visits, np.float32)
    return _weights(rollouts, settings, entropy_lost(rollouts).reshape(special.shape), special)


def entropy_lost(rollouts: Rollouts) -> np.ndarray:
    """H − H without each policy, through each step, in the shape of the paths."""
    paths, size = rollouts.paths, rollouts.env.size
    without = np.stack([np.delete(paths, policy, axis=0) for policy in range(len(paths))], axis=2)
    return _running_entropy(paths, size) - _running_entropy(without, size).swapaxes(0, 1)


def _running_entropy(paths: np.ndarray, state_count: int) -> np.ndarray:
    """Pooled over axis 0, through each step of axis 1, as ln M − (Σ c ln c) / M."""
    policies, steps, *teams = paths.shape
    in_turn = paths.swapaxes(0, 1).reshape(steps * policies, -1)
    added = crowding(len(in_turn)).take(earlier_visits(in_turn, state_count))
    total = added.reshape(steps, policies, -1).sum(axis=1).cumsum(axis=0)
    pooled = policies * np.arange(1, steps + 1, dtype=np.float32)[:, None]
    return (np.log(pooled) - total / pooled).reshape(steps, *teams)


def _weights(
    rollouts: Rollouts, settings: CreditSettings, alone: np.ndarray, special: np.ndarray
) -> np.ndarray:
    credit = settings.smoothed(rollouts.visits, alone, special).reshape(rollouts.paths.shape)
    return credit_weights(credit[:, 1:], settings)  # the start earns no reward
