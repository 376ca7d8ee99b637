"""Routers as people have them: mu with one of L, cov, std or logvar."""

from dataclasses import dataclass

import numpy as np

from latent_scout.errors import InvalidInput
from latent_scout.sampling.covariance import factor_covariance
from latent_scout.sampling.router import Router

FORMS = ("L", "cov", "std", "logvar")
LARGEST = 1e15  # so that latents, and their squares, fit in float32
_RANGES = {
    "mu": (-LARGEST, LARGEST),
    "L": (-LARGEST, LARGEST),
    "cov": (-(LARGEST**2), LARGEST**2),
    "std": (0, LARGEST),
    "logvar": (-np.inf, 69),
}


@dataclass(frozen=True)
class RouterForm:
    """B routers as they were given. One router is the case B = 1."""

    mu: np.ndarray  # B × d
    form: str
    spread: np.ndarray  # B × d, or B × d × d

    @classmethod
    def of(cls, mu: np.ndarray, form: str, spread: np.ndarray, count: int = 1) -> "RouterForm":
        """Check shapes and ranges. For one router, the batch axis is optional."""
        axes = 2 if form in ("L", "cov") else 1
        batch_mu, batch_spread = (
            _with_batch_axis(mu, 1, count),
            _with_batch_axis(spread, axes, count),
        )
        if batch_mu.ndim != 2 or len(batch_mu) != count or not batch_mu.size:
            expected = "(d,)" if count == 1 else f"({count}, d), one row for each prompt"
            raise InvalidInput(f"must have shape {expected}, with d ≥ 1; got {mu.shape}", "mu")
        shape = (batch_mu.shape[1],) * axes
        if batch_spread.shape != (count, *shape):
            hint = ". Send a diagonal as std" if axes == 2 and spread.shape == mu.shape else ""
            raise InvalidInput(
                f"must have shape {shape if count == 1 else (count, *shape)} to match mu of shape "
                f"{mu.shape}; got {spread.shape}{hint}",
                form,
            )
        for name, values in (("mu", mu), (form, spread)):
            low, high = _RANGES[name]
            if not (values.min() >= low and values.max() <= high):
                raise InvalidInput(f"must hold numbers from {low:g} to {high:g}", name)
        return cls(batch_mu, form, batch_spread)

    @property
    def dim(self) -> int:
        return self.mu.shape[1]

    @property
    def is_dense(self) -> bool:
        return self.spread.ndim == 3

    @property
    def work(self) -> float:
        """About how many multiply-adds it takes to build them all."""
        return len(self.mu) * (self.dim**3 if self.is_dense else self.dim)

    def build(self, row: int) -> tuple[Router, list[str]]:
        """One of the routers, and notes on anything that was repaired."""
        spread = self.spread[row]
        notes: list[str] = []
        if self.form == "cov":
            factor, notes = factor_covariance(spread)
        elif self.form == "L":
            factor = _checked_factor(spread)
        else:
            factor = np.exp(spread / 2) if self.form == "logvar" else spread
        # Copies, so that one cached session does not keep a whole batch alive.
        router = Router(self.mu[row].copy(), factor.copy())
        if router.rank == 0:
            raise InvalidInput("gives no variance at all, so every latent would be mu", self.form)
        if router.rank < router.dim:
            notes.append(
                f"The router has rank {router.rank} of {router.dim}: latents stay in its range, "
                "and the other coordinates of u are zero."
            )
        return router, notes

    def agrees(self, built: Router, existing: Router) -> bool:
        """Whether one of its routers is an existing one, but for rounding."""
        if same_router(built, existing):
            return True
        if self.form != "cov" or built.is_diagonal or existing.is_diagonal:
            return False
        # Rounding can move a covariance's factor far more than it moves the covariance.
        ours, theirs = built.factor @ built.factor.T, existing.factor @ existing.factor.T
        spreads = [
            Router(r.mu, np.sqrt(c.diagonal())) for r, c in ((built, ours), (existing, theirs))
        ]
        scale = spreads[0].factor
        return same_router(*spreads) and bool(
            (np.abs(ours - theirs) <= 1e-5 * np.outer(scale, scale)).all()
        )


def same_router(a: Router, b: Router) -> bool:
    """Equal but for float32 rounding, whichever form each came in."""
    if a.factor.shape != b.factor.shape:
        return False
    if (a.mu == b.mu).all() and (a.factor == b.factor).all():
        return True
    scale = np.abs(a.factor).reshape(a.dim, -1).max(axis=1)
    moved = np.abs(a.factor - b.factor).reshape(a.dim, -1).max(axis=1)
    shifted = np.abs(a.mu - b.mu)
    return bool((moved <= 1e-5 * scale).all() and (shifted <= 1e-6 * (scale + np.abs(a.mu))).all())


def _with_batch_axis(array: np.ndarray, axes: int, count: int) -> np.ndarray:
    return array[None] if count == 1 and array.ndim == axes else array


def _checked_factor(factor: np.ndarray) -> np.ndarray:
    below, above = np.tril(factor, -1).any(), np.triu(factor, 1).any()
    if above and not below:
        raise InvalidInput(
            "is upper-triangular, like SciPy's default Cholesky factor, so L Lᵀ is probably not "
            "your covariance. Send its transpose, or send cov",
            "L",
        )
    if above:
        sizes = np.abs(factor).max(axis=1, keepdims=True)
        invertible = sizes.all() and np.linalg.cond(factor / sizes, 1) < 1e14
    else:
        invertible = factor.diagonal().all()
    if not invertible:
        raise InvalidInput("is not invertible. Send a singular router as cov or std", "L")
    return factor if below else factor.diagonal()
