"""Student's intervals for a mean, in the forms that replies give them."""

from typing import Any

import numpy as np
from scipy.special import stdtrit

# A rare event often shows in no prompt at all, and a spread of zero would then claim certainty.
# So a sum of squares is taken to be at least that of three prompts that differ by one label.
_LEAST_SQUARES = 3.0


def variance_of_mean(squares: Any, count: Any) -> np.ndarray:
    """From the sum of squared deviations of `count` counts; NaN for fewer than two."""
    pairs = np.multiply(count, np.subtract(count, 1.0))
    return np.maximum(squares, _LEAST_SQUARES) / np.where(pairs > 0, pairs, np.nan)


def margin(variance: Any, freedom: Any, tail: float = 0.05) -> np.ndarray:
    """Half the width of the interval of a mean with that variance; NaN with no freedom."""
    return -stdtrit(freedom, tail / 2) * np.sqrt(np.maximum(variance, 0))


def known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def estimate(
    mean: float, half_width: float, least: float = -np.inf, most: float = np.inf
) -> dict[str, Any]:
    """A margin of NaN gives no interval."""
    low, high = np.clip([mean - half_width, mean + half_width], least, most)
    return {"mean": float(mean), "low": known(low), "high": known(high)}
