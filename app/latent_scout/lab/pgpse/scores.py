"""Scores and paired statistics of comparisons, as plain data for JSON and tables."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from latent_scout.coverage.intervals import holm, mean_interval, sign_flip_p
from latent_scout.lab.pgpse.environments.bound import support_bound
from latent_scout.lab.pgpse.methods import FAMILIES
from latent_scout.lab.pgpse.protocol import Comparison
from latent_scout.lab.pgpse.training import Trained, final_window

Record = dict[str, Any]


def score_comparison(comparison: Comparison, against: str) -> Record:
    env, setup = comparison.env, comparison.setup
    values = {name: _by_seed(trained) for name, trained in comparison.trained.items()}
    methods: dict[str, Record] = {
        name: {
            "rates": comparison.rates[name]._asdict(),
            **{metric: _estimate(by_seed) for metric, by_seed in values[name].items()},
            "cost": _cost(comparison, name, against),
            "curves": {
                "objective": trained.objective.mean(axis=0).round(5).tolist(),
                "support": trained.support.mean(axis=0).round(3).tolist(),
            },
        }
        for name, trained in comparison.trained.items()
    }
    for metric, reference in values[against].items():
        differences = {name: values[name][metric] - reference for name in values if name != against}
        for name, gain in _gains(differences).items():
            gain["relative"] = gain["mean"] / reference.mean() if reference.any() else None
            methods[name][metric]["gain"] = gain
    return {
        "environment": env.name,
        "states": env.size,
        "horizon": env.horizon,
        "support_bound": support_bound(env, setup.policies),
        **asdict(setup),
        "seeds": list(comparison.seeds),
        "against": against,
        "methods": methods,
    }


def score_suite(comparisons: Sequence[Comparison], against: str) -> Record:
    """Each seed's gain averaged over the environments: absolute objective, relative support."""

    def finals(name: str, metric: str) -> np.ndarray:
        return np.array([_by_seed(each.trained[name])[metric] for each in comparisons])

    names = [name for name in comparisons[0].trained if name != against]
    objective, support = finals(against, "objective"), finals(against, "support")
    return {
        "environments": [each.env.name for each in comparisons],
        "batch": comparisons[0].setup.batch,
        "against": against,
        "objective_gain": _gains(
            {name: (finals(name, "objective") - objective).mean(axis=0) for name in names}
        ),
        "relative_support_gain": _gains(
            {name: (finals(name, "support") / support - 1).mean(axis=0) for name in names}
        ),
    }


def _by_seed(trained: Trained) -> dict[str, np.ndarray]:
    return {
        "objective": final_window(trained.objective),
        "objective_auc": trained.objective.mean(axis=1),  # over a training of length 1
        "support": final_window(trained.support),
        "overlap": trained.overlap,
        "unique_fraction": trained.unique_fraction,
    }


def _estimate(by_seed: np.ndarray) -> Record:
    mean = float(by_seed.mean())
    return {"mean": mean, "interval": mean_interval(by_seed), "by_seed": by_seed.tolist()}


def _gains(differences: dict[str, np.ndarray]) -> dict[str, Record]:
    gains = {
        name: _estimate(paired) | {"wins": int(np.sum(paired > 0)), "p": sign_flip_p(paired)}
        for name, paired in differences.items()
    }
    for family in FAMILIES.values():
        tested = [gain for name, gain in gains.items() if name in family]
        for gain, adjusted in zip(tested, holm([gain["p"] for gain in tested]), strict=True):
            gain["p_holm"] = adjusted
    return gains


def _cost(comparison: Comparison, name: str, against: str) -> Record:
    setup, seconds = comparison.setup, comparison.trained[name].cpu_seconds
    updates = setup.updates * len(comparison.seeds)
    steps = updates * setup.batch * setup.policies * comparison.env.horizon
    return {
        "cpu_ms_per_update": 1000 * seconds / updates,
        "steps_per_cpu_second": steps / seconds,
        "relative": seconds / comparison.trained[against].cpu_seconds - 1,
    }
