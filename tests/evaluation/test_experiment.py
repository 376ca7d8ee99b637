from collections import Counter
from itertools import permutations
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

import latent_scout
from latent_scout.lab.evaluation.arms import EXTRA_ARMS, chosen_arms
from latent_scout.lab.evaluation.experiment import count_decodes, evaluate
from latent_scout.lab.evaluation.reference import rarefied
from latent_scout.lab.evaluation.subject import Subject
from latent_scout.lab.evaluation.summary import summarise
from latent_scout.lab.evaluation.tables import rows_of, verdicts
from latent_scout.lab.evaluation.trial import Plan, Trial
from latent_scout.sampling.methods import METHODS

# The first coordinate of u decides the label, so every chance is known. The lowest band is invalid.
CHANCES = np.array([0.2, 0.5, 0.2, 0.08, 0.02])
EDGES = stats.norm.ppf(CHANCES.cumsum()[:-1])
PLAN = Plan(prompts=24, budget=8, batch=3, together=12, repeats=4, reference=400)


def banded(**changes):
    def router(prompt):  # diagonal and dense ones, side by side
        return [1.0, -1.0], ([2.0, 1.0] if prompt % 2 else [[2.0, 0.0], [0.5, 1.0]])

    def decode(prompt, z, rng):
        return [band or None for band in EDGES.searchsorted((z[:, 0] - 1) / 2)]

    parts = {"dim": 2, "prompts": range(40), "router": router, "decode": decode}
    return Subject("banded", SimpleNamespace(**parts | {"strategies": [1, 2, 3, 4]} | changes))


def iid_coverage(k):
    return (1 - (1 - CHANCES[1:]) ** k).sum()


@pytest.fixture(scope="module")
def run():
    with latent_scout.local() as scout:
        study = scout.study("evaluation-experiment")
        yield lambda subject, names, plan=PLAN, advance=lambda stage, n: None: evaluate(
            study, subject, chosen_arms(names, METHODS), plan, advance
        )


@pytest.fixture(scope="module")
def result(run):
    return run(banded(), ["all"])


def last(result, method):
    return result["methods"][method]["by_k"][-1]


def test_rarefaction_is_the_mean_over_every_order():
    decodes = ["a", "a", "a", "b", None, "c"]
    curves = [
        [len(set(order[:k]) - {None}) for k in range(1, 7)] for order in permutations(decodes)
    ]
    assert rarefied([3, 1, 1], 6) == pytest.approx(np.mean(curves, axis=0))


def test_the_reference_pays_for_invalid_decodes(result):
    for point in result["reference"]:
        assert point["mean"] == pytest.approx(iid_coverage(point["k"]), abs=0.06)


def test_iid_has_the_figures_of_the_router(result):
    iid = result["methods"]["iid"]
    assert last(result, "iid")["saving"]["value"] == pytest.approx(1, abs=0.25)
    assert iid["invalid"]["mean"] == pytest.approx(CHANCES[0], abs=0.05)
    assert iid["radius"]["mean"] == pytest.approx(stats.chi.mean(2), abs=0.08)


def test_the_saving_is_where_iid_catches_up(result):
    row = last(result, "iid_x1.5")
    assert iid_coverage(PLAN.budget * row["saving"]["value"]) == pytest.approx(
        row["coverage"]["mean"], abs=0.06
    )
    assert row["saving"]["low"] < row["saving"]["value"] < row["saving"]["high"]


def test_a_method_that_wins_is_said_to(result):
    row = last(result, "guided")
    assert "guided" in verdicts(result)["Better"]
    assert row["fully_covered"]["mean"] > last(result, "iid")["fully_covered"]["mean"]


def test_a_method_that_loses_is_said_to(run):
    def only_the_centre(prompt, z, rng):
        u = (z - [1, -1]) / [2, 1]
        return [int(4 * x) if x * x + y * y < 2 else None for x, y in u]

    diagonal = banded(decode=only_the_centre, prompts=range(1, 49, 2))
    result = run(diagonal, ["elliptical"])
    assert verdicts(result)["Worse"] == ["elliptical"]
    assert rows_of(result)[1]["Saving"] == "none found"


def test_seeds_are_matched_and_the_radius_is_the_true_routers(result):
    assert set(result["methods"]) == {*METHODS, *(arm.name for arm in EXTRA_ARMS)}
    radius = {name: method["radius"]["mean"] for name, method in result["methods"].items()}
    assert radius["iid_x1.5"] == pytest.approx(1.5 * radius["iid"])


def test_every_trial_starts_cold_and_every_decode_is_counted(run, result):
    decodes = Counter()
    again = run(banded(), ["guided", "replay"], advance=lambda stage, n: decodes.update({stage: n}))
    for name, method in again["methods"].items():
        assert method == result["methods"][name]
    assert decodes == count_decodes(banded(), chosen_arms(["guided", "replay"], METHODS), PLAN)


def test_replay_reuses_other_prompts_latents_and_is_iid_without_any(run, result):
    assert "replay" in verdicts(result)["Better"]
    alone = run(banded(), ["replay"], Plan(prompts=4, together=4, repeats=2, reference=32))
    assert alone["methods"]["replay"] == alone["methods"]["iid"]


def test_parameters_reach_the_method(run, result):
    spelt_out = "kernel_reweighted:sigma=auto, beta=5."
    assert run(banded(), [spelt_out])["methods"][spelt_out] == result["methods"]["kernel_auto"]


def test_one_prompt_gives_savings_without_intervals_and_still_a_verdict(run):
    one = run(banded(prompts=[1]), ["qmc"], Plan(repeats=2, reference=64))
    assert rows_of(one)[1]["Saving"].endswith("×")
    assert verdicts(one)["No clear difference"] == ["qmc"]


def test_a_method_that_finds_everything_gets_a_lower_bound():
    everything = Trial({"p": np.array([1, 2])}, None, invalid=0, radius=1, notes=())
    reference = {"p": rarefied([500, 500], 1000)}  # 99.5% of two labels by the 8th decode
    summary = summarise({"iid": [everything] * 2}, reference)
    assert rows_of(summary)[0]["Saving"] == "> 4×"


def test_a_saving_past_the_reference_is_a_lower_bound(run):
    plan = Plan(prompts=40, budget=8, together=4, repeats=2, reference=9)
    rows = rows_of(run(banded(strategies=None), ["replay"], plan))
    assert rows[1]["Saving"] == "> 1.1×"
    assert "All found" not in rows[1]
