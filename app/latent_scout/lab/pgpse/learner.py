"""One method's policies for several runs, and the update that improves them."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from latent_scout.credit import pooled_entropy, redistribute
from latent_scout.lab.pgpse.adam import Adam
from latent_scout.lab.pgpse.environments import Environment
from latent_scout.lab.pgpse.methods import Method
from latent_scout.lab.pgpse.rollout import (
    Rollouts,
    minus_baseline,
    policy_gradient,
    reward_to_go,
    roll_out,
    softmax,
)

REPLAY_DELAY = 5  # updates between a batch and its replay
REPLAY_WEIGHT = 0.5
SHRINK_UNTIL = 0.75  # of training


@dataclass(frozen=True)
class Setup:
    """What all runs of a comparison share."""

    policies: int = 6
    batch: int = 40
    updates: int = 300
    tuned: bool = False  # a baseline and Adam, where the original has neither


class Rates(NamedTuple):
    """What tuning chooses. The defaults are those of the original estimator."""

    learning_rate: float = 0.15
    shrinkage: float = 0.0
    bonus_weight: float = 0.3


class Run(NamedTuple):
    seed: int
    rates: Rates = Rates()


class _Stored(NamedTuple):
    rollouts: Rollouts
    chances: np.ndarray  # of the actions, when they were taken
    last_weights: np.ndarray | None


class Learner:
    def __init__(self, env: Environment, method: Method, setup: Setup, runs: Sequence[Run]) -> None:
        self._env, self._method, self._setup = env, method, setup
        # Networks have their own stream, so that a seed gives every method the same start and dice.
        self._rngs = [np.random.default_rng([run.seed, 0]) for run in runs]
        network_rngs = [np.random.default_rng([run.seed, 1]) for run in runs]
        self._bonus = method.bonus(env, setup.policies, network_rngs) if method.bonus else None
        rates = np.array([run.rates for run in runs], dtype=np.float32)
        self._learning_rate, self._shrinkage, self._bonus_weight = rates.T[:, :, None]
        shape = (env.actions, setup.policies, env.size)
        starts = [rng.uniform(-1, 1, shape) for rng in self._rngs]
        self.logits = np.stack(starts, axis=2, dtype=np.float32)
        self._adam = Adam(self.logits)
        self._stored: deque[_Stored] = deque()
        self._updates = 0
        # Once glibc has freed a block this large, it stops handing each update's temporary arrays
        # back to the system, which costs about a quarter of the time in page faults.
        np.empty(30_000_000, dtype=np.uint8)

    def sample(self, batch: int) -> Rollouts:
        return roll_out(self._env, softmax(self.logits), batch, self._rngs)

    def update(self) -> tuple[np.ndarray, np.ndarray]:
        """Learn from one batch. Returns its mean entropy and support, for each run."""
        probabilities = softmax(self.logits)
        rollouts = roll_out(self._env, probabilities, self._setup.batch, self._rngs)
        entropy, support = np.reshape(pooled_entropy(rollouts.visits), (2, len(self._rngs), -1))
        weigh = self._method.weigh
        weights = weigh(rollouts, self._method.credit) if weigh else None
        returns = self._returns(rollouts, entropy.astype(np.float32), weights)
        gradient = policy_gradient(rollouts, probabilities, self._advantages(returns))
        if self._method.replay:
            last_weights = None if weights is None else weights[:, -1:]
            self._stored.append(
                _Stored(rollouts, probabilities.take(rollouts.choices), last_weights)
            )
            if len(self._stored) > REPLAY_DELAY:
                gradient += self._replay_gradient(self._stored.popleft(), probabilities)
        if self._bonus:
            self._bonus.learn(rollouts)
        self._ascend(gradient)
        return entropy.mean(axis=1), support.mean(axis=1)

    def _returns(
        self, rollouts: Rollouts, entropy: np.ndarray, weights: np.ndarray | None
    ) -> np.ndarray:
        if self._method.gain:
            return reward_to_go(self._method.gain(rollouts))
        if self._method.weigh_entropy and weights is not None:
            entropy = self._setup.policies * weights[:, -1:] * entropy
        return entropy + self._bonus_returns(rollouts, weights) if self._bonus else entropy

    def _bonus_returns(self, rollouts: Rollouts, weights: np.ndarray | None) -> np.ndarray:
        assert self._bonus
        rewards = self._bonus.score(rollouts)
        if weights is not None and not self._method.weigh_entropy:
            rewards = redistribute(rewards, weights)
        return self._bonus_weight * reward_to_go(rewards)

    def _replay_gradient(self, stored: _Stored, probabilities: np.ndarray) -> np.ndarray:
        """An old batch under today's bonus. Actions that have grown less likely count for less."""
        returns = REPLAY_WEIGHT * self._bonus_returns(stored.rollouts, stored.last_weights)
        now = probabilities.take(stored.rollouts.choices)
        still_likely = np.minimum(now / (stored.chances + 1e-12), 1)
        advantages = still_likely * self._advantages(returns)
        return policy_gradient(stored.rollouts, probabilities, advantages)

    def _advantages(self, returns: np.ndarray) -> np.ndarray:
        return minus_baseline(returns) if self._setup.tuned else returns

    def _ascend(self, gradient: np.ndarray) -> None:
        if self._setup.tuned:
            # Shrinking the logits early on keeps a policy from settling on the first good path.
            fading = max(0.0, 1 - self._updates / (SHRINK_UNTIL * self._setup.updates))
            self.logits *= 1 - fading * self._shrinkage
            gradient = self._adam.direction(gradient)
        self.logits += self._learning_rate * gradient
        self._updates += 1
