"""The comparison's figures. A run is a list of problems, each a list of solutions in order."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import stats

BUDGET, KS = 16, (4, 8, 16)
MEASURES = {
    "strategy": "Distinct correct strategies",
    "program": "Distinct correct programs",
    "solved": "pass@k",
}

Run = list[list[dict[str, Any]]]


def _labels(solutions: list[dict[str, Any]], measure: str) -> list[Any]:
    correct = [solution for solution in solutions if solution["strategy"] is not None]
    return [measure == "solved" or solution[measure] for solution in correct]


def found(runs: list[Run], measure: str, k: int) -> np.ndarray:
    """Runs × problems: the distinct labels among the first k solutions."""
    return np.array([[len(set(_labels(row[:k], measure))) for row in run] for run in runs])


def expected(pool: Run, measure: str) -> np.ndarray:
    """Problems × k: the mean distinct labels among k + 1 of the solutions, over all subsets."""
    size = len(pool[0])
    left, curves = size - np.arange(size), np.zeros((len(pool), size))
    for curve, row in zip(curves, pool, strict=True):
        for count in Counter(_labels(row, measure)).values():
            curve += 1 - np.cumprod(np.maximum(left - count, 0) / left)
    return curves


def split(pool: Run) -> list[Run]:
    """Independent samples, as runs of BUDGET decodes."""
    firsts = range(0, len(pool[0]) - BUDGET + 1, BUDGET)
    return [[row[first : first + BUDGET] for row in pool] for first in firsts]


def saving(counts: np.ndarray, curves: list[np.ndarray], k: int) -> float:
    """The fewest decodes in which any curve reaches the counts, over k. Infinite if none does."""
    means = [np.append(0, curve.mean(0)) for curve in curves]
    needs = [np.interp(counts.mean(), mean, range(len(mean)), right=np.inf) for mean in means]
    return min(needs) / k


def _saving_cell(counts: np.ndarray, curves: list[np.ndarray]) -> str:
    """With a 95% interval, from resampling the runs and the problems."""
    rng, resampled = np.random.default_rng(0), []
    for _ in range(1000):
        runs, problems = (rng.integers(size, size=size) for size in counts.shape)
        resampled.append(saving(counts[runs][:, problems], [c[problems] for c in curves], BUDGET))
    low, high = np.quantile(resampled, [0.025, 0.975], method="nearest")
    reach = max(curve.shape[1] for curve in curves) / BUDGET
    values = (saving(counts, curves, BUDGET), low, high)
    return "{}× ({} to {})".format(*(f"{v:.1f}" if v <= reach else f">{reach:g}" for v in values))


def _mean_cell(counts: np.ndarray) -> str:
    """With a 95% interval over the runs."""
    means = counts.mean(1)
    if len(means) == 1:
        return f"{means[0]:.2f}"
    return f"{means.mean():.2f} ± {stats.t.ppf(0.975, len(means) - 1) * stats.sem(means):.2f}"


def _columns(title: str, headings: list[str], rows: dict[str, list[str]]) -> str:
    lines = [(title, headings), *rows.items()]
    return "\n".join(
        f"{name:42}{''.join(f'{c:15}' for c in cells)}".rstrip() for name, cells in lines
    )


def render(samplers: dict[str, list[Run]], pools: dict[float, Run]) -> str:
    """`pools` are the samples at each temperature, against which savings are measured."""
    tables = []
    for measure, title in MEASURES.items():
        curves = [expected(pool, measure) for pool in pools.values()]
        headings = [f"k={k}" for k in KS]
        rows = {
            name: [_mean_cell(found(runs, measure, k)) for k in KS]
            for name, runs in samplers.items()
        }
        if measure != "solved":
            headings.append(f"Saving at k={BUDGET}")
            for name, runs in samplers.items():
                rows[name].append(_saving_cell(found(runs, measure, BUDGET), curves))
        tables.append(_columns(title, headings, rows))
    costs = {name: _cost_cells(runs) for name, runs in samplers.items()}
    tables.append(_columns("Cost", ["Runs", "Correct", "Tokens a decode"], costs))
    return "\n\n".join([*tables, _temperature_table(pools)])


def _cost_cells(runs: list[Run]) -> list[str]:
    solutions = [solution for run in runs for row in run for solution in row]
    correct = len(_labels(solutions, "solved")) / len(solutions)
    return [str(len(runs)), f"{correct:.0%}", f"{np.mean([s['tokens'] for s in solutions]):.1f}"]


def _temperature_table(pools: dict[float, Run]) -> str:
    ks = [BUDGET << power for power in range(5)]
    curves = {f"temperature {t}": expected(pool, "strategy").mean(0) for t, pool in pools.items()}
    rows = {name: [f"{c[k - 1]:.2f}" for k in ks if k <= len(c)] for name, c in curves.items()}
    return _columns("Strategies at each temperature", [f"k={k}" for k in ks], rows)
