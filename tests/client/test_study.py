"""Living with a study, and calls as trainers make them."""

import numpy as np
import pandas as pd
import pytest

from latent_scout_client import ConflictError, InvalidRequestError

IID = {"mu": [0, 0], "std": 1, "method": "iid"}


def test_outputs_and_scores_stay_with_their_samples(scout, study):
    handle = scout.study(study)
    draw = handle.next(["a", "b"], **IID, n=3)
    handle.label(
        draw,
        [["x", "x", None], ["y", "never", "y"]],
        outputs=np.array([["first", "second", "wrong"], ["é\n", "never", ""]]),
        scores=pd.DataFrame([[1, 2, 9], [np.nan, 0, np.nan]]),
        failed=[[], [1]],
    )
    best = [(row["prompt"], row["label"], row["output"], row["score"]) for row in handle.best()]
    assert best == [("a", "x", "second", 2), ("b", "y", "é\n", None)]
    session = scout.get_session(draw.sessions[1])
    session.label([1], ["y"], outputs=pd.Series([None]), scores=np.array([True]))
    session.import_samples([[0, 0]], ["z"], outputs=["mine"], scores=[-1])
    stored = [(sample.output, sample.score) for sample in session.samples()]
    assert stored == [("é\n", None), (None, 1), ("", None), ("mine", -1)]
    for bad in ({"scores": [np.nan]}, {"scores": ["1"]}, {"outputs": [[5, 6]]}):
        with pytest.raises(InvalidRequestError, match=next(iter(bad))):
            session.label([1], ["y"], **bad)


def test_a_worker_finishes_what_another_left(scout, study):
    handle = scout.study(study)
    first = handle.next(["a", 7], **IID, n=2)
    handle.label(first, [["x", "x"], ["x", "x"]], failed=[[], [0]])
    draws = [handle.next(["a"]), handle.next(["a", 7], round=5)]
    unnamed = scout.session(study=study, **IID).next()
    assert not handle.pending(older_than=3600)
    rows = handle.pending()
    keys = zip(rows.prompts, rows.rounds, rows.ids, strict=True)
    found = dict(zip(keys, rows["z"], strict=True))
    expected = {("a", 0, 2): draws[0].z[0, 0], ("a", 5, 3): draws[1].z[0, 0]}
    expected |= {(7, 5, 2): draws[1].z[1, 0], (None, 0, 0): unnamed.z[0]}
    assert found.keys() == expected.keys()
    assert all(np.allclose(found[key], z) for key, z in expected.items())
    with pytest.raises(InvalidRequestError, match=r"shape .*\(4,\)"):
        handle.label(rows, ["x"])
    handle.label(rows[:3], ["x", ["x", "y"], "lost"], failed=[False, False, True])
    assert len(handle.label(rows[3:], [None], outputs=["wrong"])) == 1
    assert (empty := handle.pending()).z.shape == (0, 2)
    assert handle.label(empty, []) == []


def test_a_merge_survives_an_export(scout, study, tmp_path):
    handle, copy = scout.study(study), scout.study(f"{study}-copy")
    chat = [{"role": "user", "content": "Sort;=1"}]
    draw = handle.next([chat, 7], **IID, n=2)
    outputs, scores = [["=1+1", "a\n- b"], [None, "007"]], [[0.1, -2], [3, None]]
    handle.label(draw, [["For Loop", "loop"], [3, "For Loop"]], outputs=outputs, scores=scores)
    assert handle.relabel({"For Loop": "loop", np.int64(3): 4}) == {"For Loop": "loop", "3": "4"}
    for bad in (["a"], {("a", "b"): "c"}, {"a": None}):
        with pytest.raises(InvalidRequestError, match="single labels"):
            handle.relabel(bad)
    handle.export(path := tmp_path / "study.csv")
    table = pd.read_csv(path)
    table.loc[table["label"] == "4", ["label", "labels"]] = "edited", '["edited"]'
    table.to_csv(path)
    copy.import_file(path)
    listed = [scout.sessions(study=copy.name, prompt=prompt)[0] for prompt in (chat, 7)]
    assert [session["prompt"] for session in listed] == [chat, 7]
    samples = [s for session in listed for s in scout.get_session(session["id"]).samples()]
    found = [(sample.label, sample.output, sample.score) for sample in samples]
    assert found == [
        ("loop", "=1+1", 0.1),
        ("loop", "a\n- b", -2),
        ("edited", None, 3),
        ("loop", "007", None),
    ]
    assert samples[3].original_label == "For Loop"
    handle.export(path)
    assert copy.import_file(path, overwrite=True) == {"added": 0, "present": 4, "overwritten": 1}


def test_a_group_of_repeated_prompts(scout, study):
    handle, prompts, mu = scout.study(study), list("aaabbb"), np.repeat([[0, 0], [90, 90]], 3, 0)
    draw = handle.next(prompts, mu=mu, logvar=0, method="qmc")
    assert draw.ids.ravel().tolist() == [0, 1, 2] * 2
    assert np.allclose(draw.z[:, 0], mu + draw.u[:, 0])
    summaries = handle.label(draw, list("xyxzzz"), scores=np.arange(6.0), outputs=prompts)
    assert [summary.distinct for summary in summaries] == [2, 2, 2, 1, 1, 1]
    with pytest.raises((InvalidRequestError, ConflictError), match="router"):
        handle.next(["c", "c"], mu=mu[2:4], std=1)


def test_a_latent_with_two_axes_is_told_how_to_flatten(sqlite_local, study):
    with pytest.raises(InvalidRequestError, match=r"mu.reshape\(-1\)"):
        sqlite_local.session(mu=np.zeros((4, 8)), std=1)
    for shape in ((4, 8), (2, 4, 8), (2, 1, 4, 8)):
        with pytest.raises(InvalidRequestError, match=r"mu.reshape\(2, -1\)"):
            sqlite_local.study(study).next(["a", "b"], mu=np.zeros(shape), std=1)


def test_several_runs_a_side(sqlite_local, study):
    runs = [sqlite_local.study(f"{study}-{seed}") for seed in range(3)]
    for seed, run in enumerate(runs):
        run.explore(range(4), lambda p, z: z.argmax(axis=1), **IID, budget=2, seed=seed)
    names = [run.name for run in runs]
    both = sqlite_local.compare(runs[:2], runs[2])
    assert both == sqlite_local.compare(tuple(names[:2]), names[2:])
    assert both != sqlite_local.compare(names[0], names[2])
