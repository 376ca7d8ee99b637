"""The saving: the decodes that a baseline needs for a study's coverage, over the study's own."""

from collections.abc import Sequence
from typing import Any

import numpy as np

_ROUNDING = 1e-9
_BEYOND_LUCK = 2  # with no interval, a smaller factor may be one lucky run against another


def saving(
    k: float, coverage: float, decodes: np.ndarray, gaps: np.ndarray, margins: np.ndarray
) -> dict[str, Any] | None:
    """`gaps` are `coverage` less the baseline's after each of `decodes`.

    The interval holds the budgets at which the gap cannot be told from zero.
    """
    if coverage <= _ROUNDING:
        return None
    last = float(decodes[-1])
    needed = _first_zero(coverage, decodes, gaps)
    low = high = None
    if np.isfinite(margins).all():
        low = (_first_zero(coverage, decodes, gaps - margins) or last) / k
        high = _first_zero(coverage, decodes, gaps + margins)
    return {
        "k": k,
        "coverage": float(coverage),
        "baseline_decodes": needed or last,
        "value": (needed or last) / k,
        "lower_bound": needed is None,
        "low": low,
        "high": high and high / k,
    }


def headline(rows: Sequence[dict[str, Any]]) -> dict[str, Any] | None:
    """The saving at the last k that the baseline matched, or the first lower bound if larger.

    Decodes after the study's last gain are not held against it, as it may have found all there
    is, unless the baseline has found more by then.
    """
    savings, before = [], 0.0
    for row in rows:
        is_behind = row["difference"] and row["difference"]["mean"] < -_ROUNDING
        if row["saving"] and (row["coverage"] > before + _ROUNDING or is_behind):
            savings.append(row["saving"])
        before = row["coverage"]
    measured = [one for one in savings if not one["lower_bound"]]
    bounds = [one for one in savings if one["lower_bound"]]
    return max(measured[-1:] + bounds[:1], key=lambda one: one["value"], default=None)


def verdict(of_saving: dict[str, Any] | None, difference: dict[str, Any]) -> str:
    """Whether the saving is clearly on one side of 1.

    The difference in coverage can settle it too: a baseline that levels off leaves the saving's
    interval open, however far ahead it was.
    """
    if of_saving is None:
        return "loss" if difference["mean"] < 0 else "unclear"
    value, low, high = (of_saving[name] for name in ("value", "low", "high"))
    if low is None:
        is_saving, is_loss = value >= _BEYOND_LUCK, value <= 1 / _BEYOND_LUCK
    else:
        is_saving = value > 1 and (low > 1 or difference["low"] > 0)
        is_loss = value < 1 and ((high or 1) < 1 or difference["high"] < 0)
    if is_loss and not of_saving["lower_bound"]:
        return "loss"
    return "saving" if is_saving else "unclear"


def _first_zero(start: float, decodes: np.ndarray, gaps: np.ndarray) -> float | None:
    """Where a line through `start` at 0 and `gaps` at `decodes` first reaches zero."""
    xs, line = np.append(0, decodes), np.append(start, gaps)
    reached = np.flatnonzero(line <= _ROUNDING)
    if not len(reached):
        return None
    after = reached[0]
    return float(np.interp(0, line[[after, after - 1]], xs[[after, after - 1]]))
