"""Trials to figures with 95% intervals.

The unit is the repeat, not the prompt: the prompts of one study share what it learned.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from latent_scout.coverage.comparison import compare
from latent_scout.coverage.curves import mean_curve
from latent_scout.lab.evaluation.arms import BASELINE
from latent_scout.lab.evaluation.trial import Trial

_LEVEL = 0.995  # the share of its final coverage at which a curve has levelled off


def summarise(trials: Mapping[str, list[Trial]], reference: list[np.ndarray]) -> dict[str, Any]:
    """`reference` has each repeat's long iid curve, over that repeat's prompts."""
    return {
        "reference": mean_curve(reference),
        "methods": {
            name: _method(own, trials[BASELINE], reference) for name, own in trials.items()
        },
    }


def _method(
    trials: list[Trial], baseline: list[Trial], reference: list[np.ndarray]
) -> dict[str, Any]:
    curves = {repeat: trial.distinct for repeat, trial in enumerate(trials)}
    budget = len(trials[0].distinct)
    matched = compare(curves, {repeat: t.distinct for repeat, t in enumerate(baseline)}, budget)
    gains = {row["k"]: row["difference"] for row in matched["by_k"]}
    long = compare(curves, dict(enumerate(_while_rising(reference, budget))), budget)
    savings = {row["k"]: row["saving"] for row in long["by_k"]}
    full = [trial.fully_covered for trial in trials if trial.fully_covered is not None]
    return {
        "by_k": [
            {
                "k": k,
                "coverage": _mean([curve[k - 1] for curve in curves.values()]),
                "gain_over_iid": gain,
                "saving": savings[k],
                "fully_covered": _mean([shares[k - 1] for shares in full], 1) if full else None,
            }
            for k, gain in gains.items()
        ],
        "invalid": _mean([trial.invalid for trial in trials], 1),
        "radius": _mean([trial.radius for trial in trials]),
        "notes": list(dict.fromkeys(note for trial in trials for note in trial.notes)),
    }


def _while_rising(reference: list[np.ndarray], at_least: int) -> np.ndarray:
    """Where iid has levelled off, the decode at which it catches up is noise. Cutting that part
    turns the saving of a method that finds everything into a lower bound."""
    mean = np.mean(reference, axis=0)
    length = int(np.argmax(mean >= _LEVEL * mean[-1])) + 1
    return np.array(reference)[:, : max(length, at_least)]


def _mean(values: Sequence[float], at_most: float = np.inf) -> dict[str, float]:
    point = mean_curve([np.array([value]) for value in values])[0]
    return {"mean": point["mean"], "low": point["low"], "high": min(point["high"], at_most)}
