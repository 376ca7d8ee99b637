import asyncio
import pickle
import random

import httpx
import numpy as np
import pandas as pd
import pytest

import latent_scout_client as client
from latent_scout.lab.local_server import free_port
from latent_scout_client import AsyncClient, Client


@pytest.fixture
def store_kind():
    return "sqlite"


def test_arrays_in_any_form_give_the_same_session(scout, study):
    factor = np.array([[2, 0], [1, 4]])
    forms = [
        ([1, 2], factor.tolist()),
        (np.float16([1, 2]), np.asfortranarray(factor, ">f8")),
        (np.array([[1, 0, 2]])[:, ::2], list(factor.astype("f4"))),
    ]
    assert len({scout.session("p", mu=mu, L=L, study=study).id for mu, L in forms}) == 1
    draw = scout.session("p", mu=[1, 2], L=factor, study=study).next(np.int64(3))
    assert np.allclose(draw.z, [1, 2] + draw.u @ factor.T)
    assert draw.z.flags.writeable
    for bad in ([True, False], ["1", "2"], [[1], [1, 2]], [1j, 1], [np.nan, 1]):
        with pytest.raises(client.InvalidRequestError, match="mu"):
            scout.session(mu=bad, std=[1, 1])


def test_torch_tensors_with_gradients(scout):
    torch = pytest.importorskip("torch")
    mu = torch.tensor([[1.5, -2.0]], dtype=torch.bfloat16, requires_grad=True)
    session = scout.session(mu=mu * 2, logvar=list(mu * 0))
    draw = session.next(2)
    assert np.allclose(draw.z - draw.u, [3, -4])
    assert session.label(torch.tensor(draw.ids), torch.tensor([4, 5])).distinct == 2


def test_a_session_from_start_to_end(scout, study):
    session = scout.session("p", mu=[0, 0], std=[1, 1], study=study, strategies=range(3))
    draw = session.next(4, worker="gpu0", dtype="float32")
    coverage = session.label(draw.ids[:3], [np.int64(1), {np.str_("0"), 1}, None], failed=[3])
    assert (coverage.distinct, coverage.missing, coverage.failed) == (2, ["2"], 1)
    assert session.import_samples([[1, 1]], [2]) == [4]
    assert session.credit().leave_one_out == [2, 1]
    session.set_router([1, 1], logvar=[0, 0])
    assert session.round == scout.get_session(session.id).round == 1
    assert session.coverage(round=0).curve == [1, 2, 2, 3]
    assert np.allclose([sample.z for sample in session.samples(0)], [*draw.z, [1, 1]])
    assert [found["id"] for found in scout.sessions(study=study)] == [session.id]
    session.delete()
    with pytest.raises(client.NotFoundError):
        session.next()


def test_a_training_step_with_the_async_client(server, study):
    async def step():
        async with AsyncClient(server.url) as scout:
            handle = scout.study(study)
            draw = await handle.next(["a", "b"], mu=np.zeros((2, 5)), logvar=np.zeros((2, 5)), n=3)
            summaries = await handle.label(draw, np.array([[1, 2, 3], [1, 1, 9]]), failed=[[], [2]])
            with pytest.raises(client.ConflictError, match="overwrite"):
                await handle.label(draw, [["x"] * 3] * 2)
            return draw, summaries

    draw, summaries = asyncio.run(step())
    assert draw.z.shape == draw.u.shape == (2, 3, 5)
    assert [(s.distinct, s.failed) for s in summaries] == [(3, 0), (1, 1)]


def test_errors_carry_the_servers_message_and_cross_processes(scout):
    with pytest.raises(client.InvalidRequestError, match="transpose") as caught:
        scout.session(mu=[0, 0], L=[[2, 1], [0, 1]])
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.status, copy.field) == (422, "L")


class Flaky(httpx.HTTPTransport):
    """Every request reaches the server, and two replies in three are lost."""

    calls = 0

    def handle_request(self, request):
        response = super().handle_request(request)
        response.read()
        self.calls += 1
        if self.calls % 3 == 1:
            raise httpx.ReadError("lost")
        return httpx.Response(502, text="<html>") if self.calls % 3 else response


def test_lost_replies_are_retried_and_nothing_happens_twice(server):
    state = random.getstate()
    with Client(server.url, transport=Flaky()) as scout:
        session = scout.session(mu=[0], std=[1])
        assert [session.next(2).ids.tolist() for _ in range(2)] == [[0, 1], [2, 3]]
        assert session.coverage().issued == 4
        session.delete()
    assert random.getstate() == state


def test_retries_end():
    busy = httpx.MockTransport(lambda request: httpx.Response(503))
    with Client(transport=busy, retry_for=0.1) as scout, pytest.raises(client.ServerError):
        scout.methods()
    absent = Client(f"http://127.0.0.1:{free_port()}", retry_for=0.1)
    with absent, pytest.raises(client.TransportError, match="No answer"):
        absent.methods()


def test_tables_masks_and_mappings_are_read_as_meant_or_refused(scout, study):
    handle, routers = scout.study(study), pd.DataFrame({"mu": list(np.zeros((2, 3)))})
    draw = handle.next(pd.Series(["a", "b"]), mu=routers["mu"], std=np.ones((2, 3)), n=3)
    labels = pd.DataFrame([list("xyz"), list("xxy")], columns=["s0", "s1", "s2"])
    with pytest.raises(client.InvalidRequestError, match="mask"):
        handle.label(draw, labels, failed=[[0, 0, 1], [0, 0, 0]])
    handle.label(draw, labels, failed=labels == "z")
    session = scout.get_session(draw.sessions[0])
    assert [s.label or s.status for s in session.samples()] == ["x", "y", "failed"]
    for unordered in ({"a", "b"}, {0: "a", 1: "b"}, "ab"):
        with pytest.raises(client.InvalidRequestError, match="order"):
            session.label([0, 1], unordered, overwrite=True)
    with pytest.raises(client.InvalidRequestError, match="URL"):
        scout.sessions(prompt="\ud800")
