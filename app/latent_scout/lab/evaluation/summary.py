"""Trials to figures with 95% intervals.

The unit is the whole run, not the prompt: the prompts of one study share what it learned.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from latent_scout.coverage.contrast import Contrast, Means
from latent_scout.coverage.curves import Curves, shown_ks
from latent_scout.coverage.saving import saving
from latent_scout.coverage.student import estimate, margin, variance_of_mean
from latent_scout.lab.evaluation.arms import BASELINE
from latent_scout.lab.evaluation.trial import Trial

_LEVEL = 0.995  # the share of its final coverage at which a curve has levelled off


class _Reference:
    """The long iid curves. A prompt counts once for each repeat that had it, as in the trials."""

    def __init__(self, curves: Mapping[str, np.ndarray], repeats: list[Trial]) -> None:
        self._numbers = {prompt: number for number, prompt in enumerate(curves)}
        self._means = Means(self._run(curves, linked=False), np.array(list(curves.values())))
        uses = [sum(prompt in trial.curves for trial in repeats) for prompt in curves]
        self._mean = np.average(self._means.by_prompt, axis=0, weights=uses)

    def points(self) -> list[dict[str, Any]]:
        margins, counted = self._means.margins(), {"sessions": len(self._numbers), "common": True}
        return [
            {"k": k, **estimate(self._mean[k - 1], margins[k - 1], least=0), **counted}
            for k in shown_ks(len(self._mean))
        ]

    def savings(self, trials: list[Trial]) -> dict[int, Any]:
        """By k. The interval allows for the error of the reference, as well as of the runs."""
        found = np.mean([trial.distinct for trial in trials], axis=0)
        # Where iid has levelled off, the decode at which it catches up is noise. Cutting that
        # part turns the saving of a method that finds everything into a lower bound.
        last = max(int(np.argmax(self._mean >= _LEVEL * self._mean[-1])) + 1, len(found))
        ks, decodes, iid = shown_ks(len(found)), np.arange(1, last + 1), self._mean[:last]
        runs = Curves.pooled([self._run(trial.curves, linked=True) for trial in trials])
        margins = Contrast(Means(runs, runs.at(ks)), self._means, paired=True).margins[:, :last]
        return {
            k: saving(k, found[k - 1], decodes, found[k - 1] - iid, own)
            for k, own in zip(ks, margins, strict=True)
        }

    def _run(self, curves: Mapping[str, np.ndarray], linked: bool) -> Curves:
        return Curves.by_prompt({self._numbers[p]: curve for p, curve in curves.items()}, linked)


def summarise(
    trials: Mapping[str, list[Trial]], iid_curves: Mapping[str, np.ndarray]
) -> dict[str, Any]:
    """`iid_curves` has the long curve of each prompt that a trial used."""
    reference = _Reference(iid_curves, trials[BASELINE])
    return {
        "reference": reference.points(),
        "methods": {
            name: _method(own, trials[BASELINE], reference.savings(own))
            for name, own in trials.items()
        },
    }


def _method(trials: list[Trial], baseline: list[Trial], savings: dict[int, Any]) -> dict[str, Any]:
    sessions = sum(len(trial.curves) for trial in trials)
    found, solved = np.array([[trial.distinct, trial.solved] for trial in trials]).swapaxes(0, 1)
    gains = found - [trial.distinct for trial in baseline]
    full = np.array([trial.fully_covered for trial in trials if trial.fully_covered is not None])

    def row(k: int) -> dict[str, Any]:
        return {
            "k": k,
            "coverage": _over_runs(found[:, k - 1], sessions),
            "gain_over_iid": _over_runs(gains[:, k - 1], sessions, least=-np.inf),
            "saving": savings[k],
            "solved": _over_runs(solved[:, k - 1], sessions, most=1),
            "fully_covered": _over_runs(full[:, k - 1], sessions, most=1) if len(full) else None,
        }

    decodes = sessions * found.shape[1]
    return {
        "by_k": [row(k) for k in savings],
        "invalid": _over_runs([trial.invalid for trial in trials], decodes, most=1),
        "radius": _over_runs([trial.radius for trial in trials], decodes),
        "notes": list(dict.fromkeys(note for trial in trials for note in trial.notes)),
    }


def _over_runs(
    values: Sequence[float] | np.ndarray, counted: int, least: float = 0, most: float = np.inf
) -> dict[str, Any]:
    """Each value is a run's mean. All the runs together are of `counted` prompts or decodes."""
    runs = np.asarray(values)
    variance = max(runs.var(ddof=1) / len(runs), variance_of_mean(0, counted))
    return estimate(runs.mean(), float(margin(variance, len(runs) - 1)), least, most)
