"""Factor a covariance, repairing what rounding did to it and refusing what it could not have."""

import numpy as np

from latent_scout.errors import InvalidInput

_BF16_STEP = 2.0**-7  # the coarsest rounding that routers come with
_FLOAT32_NOISE = 1e-6


def factor_covariance(cov: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """L with L Lᵀ = cov, and notes on any repair. A singular cov gives zero columns."""
    variances = cov.diagonal()
    largest = variances.max()
    if largest <= 0 and not cov.any():
        return np.zeros(len(cov)), []
    if largest <= 0 or variances.min() < -_FLOAT32_NOISE * largest:
        raise InvalidInput(
            "is not positive semidefinite: check the variances on its diagonal", "cov"
        )
    if np.count_nonzero(cov) == np.count_nonzero(variances > 0):
        return np.sqrt(variances), []

    # In correlations, each entry is judged against its own scale.
    scale = np.sqrt(np.where(variances > 0, variances, 1e-3 * largest))
    with np.errstate(over="ignore"):
        given = (cov / scale / scale[:, None]).clip(-1e6, 1e6)
    if (asymmetry := np.abs(given - given.T).max()) > 2 * _BF16_STEP:
        raise InvalidInput(
            f"is not symmetric: mirrored entries differ by {asymmetry:.2g} of their scale. "
            "If it is a factor of the covariance, send it as L",
            "cov",
        )
    correlation = (given + given.T) / 2
    root = _cholesky(correlation)
    if root is None:
        root = _semidefinite_root(correlation)
        change = np.abs(root @ root.T - given).max()
    else:
        change = asymmetry / 2
    note = f"cov was repaired for rounding: no entry moved by more than {change:.2g} of its scale."
    return scale[:, None] * root * (variances > 0)[:, None], [note] if change > 1e-12 else []


def _cholesky(correlation: np.ndarray) -> np.ndarray | None:
    """None for a matrix that is singular, or within rounding of it."""
    try:
        root = np.linalg.cholesky(correlation)
    except np.linalg.LinAlgError:
        return None
    return root if root.diagonal().min() ** 2 > _FLOAT32_NOISE else None


def _semidefinite_root(correlation: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(correlation)
    # Rounding each entry by a relative step moves eigenvalues by about step × the longest row.
    longest_row = np.linalg.norm(correlation.clip(-1, 1), axis=1).max()
    if values[0] < -_BF16_STEP * longest_row:
        raise InvalidInput(
            f"is not positive semidefinite: its correlations have the eigenvalue {values[0]:.2g}, "
            "which is more than rounding explains",
            "cov",
        )
    noise = max(-values[0], 0.2 * _FLOAT32_NOISE * longest_row)
    return (vectors * np.sqrt(np.where(values > noise, values, 0)))[:, ::-1]
