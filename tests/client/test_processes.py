"""Clients in forked and spawned processes, in several event loops, and behind proxies."""

import asyncio
import copy
import multiprocessing
import pickle
import ssl
import threading
from concurrent.futures import ProcessPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from operator import methodcaller

import httpx
import numpy as np
import pytest

from latent_scout_client import AsyncClient, Client, ScoutError


@pytest.fixture
def url(sqlite_server):
    return sqlite_server.url


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("transport", [None, httpx.HTTPTransport(verify=False)])
def test_forked_children_get_their_own_replies(url, study, transport):
    def draw_near(mu):
        session = sessions[mu]
        assert all(abs(session.next().z[0, 0] - mu) < 50 for _ in range(40))
        scout.close()

    with Client(url, verify=False, transport=transport, timeout=5, retry_for=0) as scout:
        sessions = {mu: scout.session(mu=[mu], std=[1], method="iid") for mu in (0, 100, 200)}
        fork = multiprocessing.get_context("fork")
        children = [fork.Process(target=draw_near, args=[mu]) for mu in sessions]
        for child in children:
            child.start()
        for child in children:
            child.join()
        assert [child.exitcode for child in children] == [0, 0, 0]
        assert [session.coverage().issued for session in sessions.values()] == [40] * 3


def test_handles_work_in_a_spawned_process(url, study):
    with Client(url, verify=False) as scout:
        session = scout.session("p", study=study, mu=[0], std=[1])
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            draw = pool.submit(methodcaller("next", 2), session).result()
            pool.submit(session.label, draw, ["a", "b"]).result()
            assert pool.submit(scout.study(study).report).result()["labelled"] == 2
            assert pool.submit(methodcaller("methods"), scout).result()
        assert np.array_equal(draw.u, draw.z)


def test_a_deep_copy_outlives_its_original(url):
    with Client(url, verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)) as scout:
        copied = copy.deepcopy({"session": scout.session(mu=[0], std=[1])})
    assert copied["session"].next().ids.tolist() == [0]


def test_a_pickle_holds_a_key_only_if_it_was_passed(monkeypatch):
    monkeypatch.setenv("LATENT_SCOUT_API_KEY", "from-outside")
    assert b"from-outside" not in pickle.dumps(Client(verify=False).study("s"))
    transport = httpx.MockTransport(echo_key)
    for given, sent in ((None, "Bearer from-outside"), ("passed", "Bearer passed")):
        scout = pickle.loads(pickle.dumps(Client(api_key=given, transport=transport)))
        assert scout.get("/") == sent


def echo_key(request):
    return httpx.Response(200, json=request.headers["authorization"])


@pytest.mark.parametrize("transport", [None, httpx.AsyncHTTPTransport(verify=False)])
def test_one_async_client_under_several_loops(url, transport):
    scout = AsyncClient(url, verify=False, transport=transport, retry_for=0)
    session = asyncio.run(scout.session(mu=[0], std=[1]))
    assert [asyncio.run(session.next()).ids.tolist() for _ in range(2)] == [[0], [1]]
    asyncio.run(scout.aclose())


@pytest.fixture
def proxy():
    """It refuses every request, and keeps their targets."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.seen.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_only_other_machines_are_reached_through_a_proxy(url, proxy, monkeypatch):
    for name in ("NO_PROXY", "no_proxy", "http_proxy", "all_proxy", "ALL_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", f"http://{proxy.address}")
    with pytest.raises(ScoutError, match="404"):
        Client("http://scout.invalid", verify=False).methods()
    monkeypatch.setenv("ALL_PROXY", f"socks5://{proxy.address}")
    for own in (url, url.replace("127.0.0.1", "LocalHost")):
        assert Client(own, verify=False).methods()
        assert asyncio.run(AsyncClient(own, verify=False).methods())
    assert proxy.seen == ["http://scout.invalid/v1/methods"]
