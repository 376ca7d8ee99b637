"""What a study learns, seen through the service."""

import numpy as np
import pytest

from latent_scout.learning.window import load_window, window_size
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
