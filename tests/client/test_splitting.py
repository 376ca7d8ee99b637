"""Steps that are past the limits of one request."""

import numpy as np
import pytest

from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client, InvalidRequestError


@pytest.fixture(scope="module")
def small():
    """A client of a server with low limits, which keeps the status of each reply."""
    limits = {"max_body_bytes": 2**21, "max_request_samples": 64, "max_request_work": 3e7}
    hooks = {"response": [lambda reply: scout.statuses.append(reply.status_code)]}
    with LocalServer(**limits) as server, Client(server.url, event_hooks=hooks) as scout:
        scout.statuses = []
        yield scout


@pytest.mark.parametrize(
    ("count", "n", "form", "dim"),
    [(50, 3, "std", 2), (20, 1, "L", 128), (30, 1, "std", 8192), (12, 1, "cov", 140)],
    ids=["samples", "dense routers", "long routers", "work"],
)
def test_parts_give_what_one_request_would(small, sqlite_local, study, count, n, form, dim):
    rng = np.random.default_rng(0)
    spread = rng.uniform(1, 2, (count, dim))
    router = {form: spread if form == "std" else spread[:, None] * np.eye(dim)}
    options = {"mu": rng.normal(size=(count, dim)), "n": n, "method": "iid", "seed": 1} | router
    small.statuses.clear()
    draw, whole = (s.study(study).next(range(count), **options) for s in (small, sqlite_local))
    assert small.statuses.count(200) > 1
    for name in ("ids", "z", "u", "sessions", "rounds", "prompts", "method"):
        assert np.array_equal(getattr(draw, name), getattr(whole, name))


def test_repeated_prompts_and_large_outputs(small, study):
    handle, outputs = small.study(study), [str(i) * (i < 20) * 10**5 for i in range(100)]
    draw = handle.next(["a", "b"] * 50, mu=[0], std=1, method="iid")
    assert draw.ids.ravel().tolist() == np.repeat(range(50), 2).tolist()
    small.statuses.clear()
    assert len(handle.label(draw, range(100), outputs=outputs)) == 100
    assert set(small.statuses) == {200}
    assert {int(row["label"]): row["output"] for row in handle.best()} == dict(enumerate(outputs))


def test_a_refusal_in_a_later_part_says_what_is_stored(small, study):
    handle, mu = small.study(study), np.zeros((100, 1))
    with pytest.raises(InvalidRequestError, match="finite"):
        handle.next(range(100), mu=np.vstack([mu[1:], [[np.nan]]]), std=1)
    assert not small.sessions(study=study)
    with pytest.raises(InvalidRequestError, match=r"prompts\[70\].*first 50 rows are stored"):
        handle.next(range(100), mu=mu, std=np.abs(np.arange(100.0) - 70)[:, None])
    assert len(handle.pending()) == 50
    with pytest.raises(InvalidRequestError, match="limited to 64 samples"):
        handle.next(["one", "two"], mu=[0], std=1, n=65)


def test_more_rows_than_a_request_may_have(sqlite_local, study):
    handle, count = sqlite_local.study(study), 33_000
    handle.next(["a"], n=count, mu=[0], std=1, method="iid")
    assert handle.label(handle.pending(), ["x"] * count)[-1].labelled == count
