"""A study's table of sessions and its trend, from a real server on each store."""

import numpy as np
import pytest

from latent_scout.api.schemas.table_replies import SessionTable, Trend
from latent_scout.reports.prompts import excerpt

PREAMBLE = "You are a careful assistant. Think step by step, then answer.\n" * 8


@pytest.fixture
def step(scout, study):
    """step({prompt: its labels}), where "-" is invalid and "?" stays pending."""

    def step(labels, round=None, **options):
        for prompt, own in labels.items():
            router = {"mu": [0, 0], "std": [1, 1], "round": round}
            draw = scout.study(study).next([prompt], n=len(own), method="iid", **router, **options)
            done = [None if one == "-" else one for one in own.rstrip("?")]
            scout.session(prompt, study=study, mu=[0, 0], std=[1, 1]).label(
                draw.ids[0][: len(done)], done
            )

    return step


@pytest.fixture
def get(http, study):
    def get(route, **query):
        reply = http.get(f"/v1/studies/{study}/{route}", params=query).raise_for_status().json()
        model = Trend if route == "trend" else SessionTable
        assert model.model_validate(reply).model_dump() == reply
        return reply

    return get


@pytest.fixture
def column(get):
    return lambda name="prompt", **query: [
        row[name] for row in get("sessions", **query)["sessions"]
    ]


def test_sessions_are_sorted_and_paged_and_show_what_they_lack(step, get, column):
    step({"p": "ab-?", "q": "axyz", "r": "???", "s": "abc--"}, strategies=["a", "b", "c"])
    assert column() == list("pqrs") and column(descending=True) == list("srqp")
    assert column(sort="coverage") == list("rqps")
    assert column(sort="invalid_rate") == list("qpsr")
    assert column(sort="invalid_rate", descending=True) == list("spqr")
    assert column(sort="pending", descending=True) == list("rpqs")
    assert column("missing") == [["c"], ["b", "c"], ["a", "b", "c"], []]
    page = get("sessions", sort="coverage", offset=2, limit=1)
    [row] = page["sessions"]
    assert (page["total"], row["prompt"], row["distinct"], row["invalid_rate"]) == (
        4,
        "p",
        2,
        1 / 3,
    )
    assert column(offset=9) == []


def test_a_table_is_of_one_round_with_the_pending_of_all(scout, study, step, column):
    step({"p": "a??", "q": "ab"}, round=0)
    step({"p": "abc?"}, round=1)
    assert (column("round"), column("pending")) == ([1, 0], [3, 0])
    assert (column("distinct", round=0), column("pending", round=0)) == ([1, 2], [2, 0])
    assert column(round=1) == ["p"]
    report = scout.study(study).report
    assert [report(round)["pending"] for round in (None, 0, 1)] == [3, 2, 1]


def test_search_takes_words_as_plain_text(scout, study, step, column):
    prompts = ["Sort the LIST\nof names", "100% of a_list", "Größe der Liste", "it's a \\ (list)"]
    step(dict.fromkeys(prompts, "a"))
    for search, found in {
        "names  sort": [0],
        "list": [0, 1, 2, 3],
        "%": [1],
        "a_l": [1],
        "GRO\u0308SSE": [2],
        "it's \\ (": [3],
        "' OR 1=1 --": [],
        "\0": [],
        " ": [0, 1, 2, 3],
    }.items():
        assert column(search=search) == [prompts[i] for i in found], search
    step({"names to sort": "a"})
    assert len(column(search="names sort")) == 2


def test_rows_show_what_differs_from_the_preamble(scout, study, column):
    system = {"role": "system", "content": PREAMBLE}
    prompts = [[system, {"role": "user", "content": f"Add {n} and 5."}] for n in (17, 18, 30, 41)]
    scout.study(study).next([*prompts, 7], mu=[0], std=[1], method="iid")
    assert column() == [*prompts, 7]
    assert column("excerpt") == [*(f"…Add {n} and 5." for n in (17, 18, 30, 41)), "7"]
    assert column("excerpt", search="add 30") == ["…Add 30 and 5."]
    assert column(search="role") == []


def test_a_near_twin_is_no_preamble():
    first, twin = (f"A long question that two prompts happen to share, part {n}" for n in (1, 2))
    assert excerpt(first, [first, twin, "b", "c", "d"]) == first


def test_a_trend_measures_every_round_at_one_k(step, get):
    step({"p": "abcd", "q": "ab-cdefg"}, round=0)
    step({"p": "aaaa", "q": "----a"}, round=5)
    step({"p": "????"}, round=6)
    trend = get("trend")
    shown = "round", "coverage", "solved", "invalid_rate", "pending", "common"
    assert trend["k"] == 4
    assert [[point[name] for name in shown] for point in trend["rounds"]] == [
        [0, 3.5, 1, 1 / 12, 0, True],
        [5, 0.5, 0.5, 4 / 9, 0, True],
        [6, None, None, None, 4, False],
    ]
    first, *_ = get("trend", k=8)["rounds"]
    assert (first["coverage"], first["sessions"], first["common"]) == (7, 1, False)


def test_merged_labels_reach_every_figure(scout, http, study, step, get, column):
    step({"p": "aAb", "q": "AAA"}, strategies=["a", "b"])
    handle = scout.study(study)
    before = handle.report()
    assert before["similar_labels"] == [{"labels": ["a", "A"], "counts": [1, 4]}]
    assert "differ only in case" in before["notes"][0]
    http.post(f"/v1/studies/{study}/relabel", json={"labels": before["suggested_relabel"]})
    step({"r": "Aab"}, strategies=["A", "b"])
    after = handle.report()
    assert (after["distinct"], after["suggested_relabel"], after["notes"]) == (2, {}, [])
    assert after["fully_covered"] == 2 / 3
    assert column("missing") == [[], ["b"], []]
    found = after["curve"][-1]["mean"], scout.compare(study, study)["by_k"][-1]["coverage"]
    assert np.allclose([*found, get("trend")["rounds"][0]["coverage"]], 5 / 3)


def test_a_study_with_no_sessions_left(scout, study, get):
    scout.session("p", study=study, mu=[0], std=[1]).delete()
    assert get("sessions", search="p")["total"] == 0
    assert get("trend") == {"study": study, "k": 0, "rounds": []}
