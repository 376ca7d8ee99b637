"""Trials to figures with 95% intervals.

The unit is the whole run, not the prompt: the prompts of one study share what it learned.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from latent_scout.coverage.comparison import compare
from latent_scout.coverage.curves import Curves, mean_curve
from latent_scout.coverage.student import estimate, margin, variance_of_mean
from latent_scout.lab.evaluation.arms import BASELINE
from latent_scout.lab.evaluation.trial import Trial

_LEVEL = 0.995  # the share of its final coverage at which a curve has levelled off


def summarise(
    trials: Mapping[str, list[Trial]], reference: Mapping[str, np.ndarray]
) -> dict[str, Any]:
    """`reference` has the long iid curve of each prompt that a trial used."""
    numbers = {prompt: number for number, prompt in enumerate(reference)}

    def run_of(curves: Mapping[str, np.ndarray], linked: bool) -> Curves:
        return Curves.by_prompt({numbers[p]: curve for p, curve in curves.items()}, linked)

    long = run_of(reference, linked=False)
    budget = len(trials[BASELINE][0].distinct)
    rising = replace(long, lengths=np.full(len(long), max(_rises_until(reference), budget)))
    methods = {}
    for name, own in trials.items():
        runs = Curves.pooled([run_of(trial.curves, linked=True) for trial in own])
        methods[name] = _method(own, trials[BASELINE], compare(runs, rising, budget)["by_k"])
    shown = ("k", "mean", "low", "high", "sessions", "common")
    return {
        "reference": [{field: point[field] for field in shown} for point in mean_curve(long)],
        "methods": methods,
    }


def _method(
    trials: list[Trial], baseline: list[Trial], compared: list[dict[str, Any]]
) -> dict[str, Any]:
    sessions = sum(len(trial.curves) for trial in trials)
    found, solved = np.array([[trial.distinct, trial.solved] for trial in trials]).swapaxes(0, 1)
    gains = found - [trial.distinct for trial in baseline]
    full = np.array([trial.fully_covered for trial in trials if trial.fully_covered is not None])

    def row(k: int, saving: dict[str, Any] | None) -> dict[str, Any]:
        return {
            "k": k,
            "coverage": _over_runs(found[:, k - 1], sessions),
            "gain_over_iid": _over_runs(gains[:, k - 1], sessions, least=-np.inf),
            "saving": saving,
            "solved": _over_runs(solved[:, k - 1], sessions, most=1),
            "fully_covered": _over_runs(full[:, k - 1], sessions, most=1) if len(full) else None,
        }

    decodes = sessions * found.shape[1]
    return {
        "by_k": [row(one["k"], one["saving"]) for one in compared],
        "invalid": _over_runs([trial.invalid for trial in trials], decodes, most=1),
        "radius": _over_runs([trial.radius for trial in trials], decodes),
        "notes": list(dict.fromkeys(note for trial in trials for note in trial.notes)),
    }


def _rises_until(reference: Mapping[str, np.ndarray]) -> int:
    """Where iid has levelled off, the decode at which it catches up is noise. Cutting that part
    turns the saving of a method that finds everything into a lower bound."""
    mean = np.mean(list(reference.values()), axis=0)
    return int(np.argmax(mean >= _LEVEL * mean[-1])) + 1


def _over_runs(
    values: Sequence[float] | np.ndarray, counted: int, least: float = 0, most: float = np.inf
) -> dict[str, Any]:
    """Each value is a run's mean. All the runs together are of `counted` prompts or decodes."""
    runs = np.asarray(values)
    variance = max(runs.var(ddof=1) / len(runs), variance_of_mean(0, counted))
    return estimate(runs.mean(), float(margin(variance, len(runs) - 1)), least, most)
