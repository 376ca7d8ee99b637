"""docker/nginx.conf in front of two replicas. Only its addresses and folders are changed."""

import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import httpx
import numpy as np
import pytest

from latent_scout.lab.local_server import free_port
from replicas.callers import (
    ROUTER,
    assert_stored,
    connect,
    draw_and_label,
    eventually,
    is_listening,
    side_by_side,
)

CONFIGURATION = Path(__file__).parents[2] / "docker" / "nginx.conf"


@pytest.fixture
def proxy_to(needs, tmp_path):
    nginx = needs(shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"), "nginx")

    @contextmanager
    def start(ports):
        port, text = free_port(), CONFIGURATION.read_text()
        for theirs, ours in {
            "/tmp/": f"{tmp_path}/",
            "listen 8080": f"listen 127.0.0.1:{port}",
            "server scout:8000 resolve": "; ".join(f"server 127.0.0.1:{p}" for p in ports),
        }.items():
            assert theirs in text
            text = text.replace(theirs, ours)
        (tmp_path / "nginx.conf").write_text(text)
        options = ["-e", "stderr", "-g", "daemon off;", "-c", tmp_path / "nginx.conf"]
        with subprocess.Popen([nginx, *options]) as process:
            try:
                eventually(lambda: is_listening(port))
                yield SimpleNamespace(url=f"http://127.0.0.1:{port}")
            finally:
                process.terminate()

    return start


def test_callers_reach_both_replicas_and_never_notice_a_dead_one(proxy_to, replicas, study):
    ports = [free_port(), *(replica.settings["port"] for replica in replicas)]

    def counts():
        pages = (httpx.get(f"{replica.url}/metrics", verify=False).text for replica in replicas)
        return [next(line for line in page.splitlines() if '"qmc"' in line) for page in pages]

    with proxy_to(ports) as proxy, connect(proxy) as scout:
        before, session = counts(), scout.session(study=study, method="qmc", **ROUTER)
        seen = side_by_side(lambda name: draw_and_label(session, name, [1, 2, 1]), range(8))
        assert_stored(session, seen)
        assert set(before).isdisjoint(counts())

        # Over nginx's own limit of 1 MB, and a reply that is larger than its buffers.
        large = scout.session(method="iid", mu=np.zeros(400), L=np.tri(400))
        assert large.next(400).z.shape == (400, 400)
        named = httpx.get(f"{proxy.url}/readyz", headers={"X-Request-ID": "mine"}, verify=False)
        assert (named.status_code, named.headers["x-request-id"]) == (200, "mine")
        assert httpx.get(f"{proxy.url}/metrics", verify=False).json()["status"] == 404


def test_with_no_replica_up_it_says_to_retry(proxy_to):
    with proxy_to([free_port()]) as proxy:
        reply = httpx.post(f"{proxy.url}/v1/sessions", json=ROUTER, verify=False)
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
    assert reply.headers["content-type"] == "application/problem+json"
    assert reply.json()["status"] == 503
