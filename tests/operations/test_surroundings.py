"""The limits and variables that a machine or a cluster imposes."""

import socket
from contextlib import ExitStack

import httpx

from latent_scout.lab.local_server import LocalServer
from latent_scout.settings import load_settings
from operations.watching import log_of, unfinished_request
from replicas.callers import side_by_side
from rest import open_session


class WithFewFiles(LocalServer):
    def command(self):
        return ["sh", "-c", 'ulimit -n 128 && exec "$@"', "sh", *super().command()]


def test_more_connections_than_open_files_meet_back_pressure():
    def status(method, path):
        return httpx.request(method, server.url + path, verify=False).status_code

    with WithFewFiles() as server, ExitStack() as stack:
        with httpx.Client(base_url=server.url, verify=False) as http:
            draw = f"{open_session(http)}/next"
        for _ in range(200):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.settings["port"])))
        assert status("GET", "/readyz") == status("POST", draw) == 200
        assert set(side_by_side(lambda _: status("POST", draw), range(150))) <= {200, 429}

        held = [stack.enter_context(unfinished_request(server)) for _ in range(200)]
        assert (status("GET", "/readyz"), status("POST", draw)) == (200, 429)
        assert held[0]().status == 201
        assert not log_of(server, level="error")


def test_the_port_that_kubernetes_announces_is_not_ours(monkeypatch):
    monkeypatch.setenv("LATENT_SCOUT_PORT", "tcp://10.0.0.1:80")
    assert (load_settings().host, load_settings().port) == ("127.0.0.1", 8000)
    assert load_settings(port="9000").port == 9000
