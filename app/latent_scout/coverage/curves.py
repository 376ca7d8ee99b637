"""Coverage curves. A session's curve has its number of distinct labels after 1, 2, … labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from latent_scout.coverage.student import estimate, margin, variance_of_mean

_EVERY_K_UP_TO = 128
_STEPS_A_DOUBLING = 16


@dataclass(frozen=True)
class Curves:
    """The curves of one or more runs of a method. No curve is empty."""

    values: np.ndarray  # every curve, end to end
    # One entry for each curve:
    starts: np.ndarray
    lengths: np.ndarray
    prompts: np.ndarray  # integers, equal for the same prompt
    runs: np.ndarray  # integers, equal within a run
    # The prompts of a run share their luck, as when a method learns, so they cannot show its error.
    linked: bool

    @classmethod
    def of_run(
        cls, values: np.ndarray, lengths: np.ndarray, prompts: np.ndarray, linked: bool
    ) -> Self:
        starts = lengths.cumsum() - lengths
        return cls(values, starts, lengths, prompts, np.zeros_like(lengths), linked)

    @classmethod
    def by_prompt(cls, curves: Mapping[int, Any], linked: bool = False) -> Self:
        lengths = np.array([len(curve) for curve in curves.values()], int)
        values = np.concatenate([[], *curves.values()])
        return cls.of_run(values, lengths, np.array(list(curves), int), linked)

    @classmethod
    def pooled(cls, runs: Sequence["Curves"], numbers: Sequence[int] | None = None) -> Self:
        """Runs that are given the same number count as one."""
        offsets = np.cumsum([0, *(len(run.values) for run in runs[:-1])])
        return cls(
            np.concatenate([run.values for run in runs]),
            np.concatenate([run.starts + at for run, at in zip(runs, offsets, strict=True)]),
            np.concatenate([run.lengths for run in runs]),
            np.concatenate([run.prompts for run in runs]),
            np.repeat(numbers or range(len(runs)), [len(run) for run in runs]),
            any(run.linked for run in runs),
        )

    def __len__(self) -> int:
        return len(self.lengths)

    def where(self, kept: np.ndarray) -> Self:
        if kept.all():
            return self
        columns = ("starts", "lengths", "prompts", "runs")
        return replace(self, **{name: getattr(self, name)[kept] for name in columns})

    def on(self, prompts: np.ndarray) -> Self:
        """The curves of those prompts, which are distinct."""
        own, places, _ = self.by_prompts
        return self.where(np.isin(own, prompts, assume_unique=True)[places])

    def at(self, ks: Sequence[int]) -> np.ndarray:
        """Curves × ks. A curve that has ended keeps its last value."""
        return self.values[self.starts[:, None] + np.minimum(ks, self.lengths[:, None]) - 1]

    @cached_property
    def by_prompts(self) -> Any:
        """The distinct prompts in order, each curve's place among them, and their counts."""
        return np.unique(self.prompts, return_inverse=True, return_counts=True)

    @property
    def distinct_prompts(self) -> np.ndarray:
        return self.by_prompts[0]

    @property
    def weights(self) -> np.ndarray:
        """Each curve's share in a mean that counts every prompt once."""
        prompts, places, counts = self.by_prompts
        return 1 / (len(prompts) * counts[places])


def common_k(lengths: np.ndarray) -> int:
    """The most labels that nine curves in ten have. Past it, a mean is of the survivors alone."""
    return int(np.sort(lengths)[len(lengths) // 10]) if len(lengths) else 0


def shown_ks(last: int, *also: int) -> list[int]:
    """Every small k, then about one in twenty, so that a long curve stays a short list."""
    ks, k, step = {last, *also}, 1, 1
    while k < last:
        ks.add(k)
        if k >= _EVERY_K_UP_TO and k.bit_count() == 1:
            step = k // _STEPS_A_DOUBLING
        k += step
    return sorted(k for k in ks if 0 < k <= last)


def mean_curve(run: Curves) -> list[dict[str, Any]]:
    """For each k: the mean over one run's curves that get that far, and its 95% interval.

    `common` is False past `common_k`. `solved` is over all curves: one that ended early, solved,
    is still solved.
    """
    common, points = common_k(run.lengths), []
    for k in shown_ks(int(run.lengths.max(initial=0)), common):
        column = run.at([k])[:, 0]
        found = column[run.lengths >= k]
        variance = variance_of_mean(found.var() * len(found), len(found))
        half_width = np.nan if run.linked else float(margin(variance, len(found) - 1))
        solved = int(np.count_nonzero(column)) / len(run)
        counted = {"sessions": len(found), "common": k <= common, "solved": solved}
        points.append({"k": k, **estimate(found.mean(), half_width, least=0), **counted})
    return points
