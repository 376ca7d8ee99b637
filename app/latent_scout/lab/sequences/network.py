"""The router and the decoder in NumPy. vae.py defines the same layers for training."""

from collections.abc import Mapping

import numpy as np

from latent_scout.lab.sequences.tasks.base import END, Problem


def features(problems: list[Problem]) -> np.ndarray:
    """Each digit twice: one-hot, which suits copying, and as a thermometer, for comparing."""
    digits, levels = np.array(problems)[:, :, None], np.arange(1, 10)
    codes = np.concatenate([digits == levels, (digits >= levels) - 0.5], axis=2)
    return codes.reshape(len(problems), -1).astype(np.float32)


class Network:
    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self._weights = {
            name: np.ascontiguousarray(array.T, dtype=np.float32) for name, array in weights.items()
        }
        self.dim = len(self._weights["router.bias"]) // 2

    def read(self, problem: Problem) -> np.ndarray:
        """The prompt's embedding, which the router and the decoder share."""
        hidden = np.maximum(self._linear("reader.0", features([problem])[0]), 0)
        return np.maximum(self._linear("reader.2", hidden), 0)

    def router(self, prompt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        mu, log_std = np.split(self._linear("router", prompt).astype(np.float64), 2)
        return mu, np.exp(log_std)

    def start(self, prompt: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The decoder's first state, and the context that joins its input at every step."""
        plan = np.maximum(self._linear("plan_prompt", prompt) + self._linear("plan_z", z), 0)
        return np.tanh(self._linear("state", plan)), self._linear("context", plan)

    def step(
        self, state: np.ndarray, context: np.ndarray, tokens: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """One GRU step: the next state, and the next token's logits."""
        w, size = self._weights, state.shape[1]
        inputs = w["embedding.weight"].T[tokens] + context
        new = inputs @ w["gru.weight_ih_l0"] + w["gru.bias_ih_l0"]
        old = state @ w["gru.weight_hh_l0"] + w["gru.bias_hh_l0"]
        # The sigmoid, written so that it cannot overflow.
        gates = 0.5 + 0.5 * np.tanh(0.5 * (new[:, : 2 * size] + old[:, : 2 * size]))
        proposal = np.tanh(new[:, 2 * size :] + gates[:, :size] * old[:, 2 * size :])
        state = proposal + gates[:, size:] * (state - proposal)
        return state, self._linear("output", state)

    def sample(self, prompt: np.ndarray, z: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        """Tokens at temperature 1, one for each of the n×steps uniforms."""
        state, context = self.start(prompt, z)
        tokens = np.empty(uniforms.shape, dtype=np.intp)
        last = np.full(len(z), END)
        for position, uniform in enumerate(uniforms.T):
            state, logits = self.step(state, context, last)
            mass = np.exp(logits - logits.max(axis=1, keepdims=True)).cumsum(axis=1)
            last = (mass <= uniform[:, None] * mass[:, -1:]).sum(axis=1)
            tokens[:, position] = last
        return tokens

    def _linear(self, name: str, x: np.ndarray) -> np.ndarray:
        return x @ self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
