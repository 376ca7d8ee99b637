"""Metrics, logs and back-pressure, on one small server that has an API key."""

import sqlite3
from contextlib import ExitStack, closing

import httpx
import pytest

from latent_scout.lab.local_server import LocalServer
from operations.watching import log_of, metric, unfinished_request
from replicas.callers import ROUTER, eventually

LIMITS = {"in_flight_requests": 3, "in_flight_bytes": 300_000, "max_body_bytes": 500_000}
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="session")
def small_server():
    with LocalServer(api_key="sesame", body_wait_seconds=2, slow_seconds=1.5, **LIMITS) as server:
        yield server


@pytest.fixture
def http(small_server):
    headers = {"Authorization": "Bearer sesame"}
    with httpx.Client(base_url=small_server.url, headers=headers, verify=False) as client:
        yield client
        wait_for_in_flight(client, 0)


def wait_for_in_flight(http, count):
    eventually(lambda: metric(http, "requests_in_flight") == count)


def logged(server, reply):
    return eventually(lambda: log_of(server, request_id=reply.headers["x-request-id"]))[-1]


def test_probes_and_docs_need_no_key_but_metrics_do(small_server):
    with httpx.Client(base_url=small_server.url, verify=False) as stranger:
        for path in ("/healthz", "/readyz", "/docs", "/openapi.json"):
            assert stranger.get(path).status_code == 200
        assert stranger.get("/metrics").status_code == 401


def test_metrics_count_what_was_stored_and_hold_no_user_text(http):
    def counts():
        samples = [metric(http, "samples_total", method=m) for m in ("qmc", "imported")]
        return [*samples, metric(http, "labels_total"), metric(http, "sessions_opened_total")]

    before = counts()
    opened = http.post("/v1/sessions", json=ROUTER | {"study": "private", "prompt": "private"})
    path = f"/v1/sessions/{opened.json()['id']}"
    for _ in range(2):
        body = {"n": 5, "method": "qmc", "worker": "private"}
        http.post(f"{path}/next", json=body, headers={"Idempotency-Key": "private"})
        http.post(f"{path}/labels", json={"ids": [0, 1], "labels": ["private", None]})
    http.post(f"{path}/labels", json={"ids": [2, 99], "labels": ["a", "never issued"]})
    http.put(f"{path}/router", json=ROUTER)
    http.post(f"{path}/samples", json={"z": [[0, 1]], "labels": ["private"]})
    http.post(f"{path}/next", json={"method": "private"})
    http.get("/private")
    http.get("/v1/studies/private")
    assert [now - then for now, then in zip(counts(), before, strict=True)] == [5, 1, 3, 1]
    assert metric(http, "requests_total", route="/v1/sessions/{session_id}/next", status="422")
    page = http.get("/metrics").text
    assert "private" not in page and opened.json()["id"] not in page


def test_a_refusal_is_logged_under_its_request_id_and_a_success_is_not(small_server, http):
    fine = http.get("/v1/methods")
    refused = http.get("/no%0Asuch?secret=1", headers={"X-Request-ID": "step-7"})
    assert refused.headers["x-request-id"] == "step-7"
    assert {"path": "/no\nsuch", "status": 404}.items() <= logged(small_server, refused).items()
    assert not log_of(small_server, request_id=fine.headers["x-request-id"])
    assert "sesame" not in small_server.log.read_text()
    odd = [http.get("/healthz", headers={"X-Request-ID": id}) for id in ("a b", "a" * 200)]
    assert len({reply.headers["x-request-id"] for reply in odd} - {"a b", "a" * 200}) == 2


def test_a_crash_is_logged_with_its_traceback(small_server, http):
    id = http.post("/v1/sessions", json=ROUTER).json()["id"]
    with closing(sqlite3.connect(small_server.settings["store"])) as db, db:
        db.execute("UPDATE sessions SET config = x'00' WHERE id = ?", [id])
    reply = http.get("/v1/sessions")
    assert reply.status_code == 500
    assert "Traceback" in logged(small_server, reply)["exception"]
    with closing(sqlite3.connect(small_server.settings["store"])) as db, db:
        db.execute("DELETE FROM sessions WHERE id = ?", [id])


def test_a_full_server_refuses_requests_but_answers_probes(small_server, http):
    with ExitStack() as stack:
        finishes = [stack.enter_context(unfinished_request(small_server)) for _ in range(3)]
        wait_for_in_flight(http, 3)
        refused = http.get("/v1/methods")
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "1")
        assert http.get("/readyz").status_code == 200
        assert finishes[0]().status == 201
        assert http.get("/v1/methods").status_code == 200


def test_large_bodies_share_a_budget_and_small_ones_pass(small_server, http):
    def post(size, chunked=False):
        body = b'{"mu": [0], "std": [1]}'.ljust(size)
        return http.post("/v1/sessions", content=iter([body]) if chunked else body, headers=JSON)

    with unfinished_request(small_server, size=290_000) as finish:
        wait_for_in_flight(http, 1)
        replies = post(100_000), post(100_000, chunked=True), post(50_000), post(600_000)
        assert [reply.status_code for reply in replies] == [429, 429, 201, 413]
        assert finish().status == 201
    assert post(400_000).status_code == post(400_000, chunked=True).status_code == 201  # alone


def test_a_stalled_body_gives_its_place_up(small_server, http):
    with unfinished_request(small_server) as finish:
        assert finish(b"").status == 408
