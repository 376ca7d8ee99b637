"""The simulation of benchmarks/comparison_levels.py, on runs that cost nothing to make."""

import numpy as np
import pytest

from comparison_levels import outcomes, shares, with_variants
from latent_scout.coverage.curves import Curves

SKEW = np.random.default_rng(0).uniform(0.4, 0.9, (40, 1))  # prompts differ


def run(rng, length, flattening=0.0, linked=False):
    chances = np.exp(-np.arange(8) * (SKEW - flattening))
    edges = chances.cumsum(axis=1) / chances.sum(axis=1, keepdims=True) * 0.95  # the rest: invalid
    draws = (rng.random((len(SKEW), length, 1)) > edges[:, None]).sum(axis=2)
    found = np.maximum.accumulate(draws[:, :, None] == np.arange(8), axis=1).sum(axis=2)
    return Curves.by_prompt(dict(enumerate(found)), linked)


@pytest.fixture(scope="module")
def runs():
    rng = np.random.default_rng(1)
    lucky_or_not = [run(rng, 16, rng.normal(0.3, 0.07), linked=True) for _ in range(150)]
    return with_variants({"guided": lucky_or_not, "iid": [run(rng, 64) for _ in range(150)]})


def simulated(runs, own, n, other, m):
    return shares(outcomes(runs[own], n, runs[other], m, 120, np.random.default_rng(2)))


@pytest.mark.parametrize(
    "case",
    [
        ("iid", 1, "iid", 1),
        ("guided", 2, "guided", 2),
        ("guided", 5, "iid", 1),
        ("iid, stopping early", 1, "iid", 1),
    ],
)
def test_what_is_given_holds_its_level(runs, case):
    found = simulated(runs, *case)
    assert found.pop("Given") == 1
    significant = [found.pop(name) for name in ("p < 0.05", "Clear verdict")]
    assert min(found.values()) >= 0.9
    if case[0] == case[2]:
        assert max(significant) <= 0.08
    elif case[0] == "guided":
        assert min(significant) > 0.95


def test_the_prompts_of_one_lucky_run_would_not_have_held_it(runs):
    trusting = "guided, trusting its prompts"
    assert simulated(runs, trusting, 1, trusting, 1)["p < 0.05"] > 0.15
