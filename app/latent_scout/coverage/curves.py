"""Mean coverage across prompts. A prompt's curve has its distinct count after 1, 2, … labels."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

Curve = Sequence[int] | np.ndarray

_EVERY_K_UP_TO = 128
_STEPS_A_DOUBLING = 16


def common_k(curves: Collection[Curve]) -> int:
    """The most labels that nine prompts in ten have. Past it, a mean is of the survivors alone."""
    lengths = sorted(len(curve) for curve in curves if len(curve))
    return lengths[len(lengths) // 10] if lengths else 0


def shown_ks(last: int, *also: int) -> list[int]:
    """Every small k, then about one in twenty, so that a long curve stays a short list."""
    ks, k, step = {last, *also}, 1, 1
    while k < last:
        ks.add(k)
        if k >= _EVERY_K_UP_TO and k.bit_count() == 1:
            step = k // _STEPS_A_DOUBLING
        k += step
    return sorted(k for k in ks if 0 < k <= last)


def margin(variance_of_mean: Any, degrees_of_freedom: Any) -> np.ndarray:
    """Half the width of Student's 95% interval; NaN without a degree of freedom."""
    return stdtrit(degrees_of_freedom, 0.975) * np.sqrt(np.maximum(variance_of_mean, 0))


def known(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


def mean_curve(curves: Collection[Curve]) -> list[dict[str, Any]]:
    """For each k: the mean over the prompts with at least k labels, and its 95% interval.

    `low` and `high` are None for a single prompt. `common` is False past `common_k`.
    """
    last, common = max(map(len, curves), default=0), common_k(curves)
    counts, sums, squares = np.zeros((3, last))
    for curve in curves:
        values = np.asarray(curve, dtype=float)
        counts[: len(values)] += 1
        sums[: len(values)] += values
        squares[: len(values)] += values**2
    means = sums / counts
    margins = margin((squares / counts - means**2) / np.maximum(counts - 1, 1), counts - 1)
    return [
        {
            "k": k,
            "mean": float(means[k - 1]),
            "low": known(np.maximum(means[k - 1] - margins[k - 1], 0)),
            "high": known(means[k - 1] + margins[k - 1]),
            "sessions": int(counts[k - 1]),
            "common": k <= common,
        }
        for k in shown_ks(last, common)
    ]
