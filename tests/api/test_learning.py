"""What a study learns, seen through the service."""

from contextlib import closing
from unittest.mock import Mock

import numpy as np
import pytest

import latent_scout
from latent_scout.learning import models
from latent_scout.learning.window import first_window, load_window, window_size
from latent_scout.sampling.guided import FORECASTER, GUIDED
from latent_scout.store import open_store, reads
from latent_scout_client import Client

DIM = 4


def strategy_of(z):
    """Each rare strategy lies far out along one axis."""
    return f"rare {np.argmax(z)}" if z.max() > 2.2 else "common"


def explore(scout, study, prompts, method=None):
    found, latents = [], []
    for prompt in prompts:
        router = {"mu": np.zeros(DIM), "std": np.ones(DIM)}
        session = scout.session(f"p{prompt}", study=study, seed=0, method=method, **router)
        for _ in range(2):
            draw = session.next(4)
            coverage = session.label(draw, map(strategy_of, draw.z))
            latents.append((draw.model_version, draw.z.tolist()))
        found.append(coverage.distinct)
    return found, latents


def test_guided_learns_from_its_study_and_a_restart_changes_nothing(start_server, store):
    server = start_server(store=store)
    with Client(server.url) as scout:
        found, unbroken = explore(scout, "unbroken", range(24))
        assert np.mean(found[-8:]) > 2 * np.mean(explore(scout, "iid", range(8), "iid")[0])
        _, before = explore(scout, "restarted", range(16))
        server.kill()
        server.start()
        assert before + explore(scout, "restarted", range(16, 24))[1] == unbroken
        assert unbroken[0][0] == 0 < unbroken[20][0] < unbroken[-1][0]


def test_p_new_is_null_until_the_study_has_experience(scout, study):
    session = scout.session("first", mu=np.zeros(DIM), std=np.ones(DIM), study=study, method="iid")
    assert session.coverage().p_new is None
    explore(scout, study, range(30), "iid")
    fresh = session.coverage().p_new
    session.label(session.next(6), ["common"] * 6)
    assert 0 <= session.coverage().p_new < 0.3 < fresh <= 1


@pytest.fixture
def window(server, study):
    """window(stop, earlier): what the study's model would be fitted on."""
    store = open_store(str(server.settings["store"]))

    def load(stop=None, earlier=None):
        with store.snapshot() as db:
            row = reads.study(db, study)
            return load_window(db, row, stop or row.clock, earlier)

    yield load
    store.close()


def test_corrected_and_deleted_labels_stop_teaching(scout, study, window):
    a, b = (scout.session(p, mu=[5, 5], std=[1, 2], study=study, method="iid") for p in "ab")
    first = a.next(3)
    a.set_router([0, 0], std=[1, 1])
    b.label(b.next(2), ["b0", "b1"])
    a.label([2, 0, 1], ["a2", None, "a1"])
    before = window()
    assert before.labels == [("b0",), ("b1",), (), ("a1",), ("a2",)]
    assert np.allclose(before.evidence().z[2:], first.z)
    a.label([1], ["fixed"], failed=[2], overwrite=True)
    assert window(earlier=before).evidence().labels == [("b0",), ("b1",), (), ("fixed",)]
    b.delete()
    assert window(earlier=before).evidence().labels == [(), ("fixed",)]


def test_a_window_is_the_last_labels_however_it_was_reached(scout, study, window):
    dim = 4096
    count = window_size(dim) // 7 + 20
    router = {"mu": np.zeros((count, dim), "f4"), "std": np.ones((count, dim), "f4")}
    handle = scout.study(study)
    draw = handle.next(map(str, range(count)), n=7, method="iid", dtype="float32", **router)
    handle.label(draw, np.arange(count * 7).reshape(count, 7))
    stop = count * 7 - 3
    whole, stepwise = window(stop), window(stop, window(stop - 30, window(10)))
    expected = [(str(i),) for i in range(stop - window_size(dim), stop)]
    assert whole.labels == stepwise.labels == expected
    assert np.array_equal(whole.latents, stepwise.latents)
    assert np.array_equal(whole.evidence().z[-1], draw.z[-1, 3])


def test_a_window_is_the_same_from_cold_after_any_corrections(scout, study, window, monkeypatch):
    monkeypatch.setattr("latent_scout.learning.window.window_size", lambda dim: 12)
    monkeypatch.setattr("latent_scout.learning.window._POSITIONS_A_PAGE", 5)
    rng = np.random.default_rng(0)
    sessions = [scout.session(mu=[0], std=1, study=study, method="iid") for _ in range(3)]
    for session in sessions:
        session.next(8)
    as_they_stood = []
    for turn in range(30):
        *ids, withdrawn = rng.choice(8, 4, replace=False).tolist()
        sessions[turn % 3].label(ids, rng.integers(3, size=3), failed=[withdrawn], overwrite=True)
        as_they_stood.append(window())
    kept = None
    for stop in range(1, as_they_stood[-1].stop, 2):
        kept, cold = window(stop, kept), window(stop)
        assert (kept.samples, kept.labels) == (cold.samples, cold.labels)
        assert np.array_equal(kept.latents, cold.latents)
        assert len(set(cold.samples)) == len(cold.samples) <= 12
    assert all(window(then.stop).labels == then.labels for then in as_they_stood)


def test_a_relabel_reaches_the_model(scout, study, window):
    session = scout.session(mu=[0], std=1, study=study, method="iid")
    session.label(session.next(2), ["Loop", "loop"])
    before = window()
    scout.study(study).relabel({"Loop": "loop"})
    assert window(earlier=before).labels == [("loop",), ("loop",)]


def test_a_warm_study_starts_where_the_last_ended_and_outlives_it(start_server, store):
    def first_step(name, **options):
        router = {"mu": np.zeros(DIM), "std": 1, "seed": 0}
        return scout.study(name, **options).next(range(8), n=8, **router)

    def found(draw):
        return np.mean([len(set(map(strategy_of, z))) for z in draw.z])

    server = start_server(store=store)
    with Client(server.url) as scout:
        explore(scout, "old", range(24))
        warm = first_step("warm", warm_from="old")
        assert found(warm) > max(found(first_step("cold")), 4)
        scout.session(mu=np.zeros(DIM), std=1, study="twin", warm_from="old")
        scout.study("old").delete()
        server.kill()
        server.start()
        assert np.array_equal(first_step("twin").z, warm.z)


def test_a_warm_start_is_read_once_for_all_prompts(monkeypatch):
    monkeypatch.setattr(models, "first_window", spy := Mock(wraps=first_window))
    with latent_scout.local() as scout:
        explore(scout, "old", range(2))
        warm = scout.study("warm", warm_from="old")
        warm.explore(range(5), lambda _, z: map(strategy_of, z), mu=np.zeros(DIM), std=1, budget=1)
    assert spy.call_count == 1


def test_a_forecast_is_the_same_without_latents_and_reads_none(tmp_path):
    with latent_scout.local(path := tmp_path / "scout.db") as scout:
        study = scout.study("s")
        study.explore(range(8), lambda _, z: z.argmax(1), mu=np.zeros(6), std=1, method="iid")
    with closing(open_store(str(path))) as store, store.snapshot() as db:
        row = reads.study(db, "s")
        whole, bare = (
            load_window(db, row, row.clock, learner=each).evidence() for each in (None, FORECASTER)
        )
    assert (whole.z.shape, bare.z.shape) == ((128, 6), (128, 0))
    assert FORECASTER.fit(bare).hazard == GUIDED.learner.fit(whole).hazard
