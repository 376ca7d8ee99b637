"""Adam for one array of parameters."""

import numpy as np


class Adam:
    def __init__(self, parameters: np.ndarray) -> None:
        self._mean = np.zeros_like(parameters)
        self._square = np.zeros_like(parameters)
        self._steps = 0

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        """The step for a learning rate of 1."""
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient * gradient - self._square)
        spread = np.sqrt(self._square / (1 - 0.999**self._steps)) + 1e-8
        return self._mean / (1 - 0.9**self._steps) / spread
