import os
import re
import subprocess
import sys

import httpx
import pytest

from latent_scout_client import AuthenticationError, Client
from rest import ok, refused


def test_without_a_key_only_local_names_are_answered(sqlite_server):
    with httpx.Client(base_url=sqlite_server.url) as http:
        for host in ("localhost:8000", "127.0.0.1", "[::1]:80"):
            ok(http.get("/v1/sessions", headers={"Host": host, "Origin": f"http://{host}"}))
        for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com", "["):
            refused(http.get("/v1/sessions", headers={"Host": host}), 403)
            refused(http.post("/v1/sessions", headers={"Origin": f"http://{host}"}), 403)


def test_without_a_key_it_will_not_listen_beyond_loopback(tmp_path):
    command = [sys.executable, "-m", "latent_scout", "serve", "--host", "0.0.0.0"]
    env = os.environ | {"LATENT_SCOUT_API_KEY": ""}
    done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, timeout=30)
    assert done.returncode == 1
    assert b"LATENT_SCOUT_API_KEY" in done.stderr
    assert not list(tmp_path.iterdir())


def test_a_key_guards_every_route_that_carries_data(start_server):
    server = start_server(api_key="open-sesame\n")
    with httpx.Client(base_url=server.url, headers={"Host": "scout.example"}) as http:
        paths = ok(http.get("/openapi.json"))["paths"]
        guarded = [(m, path) for path in paths for m in paths[path] if path.startswith("/v1")]
        assert len(guarded) > 15
        for method, path in [*guarded, ("get", "/metrics")]:
            for headers in ({}, {"Authorization": "Bearer open-sesam"}):
                refused(http.request(method, re.sub("{.*?}", "x", path), headers=headers), 401)
        assert http.get("/healthz").status_code == http.get("/docs").status_code == 200
    with Client(server.url, api_key="open-sesame") as scout:
        assert scout.sessions() == []
    with Client(server.url, api_key="") as scout, pytest.raises(AuthenticationError):
        scout.sessions()
