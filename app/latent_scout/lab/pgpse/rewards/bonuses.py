"""Non-negative intrinsic rewards, one for each step of each policy."""

from typing import Protocol

import numpy as np

from latent_scout.lab.pgpse.environments import Environment
from latent_scout.lab.pgpse.rewards.networks import (
    FEATURES,
    Parameter,
    Predictor,
    Rngs,
    of_successors,
    random_codes,
)
from latent_scout.lab.pgpse.rollout import Rollouts, softmax

ENSEMBLE_MEMBERS = 3
SURPRISE_WEIGHT = DISAGREEMENT_WEIGHT = 0.5
GAIN_MEMORY = 0.9  # how much of the running surprise statistics outlives an update


class Bonus(Protocol):
    def __init__(self, env: Environment, policies: int, rngs: Rngs) -> None: ...

    def score(self, rollouts: Rollouts) -> np.ndarray:
        """Changes nothing, so that stored rollouts can be scored again."""

    def learn(self, rollouts: Rollouts) -> None: ...


class Count:
    """1 / √(1 + the policy's lifetime visits to the successor)."""

    def __init__(self, env: Environment, policies: int, rngs: Rngs) -> None:
        self._visits = np.zeros(policies * len(rngs) * env.size, dtype=np.int64)

    def score(self, rollouts: Rollouts) -> np.ndarray:
        return (1 / np.sqrt(1 + self._visits, dtype=np.float32)).take(rollouts.arrivals)

    def learn(self, rollouts: Rollouts) -> None:
        self._visits += np.bincount(rollouts.arrivals.ravel(), minlength=len(self._visits))


class RandomDistillation:
    """RND: the error of a network that learns a fixed random function of the successor."""

    def __init__(self, env: Environment, policies: int, rngs: Rngs) -> None:
        self._targets = random_codes(rngs, env.size)[:, None]
        self._predictor = Predictor(rngs, 1, 1, env.size)
        self._first_states = np.arange(len(rngs))[:, None] * env.size

    def score(self, rollouts: Rollouts) -> np.ndarray:
        return self._predictor.error(self._targets).take(rollouts.paths[:, 1:] + self._first_states)

    def learn(self, rollouts: Rollouts) -> None:
        arrivals = rollouts.paths[:, 1:] + self._first_states
        self._predictor.fit(self._targets, _shares(arrivals, 1, rollouts.env.size))


class Curiosity:
    """ICM: a forward model's error, on features trained to tell which action was taken."""

    def __init__(self, env: Environment, policies: int, rngs: Rngs) -> None:
        self._env = env
        self.embedding = Parameter(rngs, (FEATURES, env.size), 1.0)
        # The inverse model reads the features of a state, then those of its successor.
        self.inverse = Parameter(rngs, (2, env.actions, FEATURES), 1.0)
        self._forward = Predictor(rngs, 1, env.actions, env.size)

    def _features(self) -> np.ndarray:
        return np.tanh(self.embedding.value) / FEATURES**0.5

    def score(self, rollouts: Rollouts) -> np.ndarray:
        targets = of_successors(self._features(), self._env.successor)
        return self._forward.error(targets).take(rollouts.run_transitions)

    def learn(self, rollouts: Rollouts) -> None:
        successor, features = self._env.successor, self._features()
        shares = _transition_shares(rollouts)
        self._forward.fit(of_successors(features, successor), shares)

        runs, actions, states = len(shares), self._env.actions, self._env.size
        before, after = (self.inverse.value @ features[:, None]).swapaxes(0, 1)
        guess = softmax(before[:, :, None, None] + after.take(successor, axis=2), axis=1)
        taken = np.eye(actions, dtype=np.float32)[:, None, :, None]
        miss = (guess - taken) * shares.reshape(runs, 1, *successor.shape)
        arrivals = np.arange(runs * actions)[:, None] * states + successor.ravel()
        at_successor = np.bincount(arrivals.ravel(), miss.ravel(), before.size)
        by_state = [miss.sum(axis=(2, 3)), at_successor.reshape(before.shape)]
        back = np.stack(by_state, axis=1, dtype=np.float32)
        slope = (1 - FEATURES * features**2) / FEATURES**0.5
        self.embedding.descend((self.inverse.value.mT @ back).sum(axis=1) * slope)
        self.inverse.descend(back @ features[:, None].mT)


class Online:
    """Count novelty, plus a forward ensemble's surprise and disagreement under an adaptive gain."""

    def __init__(self, env: Environment, policies: int, rngs: Rngs) -> None:
        self._count = Count(env, policies, rngs)
        self._targets = of_successors(random_codes(rngs, env.size), env.successor)
        self._ensemble = Predictor(rngs, ENSEMBLE_MEMBERS, env.actions, env.size)
        self._tabulate()
        # Until there is experience, the running statistics are those of all transitions.
        self._mean = self._surprise.mean(axis=(1, 2))[:, None]
        self._variance = self._surprise.var(axis=(1, 2))[:, None]

    def _tabulate(self) -> None:
        self._surprise = self._ensemble.error(self._targets)
        disagreement = self._ensemble.variance()
        self._curiosity = SURPRISE_WEIGHT * self._surprise + DISAGREEMENT_WEIGHT * disagreement

    def _team_surprise(self, rollouts: Rollouts) -> np.ndarray:
        return self._surprise.take(rollouts.run_transitions).mean(axis=0)

    def score(self, rollouts: Rollouts) -> np.ndarray:
        unusual = (self._team_surprise(rollouts) - self._mean) / (np.sqrt(self._variance) + 1e-8)
        gain = 0.5 + 0.5 * np.tanh(unusual / 2)  # the sigmoid, without overflow
        return self._count.score(rollouts) + gain * self._curiosity.take(rollouts.run_transitions)

    def learn(self, rollouts: Rollouts) -> None:
        surprise = self._team_surprise(rollouts).swapaxes(0, 1).reshape(len(self._mean), -1)
        self._mean += (1 - GAIN_MEMORY) * (surprise.mean(axis=1, keepdims=True) - self._mean)
        spread = np.square(surprise - self._mean).mean(axis=1, keepdims=True)
        self._variance += (1 - GAIN_MEMORY) * (spread - self._variance)
        self._count.learn(rollouts)
        self._ensemble.fit(self._targets, _transition_shares(rollouts))
        self._tabulate()


def _transition_shares(rollouts: Rollouts) -> np.ndarray:
    successor = rollouts.env.successor
    return _shares(rollouts.run_transitions, len(successor), successor[0].size)


def _shares(indices: np.ndarray, outcomes: int, inputs: int) -> np.ndarray:
    """How much of each run's batch fell on each entry of runs × outcomes × inputs."""
    runs = indices.shape[2]
    counts = np.bincount(indices.ravel(), minlength=runs * outcomes * inputs)
    return counts.astype(np.float32).reshape(runs, outcomes, inputs) / (indices.size // runs)
