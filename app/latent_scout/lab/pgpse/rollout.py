"""Tabular softmax policies: acting in copies of an environment, and their REINFORCE gradient.

Logits and probabilities are actions × policies × runs × states.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from latent_scout.credit import Visits
from latent_scout.lab.pgpse.environments import Environment


@dataclass(frozen=True)
class Rollouts:
    env: Environment
    paths: np.ndarray  # policies × (steps + 1) × runs × batch: the start, then each successor
    transitions: np.ndarray  # policies × steps × runs × batch
    choices: np.ndarray  # the same shape: where each action stands in the flattened logits

    @cached_property
    def visits(self) -> Visits:
        return Visits.of_paths(self.paths, self.env.size)

    @cached_property
    def run_transitions(self) -> np.ndarray:
        """Indices into a flattened table of runs × outcomes × actions × states."""
        runs = self.paths.shape[2]
        return self.transitions + np.arange(runs)[:, None] * self.env.successor.size

    @cached_property
    def arrivals(self) -> np.ndarray:
        """Each successor as an index into a flattened table of policies × runs × states."""
        return self.paths[:, 1:] + _first_rows(self.env, *self.paths.shape[::2])[:, None]


def softmax(logits: np.ndarray, axis: int = 0) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis, keepdims=True))
    return odds / odds.sum(axis, keepdims=True)


def roll_out(
    env: Environment, probabilities: np.ndarray, batch: int, rngs: Sequence[np.random.Generator]
) -> Rollouts:
    """`batch` team rollouts for each run, each run drawing from its own generator."""
    actions, policies, runs, _ = probabilities.shape
    slippery = len(env.chance) > 1
    shape = (1 + slippery, env.horizon + 1, policies, batch)
    dice = np.stack([rng.random(shape, dtype=np.float32) for rng in rngs], axis=3)
    transitions = np.zeros((env.horizon, policies, runs, batch), dtype=np.intp)
    for threshold in np.cumsum(env.chance)[:-1].tolist():
        transitions += dice[1, 1:] >= threshold
    transitions *= actions * env.size

    thresholds = probabilities.reshape(actions, -1)[:-1].copy()
    for action in range(1, actions - 1):  # several times faster than cumsum on this axis
        thresholds[action] += thresholds[action - 1]
    first_rows = _first_rows(env, policies, runs)
    paths = np.empty((env.horizon + 1, policies, runs, batch), dtype=np.intp)
    paths[0] = dice[0, 0].astype(np.float64) * env.start_count
    choices = np.empty_like(transitions)
    for step in range(env.horizon):
        rows = first_rows + paths[step]
        chosen = (thresholds.take(rows, axis=1) <= dice[0, step + 1]).sum(axis=0)
        choices[step] = chosen * thresholds.shape[1] + rows
        transitions[step] += chosen * env.size + paths[step]
        paths[step + 1] = env.successor.take(transitions[step])
    return Rollouts(env, *(array.swapaxes(0, 1).copy() for array in (paths, transitions, choices)))


def policy_gradient(
    rollouts: Rollouts, probabilities: np.ndarray, returns: np.ndarray
) -> np.ndarray:
    """The batch mean of Σ_t G_t ∇ ln π(a_t | s_t), for returns that broadcast to the steps."""
    choices = rollouts.choices
    weights = np.broadcast_to(returns / choices.shape[-1], choices.shape)
    totals = np.bincount(choices.ravel(), weights.ravel(), probabilities.size)
    taken = totals.astype(np.float32).reshape(probabilities.shape)
    return taken - probabilities * taken.sum(axis=0)


def reward_to_go(rewards: np.ndarray) -> np.ndarray:
    total = rewards.copy()
    for step in reversed(range(total.shape[1] - 1)):
        total[:, step] += total[:, step + 1]
    return total


def minus_baseline(returns: np.ndarray) -> np.ndarray:
    """Subtract the mean of the batch's other rollouts, which leaves the gradient unbiased."""
    batch = returns.shape[-1]
    return (batch * returns - np.einsum("...b->...", returns)[..., None]) / (batch - 1)


def _first_rows(env: Environment, policies: int, runs: int) -> np.ndarray:
    return np.arange(policies * runs).reshape(policies, runs, 1) * env.size
