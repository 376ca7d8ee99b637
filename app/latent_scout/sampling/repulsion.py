"""How crowded a point is: D(u) = Σ exp(−|u − uᵢ|² / 2σ²) over a history."""

import math

import numpy as np

from latent_scout.sampling.history import History

_MOST_PAIRS_AT_ONCE = 2**18
_NONE = np.empty(0)
_PILOT_COUNT = 31
_AUTO_EXPONENT = 3.0  # β·D of the median candidate under sigma "auto"


class Repulsion:
    """A view of a history as it is now."""

    def __init__(self, history: History) -> None:
        self._u = history.u
        known = history.memo.get("half squares", _NONE)
        new = self._u[len(known) :]
        self._halves = np.concatenate((known, 0.5 * np.vecdot(new, new)))  # |uᵢ|² / 2
        history.memo["half squares"] = self._halves
        self.length, self.dim = self._u.shape

    def at_point(self, u: np.ndarray, sigma: float) -> float:
        exponents = self._u @ u
        exponents -= self._halves
        exponents -= 0.5 * (u @ u)
        exponents *= sigma**-2
        return float(np.add.reduce(np.exp(exponents, out=exponents)))

    def at(self, points: np.ndarray, sigma: float, first: int | None = None) -> np.ndarray:
        """D at each point; with `first`, over that many samples only, which bounds D below."""
        stop = self.length if first is None else first
        step = max(1, _MOST_PAIRS_AT_ONCE // len(points))
        total = np.zeros(len(points))
        for start in range(0, stop, step):
            exponents = self._exponents(points, slice(start, min(start + step, stop)))
            exponents *= sigma**-2
            total += np.add.reduce(np.exp(exponents, out=exponents), axis=1)
        return total

    def auto_sigma(self, rng: np.random.Generator, beta: float) -> float:
        """The σ at which the median router draw has β·D ≈ 3."""
        length, dim = self._u.shape
        if not length:
            return math.sqrt(dim)  # there is nothing to repel yet, so any σ gives the same draw
        # D stays below the history's length however large σ is.
        target = min(_AUTO_EXPONENT / max(beta, 1e-9), 0.75 * length)
        exponents = self._exponents(rng.standard_normal((_PILOT_COUNT, dim)), slice(None))
        # log D is convex in 1/σ², so Newton's method climbs to each pilot's root from zero.
        precision = np.zeros(_PILOT_COUNT)
        for _ in range(20):
            kernel = np.exp(exponents * precision[:, None])
            density = kernel.sum(axis=1)
            excess = np.log(density / target)
            precision -= excess * density / np.minimum(np.vecdot(kernel, exponents), -1e-300)
            if excess.max() < 0.05:
                break
        return float(np.sort(precision)[_PILOT_COUNT // 2] ** -0.5)

    def _exponents(self, points: np.ndarray, rows: slice) -> np.ndarray:
        """−|u − uᵢ|² / 2, points × rows."""
        exponents = points @ self._u[rows].T
        exponents -= self._halves[rows]
        exponents -= 0.5 * np.vecdot(points, points)[:, None]
        return exponents


def mean_kernel(sigma: float, dim: int) -> float:
    """The expected kernel value between two independent router draws."""
    return (1 + 2 / sigma**2) ** (-dim / 2)
