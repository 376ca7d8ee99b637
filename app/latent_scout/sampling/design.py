"""The inverse of V = λI + Σ x xᵀ, kept up to date one row at a time."""

import math

import numpy as np
from scipy.linalg.blas import dger

from latent_scout.sampling.history import History

_MOST_UPDATES_AT_ONCE = 16


class InverseDesign:
    """With fewer rows than dimensions it is I/λ − WᵀW, and no d×d matrix is built."""

    def __init__(self, rows: np.ndarray, ridge: float) -> None:
        self.count, dim = rows.shape
        self.ridge = ridge
        self._dense: np.ndarray | None = None
        self._thin = History(dim)  # W
        if self.count >= dim:
            self._dense = np.linalg.inv(ridge * np.eye(dim) + rows.T @ rows)
        elif self.count:  # Woodbury's identity
            root = np.linalg.cholesky(ridge * np.eye(self.count) + rows @ rows.T)
            self._thin.extend(np.linalg.solve(root, rows) / math.sqrt(ridge))
        # Building it again each time the rows double costs little, and sheds rounding error.
        self._rebuild_at = 2 * max(self.count, dim) + 64

    @property
    def nbytes(self) -> int:
        return self._thin.nbytes if self._dense is None else self._dense.nbytes

    def bonuses(self, candidates: np.ndarray) -> np.ndarray:
        """xᵀ V⁻¹ x for each row x."""
        if self._dense is not None:
            return np.vecdot(candidates @ self._dense, candidates)
        explained = candidates @ self._thin.u.T
        return np.vecdot(candidates, candidates) / self.ridge - np.vecdot(explained, explained)

    def extend(self, rows: np.ndarray) -> bool:
        """Add rows by Sherman–Morrison. False, with nothing done, where a new build is better."""
        if len(rows) > _MOST_UPDATES_AT_ONCE or self.count + len(rows) >= self._rebuild_at:
            return False
        for row in rows:
            if self._dense is not None:
                solved = self._dense @ row
                # In place. The matrix is symmetric, so its transpose gives BLAS the order it wants.
                dger(-1 / (1 + row @ solved), solved, solved, a=self._dense.T, overwrite_a=True)
            else:
                solved = row / self.ridge - (self._thin.u @ row) @ self._thin.u
                self._thin.append(solved / math.sqrt(1 + max(row @ solved, 0)))
        self.count += len(rows)
        if self._dense is None and self.count >= (dim := self._thin.dim):
            self._dense = np.eye(dim) / self.ridge - self._thin.u.T @ self._thin.u
            self._thin = History(dim)
        return True
