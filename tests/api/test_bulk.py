import httpx
import numpy as np
import pytest

from rest import LABEL_BLIND, coverage, draw, ok, open_session, refused

STEP = {"prompts": ["a", "b"], "mu": [[0, 1], [2, 3]], "std": [[1, 2], [3, 4]]}


def step(http, study, **body):
    return http.post(f"/v1/studies/{study}/next", json=STEP | {"method": "iid"} | body)


def issued(http, study):
    sessions = ok(http.get("/v1/sessions", params={"study": study}))["sessions"]
    return [(s["prompt"], s["round"], s["coverage"]["issued"]) for s in sessions]


@pytest.mark.parametrize("method", LABEL_BLIND)
def test_bulk_and_single_routes_give_the_same_latents(http, study, method):
    first = ok(step(http, study, n=2, seed=5, method=method))
    known = ok(http.post(f"/v1/studies/{study}/next", json={"prompts": ["b", "a"], "n": 3}))
    assert (known["ids"], known["method"]) == ([[2, 3, 4]] * 2, method)
    alone = {"mu": [2, 3], "std": [3, 4], "prompt": "b", "seed": 5, "method": method}
    single = draw(http, open_session(http, study=f"{study}.2", **alone), 5)
    assert single["z"] == first["z"][1] + known["z"][0]


def test_a_moved_router_needs_a_later_round(http, study):
    ok(step(http, study, round=10))
    moved = {"mu": [[0, 1], [2, 4]]}
    assert "later round" in refused(step(http, study, **moved), 409)
    assert "prompts[1]" in refused(step(http, study, round=10, **moved), 409)
    refused(step(http, study, round=9), 409)
    assert issued(http, study) == [("a", 10, 1), ("b", 10, 1)]
    reply = ok(step(http, study, round=20, n=2, **moved))
    assert np.allclose(reply["z"][1], np.multiply(reply["u"][1], [3, 4]) + np.array([2, 4]))
    late = {"prompts": ["a", "b"], "ids": [[0], [1, 2]], "labels": [["x"], ["x", "y"]]}
    summaries = ok(http.post(f"/v1/studies/{study}/labels", json=late))
    assert [(s["round"], s["distinct"]) for s in summaries] == [(10, 1), (20, 2)]


def test_a_step_is_all_or_nothing(http, study):
    refused(step(http, study, std=[[1, 1], [0, 0]]), 422)
    refused(http.delete(f"/v1/studies/{study}"), 404)
    first = f"/v1/sessions/{ok(step(http, study))['sessions'][0]}"
    refused(step(http, study, prompts=["a", "a"]), 422)
    refused(step(http, study, prompts=["new", "a"]), 409)
    refused(http.post(f"/v1/studies/{study}/next", json={"prompts": ["a", "new"]}), 422)
    assert issued(http, study) == [("a", 0, 1), ("b", 0, 1)]
    good = {"prompts": ["a", "b"], "ids": [[0], [0]], "labels": [["x"], ["y"]]}
    for change, status in [
        ({"ids": [[0], [1]]}, 422),
        ({"prompts": ["a", "c"]}, 404),
        ({"labels": [["x"]]}, 422),
    ]:
        refused(http.post(f"/v1/studies/{study}/labels", json=good | change), status)
    assert coverage(http, first)["labelled"] == 0
    ok(http.delete(f"/v1/studies/{study}"))
    refused(http.get(first), 404)
    assert ok(step(http, study, mu=[[0], [0]], std=[[1], [1]]))["ids"] == [[0], [0]]


def test_a_step_holds_a_bounded_history_in_memory(start_server, store):
    with httpx.Client(base_url=start_server(store=store, max_request_history=100).url) as http:
        paths = [f"/v1/sessions/{id}" for id in ok(step(http, "s", n=20))["sessions"]]
        assert "fewer prompts" in refused(step(http, "s", n=4), 422)
        labels = {"prompts": ["a", "b"], "ids": [[0], [0]], "labels": [["x"], ["y"]]}
        ok(http.post("/v1/studies/s/labels", json=labels))
        draw(http, paths[0], 60)
        assert "fewer prompts" in refused(step(http, "s", n=1), 422)
        ok(http.post("/v1/studies/s/labels", json=labels))  # labelling loads no latents
