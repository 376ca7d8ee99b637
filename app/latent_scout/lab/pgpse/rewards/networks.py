"""Small networks on one-hot inputs, one for each run.

A batch holds far more transitions than a small world has distinct ones. So a network is
evaluated once on every input, and its loss weighs each by how often it occurred.
"""

from collections.abc import Sequence

import numpy as np

from latent_scout.lab.pgpse.adam import Adam

HIDDEN = 32
FEATURES = 16
LEARNING_RATE = 0.01

Rngs = Sequence[np.random.Generator]


class Parameter:
    def __init__(self, rngs: Rngs, shape: tuple[int, ...], scale: float) -> None:
        self.value = scale * normal(rngs, shape)
        self._adam = Adam(self.value)

    def descend(self, gradient: np.ndarray) -> None:
        self.value -= LEARNING_RATE * self._adam.direction(gradient)


class Predictor:
    """`members` networks with one hidden layer, from (action, state) to a feature vector."""

    def __init__(self, rngs: Rngs, members: int, actions: int, states: int) -> None:
        self.by_action = Parameter(rngs, (members, HIDDEN, actions), 0.7)
        self.by_state = Parameter(rngs, (members, HIDDEN, states), 0.7)
        self.output = Parameter(rngs, (members, FEATURES, HIDDEN), (HIDDEN * FEATURES) ** -0.5)
        self._evaluate()

    def _evaluate(self) -> None:
        hidden = self.by_action.value[..., None] + self.by_state.value[..., None, :]
        self._hidden = np.tanh(hidden, out=hidden).reshape(*hidden.shape[:3], -1)
        self.prediction = self.output.value @ self._hidden  # runs × members × features × inputs

    def error(self, targets: np.ndarray) -> np.ndarray:
        """The members' mean squared distance to targets (runs × outcomes × features × inputs)."""
        miss = targets - self.prediction.mean(axis=1, keepdims=True)
        return np.einsum("rofi,rofi->roi", miss, miss) + self.variance()

    def variance(self) -> np.ndarray:
        """Between the members, summed over features: runs × 1 × inputs."""
        apart = self.prediction - self.prediction.mean(axis=1, keepdims=True)
        return np.einsum("rmfi,rmfi->ri", apart, apart)[:, None] / apart.shape[1]

    def fit(self, targets: np.ndarray, shares: np.ndarray) -> None:
        """One step on half the squared error, weighted by `shares` (runs × outcomes × inputs)."""
        pull = np.einsum("rofi,roi->rfi", targets, shares)[:, None]
        miss = self.prediction * shares.sum(axis=1)[:, None, None] - pull
        back = self.output.value.mT @ miss
        back *= 1 - self._hidden * self._hidden
        back = back.reshape(*self.by_action.value.shape, -1)
        self.output.descend(miss @ self._hidden.mT)
        self.by_action.descend(np.einsum("rmhas->rmha", back))
        self.by_state.descend(np.einsum("rmhas->rmhs", back))
        self._evaluate()


def normal(rngs: Rngs, shape: tuple[int, ...]) -> np.ndarray:
    return np.stack([rng.standard_normal(shape, dtype=np.float32) for rng in rngs])


def random_codes(rngs: Rngs, states: int) -> np.ndarray:
    """A fixed random projection of the one-hot states to unit vectors: runs × features × states."""
    codes = normal(rngs, (FEATURES, states))
    return codes / np.linalg.norm(codes, axis=1, keepdims=True)


def of_successors(features: np.ndarray, successor: np.ndarray) -> np.ndarray:
    """Features of states as a `Predictor`'s targets, one for each transition."""
    return features.take(successor.reshape(len(successor), -1), axis=2).swapaxes(1, 2).copy()
