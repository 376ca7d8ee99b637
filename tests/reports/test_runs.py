"""Comparisons of several runs, from a real server."""

import numpy as np
import pytest

from latent_scout.api.schemas.report_replies import Comparison

PROMPTS = [f"p{i}" for i in range(12)]
ROUTERS = {"mu": np.zeros((12, 2)), "std": np.ones((12, 2))}


@pytest.fixture
def server(sqlite_server):
    return sqlite_server


@pytest.fixture
def run(scout, study):
    def run(name, method="guided", seed=None, kinds=6):
        handle, rng = scout.study(f"{study}-{name}"), np.random.default_rng(list(name.encode()))
        draw = handle.next(PROMPTS, **ROUTERS, n=6, method=method, seed=seed)
        handle.label(draw, rng.integers(kinds, size=(12, 6)))
        return handle.name

    return run


@pytest.fixture
def compare(http):
    def compare(study, baseline):
        reply = http.get("/v1/compare", params={"study": study, "baseline": baseline})
        assert Comparison.model_validate(reply.json()).model_dump() == reply.json()
        return reply.json()

    return compare


def test_one_learning_run_gives_the_saving_and_says_how_to_get_its_interval(scout, run, compare):
    guided, iid = run("guided"), run("iid", "iid", kinds=2)
    result = compare(guided, iid)
    assert result["saving"]["value"] > 1 and result["saving"]["low"] is None
    assert result["test"]["p_value"] is None
    assert guided in result["no_interval"] and "other seeds" in result["notes"][0]
    assert compare(iid, guided)["test"]["p_value"] is None
    lows = [scout.study(name).report()["curve"][-1]["low"] for name in (guided, iid)]
    assert [low is None for low in lows] == [True, False]


def test_five_runs_against_one_find_the_difference(run, compare):
    names = [run(f"run{i}") for i in range(5)]
    result = compare(names, run("iid", "iid", kinds=2))
    assert result["runs"] == {"study": 5, "baseline": 1} and result["studies"]["study"] == names
    assert result["test"]["p_value"] < 0.01 and result["verdict"] == "saving"
    assert (result["solved"]["study"], result["no_interval"]) == (1, None)


def test_a_run_counts_once_however_it_is_repeated(run, compare):
    first, twin, other = run("first", seed=1), run("twin", seed=1), run("other", seed=2)
    iid = run("iid", "iid", seed=1)
    assert compare([first, first], iid) == compare(first, iid)
    twins = compare([first, twin], iid)
    assert twins["test"]["p_value"] is None and "share a seed" in twins["notes"][1]
    assert compare([first, other, twin], iid)["runs"]["study"] == 2
    assert "mix guided, iid" in compare([other, iid], first)["notes"][1]


def test_a_study_and_one_warmed_from_it_are_one_run(http, study, run, compare):
    first = run("first")
    opening = {"study": f"{study}-second", "warm_from": first, "mu": [0, 0], "std": [1, 1]}
    http.post("/v1/sessions", json=opening).raise_for_status()
    assert compare([first, run("second")], run("iid", "iid"))["runs"]["study"] == 1


@pytest.mark.parametrize("method", ["imported", "not_installed", "qmc"])
def test_a_method_that_is_not_known_may_have_learned(http, study, run, compare, method):
    part = {"router": {"mu": [0, 0], "L": [1, 1]}, "u": [[0, 1]]}
    part["samples"] = [{"status": "labelled", "label": "a", "method": method}]
    parts = [{"session": prompt, "prompt": prompt, **part} for prompt in PROMPTS]
    http.post(f"/v1/studies/{study}/import", json={"parts": parts}).raise_for_status()
    assert (compare(study, run("iid", "iid"))["test"]["p_value"] is None) == (method != "qmc")


def test_a_collapse_is_the_headline(run, compare):
    result = compare(run("collapsed", kinds=1), run("healthy"))
    assert result["verdict"] == "loss"
    assert result["summary"].startswith("A loss:") and "0.17×" in result["summary"]


def test_sessions_that_repeat_each_others_draws_are_not_independent(scout, study):
    for labels in ("ab", "aa", "ab"):
        session = scout.session(study=study, mu=[0], std=[1], method="iid", seed=7)
        session.label(session.next(2), list(labels))
    assert scout.study(study).report()["curve"][-1]["low"] is None
