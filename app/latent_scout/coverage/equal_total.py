"""Two sides at the same total of decodes, where prompts got unequal budgets.

Every prompt counts, with all that it found. The side that spent more is cut back by capping its
prompts' budgets, as if it had been run with a smaller one.
"""

from typing import Any, NamedTuple

import numpy as np

from latent_scout.coverage.contrast import Contrast, Means
from latent_scout.coverage.curves import Curves, shown_ks
from latent_scout.coverage.saving import saving


class _Capped(NamedTuple):
    """What a side finds and spends, with a column for each cap."""

    curves: Curves
    found: np.ndarray
    spent: np.ndarray
    decodes: np.ndarray  # the mean of `spent`

    @classmethod
    def of(cls, curves: Curves) -> "_Capped":
        caps = shown_ks(int(curves.lengths.max()))
        spent = np.minimum(caps, curves.lengths[:, None])
        return cls(curves, curves.at(caps), spent, curves.weights @ spent)

    def slope(self, total: float) -> float:
        """The labels that a decode brings, just short of that total."""
        coverage = np.append(0, self.curves.weights @ self.found)
        before, after = np.interp([0.75 * total, total], np.append(0, self.decodes), coverage)
        return (after - before) / (0.25 * total)

    def net(self, slope: float) -> np.ndarray:
        """The total is a matter of chance too, so each prompt pays for what it took of it."""
        return self.found - slope * (self.spent - self.decodes)

    def at(self, total: float, net: np.ndarray) -> Means:
        mix = [np.interp(total, self.decodes, one) for one in np.eye(len(self.decodes))]
        return Means(self.curves, (net @ mix)[:, None])


def is_unequal(side: Curves) -> bool:
    """A straggler among many prompts is no unequal budget."""
    return np.abs(side.lengths - np.median(side.lengths)).sum() > 0.005 * side.lengths.sum()


def at_equal_total(study: Curves, baseline: Curves, paired: bool) -> dict[str, Any]:
    own, other = _Capped.of(study), _Capped.of(baseline)
    total = round(float(min(own.decodes[-1], other.decodes[-1])), 9)
    slope = max(other, own, key=lambda side: side.decodes[-1]).slope(total)
    own_means, other_net = own.at(total, own.net(slope)), other.net(slope)
    level = Contrast(own_means, other.at(total, other_net), paired)
    whole = Contrast(own_means, Means(baseline, other_net), paired)
    coverage = float(own_means.mean[0])
    return {
        "decodes": total,
        "sessions": {
            "study": len(study.distinct_prompts),
            "baseline": len(baseline.distinct_prompts),
        },
        "coverage": {"study": coverage, "baseline": float(level.baseline.mean[0])},
        **level.test(),
        "saving": saving(total, coverage, other.decodes, whole.gaps[0], whole.margins[0]),
    }
