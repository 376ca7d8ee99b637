import base64
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import literal_methods as literal
from rest import LABEL_BLIND, ROUTER, coverage, draw, label, ok, open_session, refused


@pytest.mark.parametrize("method", [*LABEL_BLIND, "guided"])
def test_a_draw_is_mu_plus_l_u_and_says_what_happened(http, method):
    reply = draw(http, open_session(http, method=method), 3)
    u = np.array(reply["u"])
    assert (reply["ids"], reply["method"]) == ([0, 1, 2], method)
    assert np.allclose(reply["z"], ROUTER["mu"] + u @ np.transpose(ROUTER["L"]))
    assert np.allclose([d["radius"] for d in reply["diagnostics"]], np.linalg.norm(u, axis=1))
    assert all(d["attempts"] >= 1 and d["fallback"] is False for d in reply["diagnostics"])


def test_each_draw_of_a_batch_accounts_for_all_before_it_whatever_their_method(http):
    path = open_session(http, method="kernel_reweighted", params={"beta": 2})
    history = draw(http, path, 2, method="qmc")["u"]
    reply = draw(http, path, 4, params={"sigma": 0.5})
    for u, diagnostics in zip(reply["u"], reply["diagnostics"], strict=True):
        weight = literal.kernel_weight(np.array(u), np.array(history), sigma=0.5, beta=2)
        assert diagnostics["weight"] == pytest.approx(weight)
        history.append(u)


def test_one_session_a_prompt(http, study):
    body = ROUTER | {"prompt": "HumanEval/0 汉字 ?#%", "study": study, "strategies": ["a", "b"]}
    first = http.post("/v1/sessions", json=body)
    again = http.post("/v1/sessions", json=body | {"strategies": ["b", "a"]})
    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json() == again.json() == ok(http.get(f"/v1/sessions/{first.json()['id']}"))
    assert first.json()["method"] == ok(http.get("/v1/methods"))["default"] == "guided"
    changes = [{"seed": 1}, {"method": "iid"}, {"mu": [0, 0]}, {"strategies": ["a"]}]
    for change in [*changes, {"params": {"max_quantile": 0.9}}]:
        refused(http.post("/v1/sessions", json=body | change), 409)
    assert open_session(http) != open_session(http)
    other_size = {"mu": [0], "std": [1], "study": study}
    assert "have 2" in refused(http.post("/v1/sessions", json=other_size), 409)


def test_notes_say_where_sigma_is_too_small(http):
    def notes(dim, **params):
        body = {"mu": [0] * dim, "std": [1] * dim, "method": "kernel_reweighted", "params": params}
        return ok(http.post("/v1/sessions", json=body))["notes"]

    assert notes(2) == notes(8, sigma="auto") == notes(8, sigma=3) == []
    assert "too small" in notes(8)[0]


def test_the_stream_depends_on_seed_and_prompt(http, study):
    def first(name, prompt, seed):
        return draw(http, open_session(http, study=study + name, prompt=prompt, seed=seed))["u"]

    assert first("1", "a", 2**64 - 1) == first("2", "a", 2**64 - 1)
    assert first("3", "a", 7) != first("3", "b", 7)
    assert first("4", "a", 7) != first("5", "a", 8)


@pytest.mark.parametrize("method", ["iid", "kernel_reweighted", "guided"])
def test_callers_at_once_never_share_an_id_or_a_latent(http, method):
    path = open_session(http, seed=1, method=method)
    with ThreadPoolExecutor(8) as callers:  # some large enough to run alone
        replies = list(callers.map(lambda n: draw(http, path, n), [1, 2, 1, 70] * 6))
    assert sorted(i for reply in replies for i in reply["ids"]) == list(range(444))
    assert len({tuple(z) for reply in replies for z in reply["z"]}) == 444


def test_labels_come_late_and_in_any_order(http):
    path = open_session(http, strategies=["a", "b"])
    draw(http, path, 7)
    label(http, path, [5, 3], ["b", None], failed=[1, 6])
    label(http, path, [0, 4, 6], ["a", ["a", "x"], "a"])
    assert coverage(http, path) == {
        **{"round": 0, "issued": 7, "labelled": 5, "invalid": 1, "pending": 1, "failed": 1},
        **{"distinct": 3, "entropy": pytest.approx(0.9502705), "p_new": None},
        **{"missing_mass": 0.4, "chao1": 4, "fraction": 1, "missing": [], "samples_to_full": 4},
        **{"unexpected": ["x"], "counts": {"a": 3, "b": 1, "x": 1}, "curve": [1, 1, 2, 3, 3]},
    }
    statuses = [sample["status"] for sample in ok(http.get(f"{path}/samples"))["samples"]]
    assert statuses[:4] == ["labelled", "failed", "pending", "invalid"]
    draw(http, path, method="qmc")
    assert coverage(http, path)["chao1"] is coverage(http, path)["missing_mass"] is None


def test_a_label_changes_only_with_overwrite(http):
    path = open_session(http)
    draw(http, path, 2)
    assert label(http, path, [0], ["a"]) == label(http, path, [0], [["a"]])
    for body in ({"ids": [1, 0], "labels": ["c", "b"]}, {"failed": [0]}):
        assert "overwrite" in refused(http.post(f"{path}/labels", json=body), 409)
    assert coverage(http, path)["counts"] == {"a": 1}
    label(http, path, [0], ["b"], overwrite=True)
    assert coverage(http, path)["counts"] == {"b": 1}


