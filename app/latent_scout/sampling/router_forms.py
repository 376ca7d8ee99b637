"""Routers as people have them: mu with one of L, cov, std or logvar."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from latent_scout.errors import InvalidInput
from latent_scout.sampling.covariance import factor_covariance
from latent_scout.sampling.router import Router
from latent_scout.sampling.router_equality import same_but_for_rounding

FORMS = ("L", "cov", "std", "logvar")
LARGEST = 1e15  # so that latents, and their squares, fit in float32
_RANGES = {
    "mu": (-LARGEST, LARGEST),
    "L": (-LARGEST, LARGEST),
    "cov": (-(LARGEST**2), LARGEST**2),
    "std": (0, LARGEST),
    "logvar": (-np.inf, 69),
}
_FLATTEN = "A latent shaped k × h must be flat: send reshape(-1) of each, and reshape z back"


@dataclass(frozen=True)
class RouterForm:
    """The routers of B prompts as they were given. One row stands for all of them."""

    mu: np.ndarray  # B or 1 × d
    form: str
    spread: np.ndarray  # B or 1 × d, or × d × d

    @classmethod
    def of(cls, mu: np.ndarray, form: str, spread: np.ndarray, count: int = 1) -> "RouterForm":
        """Check shapes and ranges. The batch axis is optional, and so is a diagonal's length."""
        batch_mu = mu[None] if mu.ndim == 1 else mu
        if batch_mu.ndim != 2 or len(batch_mu) not in (1, count) or not batch_mu.size:
            rows = "" if count == 1 else f" or ({count}, d), one row for each prompt"
            hint = f". {_FLATTEN}" if mu.ndim > 1 and mu.size else ""
            raise InvalidInput(
                f"must have shape (d,){rows}, with d ≥ 1; got {mu.shape}{hint}", "mu"
            )
        shape = (batch_mu.shape[1],) * (2 if form in ("L", "cov") else 1)
        batch_spread = np.full(shape, spread) if spread.ndim == 0 and len(shape) == 1 else spread
        batch_spread = batch_spread[None] if batch_spread.shape == shape else batch_spread
        if batch_spread.shape not in ((1, *shape), (count, *shape)):
            is_diagonal = len(shape) == 2 and spread.shape in (mu.shape, ())
            raise InvalidInput(
                f"must have shape {shape}{'' if count == 1 else f' or {(count, *shape)}'} to match "
                f"mu of shape {mu.shape}; got {spread.shape}"
                + (". Send a diagonal as std" if is_diagonal else ""),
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
    def values(self) -> int:
        """How many numbers one router has."""
        return self.dim + self.spread[0].size

    @property
    def work(self) -> float:
        """About how many multiply-adds it takes to build them all."""
        return len(self.spread) * (self.dim**3 if self.is_dense else self.dim)

    def are_equal(self, row: int, other: int) -> bool:
        return all(len(a) == 1 or (a[row] == a[other]).all() for a in (self.mu, self.spread))

    def build(self, row: int) -> tuple[Router, list[str]]:
        """One of the routers, and notes on anything that was repaired."""
        factor, notes = self._shared_factor or self._factor(row)
        router = Router(self.mu[row % len(self.mu)], factor)
        if router.rank == 0:
            raise InvalidInput("gives no variance at all, so every latent would be mu", self.form)
        if router.rank < router.dim:
            notes = [
                *notes,
                f"The router has rank {router.rank} of {router.dim}: latents stay in its range, "
                "and the other coordinates of u are zero.",
            ]
        return router, notes

    def agrees(self, built: Router, existing: Router) -> bool:
        """Whether one of its routers is an existing one, but for rounding."""
        return same_but_for_rounding(built, existing, by_covariance=self.form == "cov")

    @cached_property
    def _shared_factor(self) -> tuple[np.ndarray, list[str]] | None:
        return self._factor(0) if len(self.spread) == 1 else None

    def _factor(self, row: int) -> tuple[np.ndarray, list[str]]:
        spread = self.spread[row]
        if self.form == "cov":
            return factor_covariance(spread)
        if self.form == "L":
            return _checked_factor(spread), []
        return np.exp(spread / 2) if self.form == "logvar" else spread, []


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
