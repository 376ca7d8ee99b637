"""How far a mean of coverage, or the gap between two, can be trusted.

Chance enters twice. Prompts differ, and their spread shows by how much. And where a run's prompts
are linked, the whole run is lucky or not, which only the spread between runs shows. Each source
gets Student's margin at its own degrees of freedom, and the margins add in squares (Banerjee's
rule). That errs on the wide side, and holds its level even with two runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from latent_scout.coverage.curves import Curves
from latent_scout.coverage.intervals import sign_flip_p
from latent_scout.coverage.student import estimate, margin, variance_of_mean

_SMALLEST_P = 1e-12


class Error(NamedTuple):
    """One source of chance in a mean."""

    variance: np.ndarray
    freedom: Any


class Means:
    """A table with a row for each of `curves`, averaged for each prompt and overall."""

    def __init__(self, curves: Curves, table: np.ndarray) -> None:
        self.curves, self._table = curves, table
        self.by_prompt = _group_means(curves.by_prompts[1], table)
        self.mean = self.by_prompt.mean(axis=0)

    def margins(self) -> np.ndarray:
        errors = [self.prompt_error()]
        if self.curves.linked:
            errors.append(self.run_error(np.zeros((len(self.by_prompt), 1))))
        return _margin(errors).ravel()

    def prompt_error(self) -> Error:
        n = len(self.by_prompt)
        return Error(variance_of_mean(n * self.by_prompt.var(axis=0), n)[:, None], n - 1)

    def run_error(self, other: np.ndarray) -> Error:
        """Of each column less each of `other`, which has a row for each prompt."""
        runs = np.unique(self.curves.runs, return_inverse=True)[1]
        weights = np.bincount(runs, self.curves.weights)
        # Each run against the other side on its own prompts, which need not be the next run's.
        matched = _group_means(runs, other, rows=self.curves.by_prompts[1])
        squares = _squares_of_gaps(_group_means(runs, self._table), matched)
        return Error(squares * (weights @ weights) / (len(weights) - 1 or np.nan), len(weights) - 1)


@dataclass(frozen=True)
class Contrast:
    """Each column of `study` less each of `baseline`. When paired, they have the same prompts."""

    study: Means
    baseline: Means
    paired: bool
    biased: bool = False  # the prompts were picked by their results, so no interval would hold

    @cached_property
    def gaps(self) -> np.ndarray:
        return self.study.mean[:, None] - self.baseline.mean

    @cached_property
    def margins(self) -> np.ndarray:
        """Half the width of each gap's 95% interval, or NaN."""
        return np.full_like(self.gaps, np.nan) if self.biased else _margin(self._errors)

    @property
    def test_name(self) -> str:
        if self.study.curves.linked or self.baseline.curves.linked:
            return "runs"
        return "sign-flip" if self.paired else "Welch"

    def difference(self, own: int = 0, other: int = 0) -> dict[str, Any]:
        return estimate(self.gaps[own, other], self.margins[own, other])

    def test(self, own: int = 0, other: int = 0) -> dict[str, Any]:
        return {"difference": self.difference(own, other), "p_value": self._p_value(own, other)}

    def _p_value(self, own: int, other: int) -> float | None:
        """Two-sided. But for sign flips, it is the tail whose interval just reaches zero."""
        if np.isnan(self.margins[own, other]):
            return None
        if self.test_name == "sign-flip":
            return sign_flip_p(self.study.by_prompt[:, own] - self.baseline.by_prompt[:, other])
        errors = [
            Error(*(np.broadcast_to(part, self.gaps.shape)[own, other] for part in error))
            for error in self._errors
        ]
        low, high = _SMALLEST_P, 1.0
        for _ in range(32):
            tail = (low * high) ** 0.5
            excludes_zero = _margin(errors, tail) < abs(self.gaps[own, other])
            low, high = (low, tail) if excludes_zero else (tail, high)
        return float(f"{high:.7g}")

    @cached_property
    def _errors(self) -> list[Error]:
        errors = [self._prompt_error()]
        if self.study.curves.linked:
            errors.append(self.study.run_error(self._opposite(self.study, self.baseline)))
        if self.baseline.curves.linked:
            variance, freedom = self.baseline.run_error(self._opposite(self.baseline, self.study))
            errors.append(Error(variance.T, freedom))
        return errors

    def _opposite(self, own: Means, other: Means) -> np.ndarray:
        return other.by_prompt if self.paired else np.zeros((len(own.by_prompt), 1))

    def _prompt_error(self) -> Error:
        if self.paired:
            n = len(self.study.by_prompt)
            squares = _squares_of_gaps(self.study.by_prompt, self.baseline.by_prompt)
            return Error(variance_of_mean(squares, n), n - 1)
        (first, n), (second, m) = self.study.prompt_error(), self.baseline.prompt_error()
        variance = first + second.T
        return Error(variance, variance**2 / (first**2 / n + second.T**2 / m))  # Welch's


def _margin(errors: Sequence[Error], tail: float = 0.05) -> np.ndarray:
    return np.sqrt(sum(margin(*error, tail) ** 2 for error in errors))


def _group_means(groups: np.ndarray, table: np.ndarray, rows: Any = None) -> np.ndarray:
    """Member i is in groups[i], and its values are in row i of the table, or else in rows[i]."""
    rows = np.arange(len(groups)) if rows is None else rows
    shares = 1 / np.bincount(groups)[groups]
    return csr_array((shares, (groups, rows)), shape=(groups.max() + 1, len(table))) @ table


def _squares_of_gaps(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The sum of squared deviations of each column of x less each column of y."""
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    return np.einsum("ij,ij->j", x, x)[:, None] + np.einsum("ij,ij->j", y, y) - 2 * x.T @ y
