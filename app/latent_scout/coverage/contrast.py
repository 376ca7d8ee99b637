"""The difference between two groups' mean coverage, at any two budgets."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr

from latent_scout.coverage.curves import margin
from latent_scout.coverage.intervals import sign_flip_p


@dataclass(frozen=True)
class Contrast:
    """`study` and `baseline` are prompts × k. When paired, row i of both is the same prompt."""

    study: np.ndarray
    baseline: np.ndarray
    paired: bool

    def gaps(self, ks: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """The study at each of `ks` less the baseline at every budget, and 95% margins."""
        own = self.study[:, np.array(ks) - 1]
        gaps = own.mean(axis=0)[:, None] - self.baseline.mean(axis=0)
        return gaps, margin(*self._variance(own))

    def p_value(self, k: int) -> float | None:
        """Two-sided, for no difference at k: by sign flips when paired, or else Welch's t."""
        own, other = self.study[:, k - 1], self.baseline[:, k - 1]
        if min(len(own), len(other)) < 2:
            return None
        if self.paired:
            return sign_flip_p(own - other)
        variance, freedom = (part[0, k - 1] for part in self._variance(own[:, None]))
        gap = abs(own.mean() - other.mean())
        if variance == 0:  # t is undefined
            return None if gap else 1.0
        return float(2 * stdtr(freedom, -gap / np.sqrt(variance)))

    def _variance(self, own: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Of each gap, with its degrees of freedom."""
        n, m = len(own), len(self.baseline)
        shape = own.shape[1], self.baseline.shape[1]
        if min(n, m) < 2:
            return np.full(shape, np.nan), np.ones(shape)
        first, second = own.var(axis=0, ddof=1)[:, None] / n, self.baseline.var(axis=0, ddof=1) / m
        variance = first + second
        if self.paired:
            covariance = (own - own.mean(axis=0)).T @ self.baseline / (n * (n - 1))
            variance = variance - 2 * covariance
            # What is left of equal columns is rounding, which the square root would magnify.
            return variance * (variance > 1e-10 * (first + second)), np.full(shape, n - 1)
        spread = first**2 / (n - 1) + second**2 / (m - 1)
        return variance, np.divide(variance**2, spread, out=np.ones(shape), where=spread > 0)
