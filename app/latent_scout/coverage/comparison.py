"""How a study's coverage compares with a baseline's, and how many decodes that saves."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeVar

import numpy as np

from latent_scout.coverage.contrast import Contrast
from latent_scout.coverage.curves import Curve, common_k, known, mean_curve, shown_ks

Prompt = TypeVar("Prompt", bound=Hashable)
_ROUNDING = 1e-9


def compare(
    study: Mapping[Prompt, Curve], baseline: Mapping[Prompt, Curve], k: int | None = None
) -> dict[str, Any]:
    """Compare two groups of curves, keyed by prompt. `k` sets the budget of `test` and `saving`.

    Every figure comes from one fixed set of prompts, so none is a mean of survivors.
    """
    groups = [{p: c for p, c in group.items() if len(c)} for group in (study, baseline)]
    shared = [prompt for prompt in groups[0] if prompt in groups[1]]
    # Pairing leaves the other prompts out, which is a bad trade where few are shared.
    smaller, larger = sorted(map(len, groups))
    paired = len(shared) >= max(min(2, larger), smaller / 2) > 0
    prompts = [shared, shared] if paired else [list(group) for group in groups]
    budgets = [
        common_k([group[p] for p in own]) for group, own in zip(groups, prompts, strict=True)
    ]
    if k is not None:
        budgets[0] = k
    prompts = [
        [p for p in own if len(group[p]) >= budget]
        for group, own, budget in zip(groups, prompts, budgets, strict=True)
    ]
    if paired:
        long_enough = set(prompts[1])
        prompts = [[p for p in prompts[0] if p in long_enough]] * 2
    own, other = (
        np.array([group[p][:budget] for p in kept], dtype=float)
        for group, kept, budget in zip(groups, prompts, budgets, strict=True)
    )
    result: dict[str, Any] = {
        "paired": paired,
        "sessions": {"study": len(own), "baseline": len(other)},
        "left_out": {"study": len(groups[0]) - len(own), "baseline": len(groups[1]) - len(other)},
        "curves": {"study": mean_curve(own), "baseline": mean_curve(other)},
    }
    if not len(own) or not len(other):
        return result | {"test": None, "saving": None, "by_k": []}
    return result | _figures(Contrast(own, other, paired), k)


def _figures(contrast: Contrast, chosen_k: int | None) -> dict[str, Any]:
    budgets = contrast.study.shape[1], contrast.baseline.shape[1]
    ks = shown_ks(budgets[0], min(budgets))
    means = contrast.study.mean(axis=0)
    rows = [
        {
            "k": k,
            "coverage": float(means[k - 1]),
            "difference": _difference(gaps[k - 1], margins[k - 1]) if k <= budgets[1] else None,
            "saving": _saving(k, means[k - 1], gaps, margins),
        }
        for k, gaps, margins in zip(ks, *contrast.gaps(ks), strict=True)
    ]
    tested = rows[ks.index(min(budgets))]
    test = {
        "name": "sign-flip" if contrast.paired else "Welch",
        "k": tested["k"],
        "difference": tested["difference"],
        "p_value": contrast.p_value(min(budgets)),
    }
    saving = rows[-1]["saving"] if chosen_k else _headline(rows)
    return {"test": test, "saving": saving, "by_k": rows}


def _difference(gap: float, margin: float) -> dict[str, float | None]:
    return {"mean": float(gap), "low": known(gap - margin), "high": known(gap + margin)}


def _saving(k: int, coverage: float, gaps: np.ndarray, margins: np.ndarray) -> dict | None:
    """The interval holds the baseline budgets whose coverage cannot be told from the study's."""
    if coverage == 0:
        return None
    needed = _first_zero(coverage, gaps)
    low = high = None
    if np.isfinite(margins).all():
        low = (_first_zero(coverage, gaps - margins) or len(gaps)) / k
        high = _first_zero(coverage, gaps + margins)
    return {
        "k": k,
        "coverage": float(coverage),
        "baseline_decodes": needed or float(len(gaps)),
        "value": (needed or len(gaps)) / k,
        "lower_bound": needed is None,
        "low": low,
        "high": high and high / k,
    }


def _first_zero(start: float, gaps: np.ndarray) -> float | None:
    """Where a line through `start` at 0 and `gaps` at 1, 2, … first reaches zero."""
    line = np.concatenate([[start], gaps])
    reached = np.flatnonzero(line <= _ROUNDING)
    if not len(reached):
        return None
    after = int(reached[0])
    return after - 1 + min(float(line[after - 1] / (line[after - 1] - line[after])), 1.0)


def _headline(rows: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The saving at the last k that gained coverage and that the baseline matched.

    The first lower bound takes its place where that says more.
    """
    before = [0.0] + [row["coverage"] for row in rows]
    gains = [row["saving"] for row, was in zip(rows, before, strict=False) if row["coverage"] > was]
    measured = [saving for saving in gains if not saving["lower_bound"]]
    bounds = [saving for saving in gains if saving["lower_bound"]]
    return max(measured[-1:] + bounds[:1], key=lambda saving: saving["value"], default=None)
