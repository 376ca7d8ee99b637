"""The comparison's figures. A run is a list of problems, each a list of solutions in order."""

from collections import Counter
from typing import Any

import numpy as np
from problems import HINTS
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


def in_turn(pool: Run, measure: str) -> np.ndarray:
    """The same where approaches are named in turn, which a random subset would upset."""
    size = len(pool[0])
    runs = [[row[first:] + row[:first] for row in pool] for first in range(0, size, len(HINTS))]
    return np.transpose([found(runs, measure, k + 1).mean(0) for k in range(size)])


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
    widths = [max(map(len, column)) + 3 for column in zip(headings, *rows.values(), strict=True)]
    return "\n".join(
        f"{name:36}{''.join(map(str.ljust, cells, widths))}".rstrip() for name, cells in lines
    )


def render(samplers: dict[str, list[Run]], pools: dict[float, Run], named: Run | None) -> str:
    """Savings are measured against the samples at each temperature, and of named approaches."""
    tables = []
    for measure, title in MEASURES.items():
        headings = [f"k={k}" for k in KS]
        rows = {
            name: [_mean_cell(found(runs, measure, k)) for k in KS]
            for name, runs in samplers.items()
        }
        if measure != "solved":
            rivals = {f"Saving at k={BUDGET}": [expected(pool, measure) for pool in pools.values()]}
            if named:
                rivals["Over named approach"] = [in_turn(named, measure)]
            headings += rivals
            for name, runs in samplers.items():
                counts = found(runs, measure, BUDGET)
                rows[name] += [_saving_cell(counts, curves) for curves in rivals.values()]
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
    rows = {
        name: [f"{c[k - 1]:.2f}" if k <= len(c) else "" for k in ks] for name, c in curves.items()
    }
    return _columns("Strategies at each temperature", [f"k={k}" for k in ks], rows)
