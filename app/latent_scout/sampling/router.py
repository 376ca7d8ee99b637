"""A prompt's Gaussian, N(mu, L Lᵀ), and the map between whitened u and latent z = mu + L u."""

from functools import cached_property

import numpy as np


class Router:
    """`factor` is L, or only its diagonal where it has nothing else.

    A singular covariance has zero columns in L. Those coordinates of u are always zero, and
    samplers never see them: they work in `rank` dimensions, and `pad` puts the zeros back.
    """

    def __init__(self, mu: np.ndarray, factor: np.ndarray) -> None:
        self.mu, self.factor = mu, factor
        self.dim, self.is_diagonal = len(mu), factor.ndim == 1
        self.rank = int(np.count_nonzero(factor if self.is_diagonal else self._live))

    @property
    def nbytes(self) -> int:
        return self.mu.nbytes + 2 * self.factor.nbytes  # the inverse may be kept too

    def to_z(self, u: np.ndarray) -> np.ndarray:
        """n × rank → n × dim."""
        u = self.pad(u)
        z = u * self.factor if self.is_diagonal else u @ self.factor.T
        z += self.mu
        return z

    def to_u(self, z: np.ndarray) -> np.ndarray:
        """n × dim → n × rank. What lies outside a singular router's range is dropped."""
        if not self.is_diagonal:
            return (z - self.mu) @ self._inverse.T
        if self.rank == self.dim:
            return (z - self.mu) / self.factor
        return (z - self.mu)[:, self._live] / self.factor[self._live]

    def pull_back(self, directions: np.ndarray) -> np.ndarray:
        """Lᵀ P for a dim × k matrix P, so that z P = mu P + u (Lᵀ P). It is rank × k."""
        full = self.factor[:, None] * directions if self.is_diagonal else self.factor.T @ directions
        return full if self.rank == self.dim else full[self._live]

    def pad(self, u: np.ndarray) -> np.ndarray:
        """n × rank → n × dim."""
        if self.rank == self.dim:
            return u
        padded = np.zeros((len(u), self.dim))
        padded[:, self._live] = u
        return padded

    def unpad(self, u: np.ndarray) -> np.ndarray:
        """n × dim → n × rank."""
        return u if self.rank == self.dim else u[:, self._live]

    @cached_property
    def _live(self) -> np.ndarray:
        return self.factor != 0 if self.is_diagonal else np.abs(self.factor).max(axis=0) > 0

    @cached_property
    def _inverse(self) -> np.ndarray:
        if self.rank == self.dim:
            return np.linalg.inv(self.factor)
        return np.linalg.pinv(self.factor[:, self._live])