def test_a_new_router_starts_a_round_and_earlier_ones_stay(http):
    path = open_session(http, method="kernel_reweighted")
    before = draw(http, path, 3)
    label(http, path, [0], ["a"])
    refused(http.put(f"{path}/router", json={"mu": [0], "std": [1]}), 422)
    for number in (1, 2):
        assert ok(http.put(f"{path}/router", json={"mu": [9, 9], "std": [1, 2]}))["round"] == number
    after = draw(http, path, 2)
    assert (after["ids"], after["diagnostics"][0]["weight"]) == ([3, 4], 1)
    assert np.allclose(after["z"], 9 + np.multiply(after["u"], [1, 2]))
    assert label(http, path, [1, 4], ["b", "c"], failed=[2])["distinct"] == 1
    assert coverage(http, path, round=0)["counts"] == {"a": 1, "b": 1}
    assert coverage(http, path, round=0)["failed"] == 1
    assert coverage(http, path, round=1)["issued"] == 0
    page = ok(http.get(f"{path}/samples", params={"round": 0, "offset": 1, "limit": 1}))
    assert page["total"] == 3
    assert np.allclose([sample["z"] for sample in page["samples"]], before["z"][1:2])
    assert page["samples"][0]["diagnostics"] == before["diagnostics"][1]
    refused(http.get(f"{path}/coverage", params={"round": 3}), 404)


def test_imported_samples_count_and_repel(http):
    path, z = open_session(http, method="kernel_reweighted"), [[0.5, -1.0], [2.5, 0.0]]
    reply = ok(http.post(f"{path}/samples", json={"z": z, "labels": ["a", None]}))
    assert (reply["ids"], reply["distinct"], reply["invalid"]) == ([0, 1], 1, 1)
    history = np.array([sample["u"] for sample in ok(http.get(f"{path}/samples"))["samples"]])
    assert np.allclose(history, [[0, 0], [1, 0]])
    drawn = draw(http, path)
    weight = literal.kernel_weight(np.array(drawn["u"][0]), history)
    assert drawn["diagnostics"][0]["weight"] == pytest.approx(weight)
    for bad in ({"z": [[1, 2, 3]]}, {"z": z, "labels": ["a"]}, {"z": [[1e300, 0]]}):
        refused(http.post(f"{path}/samples", json=bad), 422)
    assert coverage(http, path)["issued"] == 3


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_both_array_forms_carry_the_same_numbers(http, dtype):
    data = base64.b64encode(np.array([0.5, -1], "<f4").tobytes()).decode()
    packed_mu = {"dtype": "float32", "shape": [1, 2], "data": data}
    lists = draw(http, open_session(http, seed=3), 2, dtype=dtype)["z"]
    path = open_session(http, seed=3, mu=packed_mu, L=[ROUTER["L"]])
    packed = draw(http, path, 2, dtype=dtype, encoding="base64")["z"]
    assert np.frombuffer(base64.b64decode(packed["data"]), dtype).reshape(2, 2).tolist() == lists


def test_listing_filters_pages_and_forgets_the_deleted(http, study):
    paths = [open_session(http, study=study, prompt=f"{study}' OR 1=1 --{i}") for i in range(3)]

    def listed(**query):
        page = ok(http.get("/v1/sessions", params=query))
        return [f"/v1/sessions/{session['id']}" for session in page["sessions"]], page["total"]

    assert listed(study=study, limit=1, offset=1) == (paths[1:2], 3)
    prompt = f"{study}' OR 1=1 --2"
    assert listed(prompt=prompt) == listed(prompt=prompt, study=study) == (paths[2:], 1)
    draw(http, paths[2])
    ok(http.delete(paths[2]))
    refused(http.post(f"{paths[2]}/next"), 404)
    assert listed(study=study) == (paths[:2], 2)
    assert draw(http, open_session(http, study=study, prompt=prompt))["ids"] == [0]


def test_credit_shows_which_worker_only_repeats(http):
    path = open_session(http)
    for worker, labels in [("a", ["x", "y"]), ("b", ["x", None]), (None, ["z"]), (None, ["w"])]:
        label(http, path, draw(http, path, len(labels), worker=worker)["ids"], labels)
    credit = ok(http.get(f"{path}/credit"))
    assert (credit["workers"], credit["leave_one_out"]) == (["a", "b", None], [1, 0, 2])
    assert credit["support"] == 4
    assert ok(http.get(f"{open_session(http)}/credit"))["workers"] == []


def test_credit_for_a_rollout_conserves_reward(http):
    body = {"states": [[1, 2, 3], [1, "2"], [1, 4, 5]], "rewards": [[1, 1, 1], [1, 2], [1, 3, 0]]}
    credit = ok(http.post("/v1/credit", json=body))
    assert (credit["leave_one_out"], credit["support"]) == ([1, 0, 2], 5)
    assert sum(row[1] for row in credit["rewards"]) == pytest.approx(6)
    assert credit["rewards"][2][1] > 3
    negative = {"states": [["a"]], "rewards": [[-1]]}
    assert "rewards" in refused(http.post("/v1/credit", json=negative), 422)
