"""Outputs, the best and the pending samples, relabels and warm starts, over REST."""

import pytest

from rest import coverage, draw, label, ok, open_session, refused


def best(http, study, **query):
    page = ok(http.get(f"/v1/studies/{study}/best", params=query))
    return [(r["prompt"], r["label"], r["id"], r["output"], r["score"]) for r in page["best"]]


def test_the_best_sample_of_each_label_over_all_rounds(http, study):
    a, b = (open_session(http, study=study, prompt=prompt) for prompt in "ab")
    assert best(http, study) == []
    draw(http, a, 5), draw(http, b, 2)
    outputs, scores = ["x0", "x1", "x\0²", "bad", "y"], [None, -1, -1, 9, None]
    label(
        http, a, [0, 1, 2, 3, 4], ["x", "x", ["x", "z"], None, "y"], outputs=outputs, scores=scores
    )
    label(http, b, [1, 0], ["x", "x"])
    first = [("a", "x", 1, "x1", -1), ("a", "z", 2, "x\0²", -1), ("a", "y", 4, "y", None)]
    assert best(http, study) == [*first, ("b", "x", 0, None, None)]
    ok(http.put(f"{a}/router", json={"mu": [0, 0], "std": 1}))
    label(http, a, draw(http, a)["ids"], ["x"], scores=[0])
    assert best(http, study)[0] == ("a", "x", 5, None, 0)
    assert best(http, study, round=0, limit=1) == first
    after = ok(http.get(f"/v1/studies/{study}/best?limit=1"))["next"]
    assert best(http, study, after=after) == [("b", "x", 0, None, None)]
    shown = ok(http.get(f"{a}/outputs?round=0&limit=2"))["labels"]
    assert [(s["label"], s["count"], [o["id"] for o in s["outputs"]]) for s in shown] == [
        ("x", 3, [1, 2]),
        ("y", 1, [4]),
        ("z", 1, [2]),
        (None, 1, [3]),
    ]


def test_an_output_is_replaced_only_when_asked(http):
    path = open_session(http)
    draw(http, path)

    def stored():
        [sample] = ok(http.get(f"{path}/samples"))["samples"]
        return sample["output"], sample["score"]

    label(http, path, [0], ["x"], outputs=["first"])
    label(http, path, [0], ["x"], scores=[1])
    body = {"ids": [0], "labels": ["x"]}
    assert "overwrite" in refused(http.post(f"{path}/labels", json=body | {"scores": [2]}), 409)
    for bad in ({"outputs": ["é" * 140_000]}, {"outputs": [1]}, {"scores": ["1"]}, {"scores": []}):
        assert refused(http.post(f"{path}/labels", json=body | bad), 422).startswith(*bad)
    assert stored() == ("first", 1)
    label(http, path, [0], ["y"], outputs=["second"], overwrite=True)
    assert stored() == ("second", 1)
    label(http, path, [], [], failed=[0], overwrite=True)
    assert stored() == (None, None)


def test_pending_samples_of_every_round_in_pages(http, study):
    a, b = open_session(http, study=study, prompt="a"), open_session(http, study=study)
    z = draw(http, a, 3)["z"]
    label(http, a, [0], ["x"], failed=[1])
    ok(http.put(f"{a}/router", json={"mu": [9, 9], "std": 1}))
    z = z[2:] + draw(http, a, 2)["z"] + draw(http, b)["z"]
    url = f"/v1/studies/{study}/pending"
    whole = ok(http.get(url))
    assert (whole["prompts"], whole["rounds"]) == (["a", "a", "a", None], [0, 1, 1, 0])
    assert (whole["ids"], whole["next"]) == ([2, 3, 4, 0], None)
    assert whole["z"] == [pytest.approx(row) for row in z]
    after = ok(http.get(url, params={"limit": 2}))["next"]
    assert ok(http.get(url, params={"after": after}))["ids"] == [4, 0]
    assert ok(http.get(url, params={"older_than": 3600}))["ids"] == []
    body = {"sessions": whole["sessions"], "ids": [[i] for i in whole["ids"]]}
    done = ok(http.post(f"/v1/studies/{study}/labels", json=body | {"labels": [["y"]] * 4}))
    assert [summary["round"] for summary in done] == whole["rounds"]
    assert ok(http.get(url))["z"] == []


def test_relabels_reach_earlier_and_later_labels_and_can_be_undone(http, study):
    def relabel(labels):
        return http.post(f"/v1/studies/{study}/relabel", json={"labels": labels})

    refused(relabel({"a": "b"}), 404)
    path = open_session(http, study=study, strategies=["Loop", "loop", "map"])
    draw(http, path, 4)
    label(http, path, [0, 1], ["Loop", ["loop", "for"]])
    ok(relabel({"Loop": "loop", "for": "loop"}))
    summary = label(http, path, [0, 2], ["loop", "for"])
    assert (summary["distinct"], summary["fraction"], summary["missing"]) == (1, 0.5, ["map"])
    assert ok(relabel({"while": "for"}))["renames"]["while"] == "loop"
    assert set(ok(relabel({"loop": "iterate"}))["renames"].values()) == {"iterate"}
    assert coverage(http, path)["counts"] == {"iterate": 3}
    assert ok(http.get(f"/v1/studies/{study}"))["distinct"] == 1
    assert ok(http.get(f"{path}/samples"))["samples"][0]["original_label"] == "Loop"
    assert "final name" in refused(relabel({"x": "y", "y": "z"}), 422)
    assert "final name" in refused(relabel({"iterate": "z", "x": "for"}), 422)
    ok(relabel({"for": "for"}))
    assert coverage(http, path)["counts"] == {"iterate": 2, "for": 2}
    label(http, path, [0], ["iterate"], overwrite=True)
    ok(relabel({"Loop": "Loop"}))
    assert coverage(http, path)["counts"] == {"iterate": 2, "for": 2}


def test_warm_from_needs_a_study_of_the_same_size_and_counts_once(http, study):
    def start(name, source, dim=2):
        body = {"study": name, "warm_from": source, "mu": [0] * dim, "std": 1}
        return http.post("/v1/sessions", json=body)

    refused(start(f"{study}.new", study), 404)
    open_session(http, study=study)
    assert "2 dimensions" in refused(start(f"{study}.new", study, dim=3), 409)
    refused(http.get(f"/v1/studies/{study}.new"), 404)
    ok(start(f"{study}.new", study))
    assert "started cold" in refused(start(study, f"{study}.new"), 409)
    ok(http.delete(f"/v1/studies/{study}"))
    ok(start(f"{study}.new", study))
