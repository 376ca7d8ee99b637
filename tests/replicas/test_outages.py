"""Replicas and the database fail, and callers lose nothing."""

import random
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import psycopg
import pytest

from replicas.callers import (
    ROUTER,
    assert_stored,
    connect,
    draw_and_label,
    eventually,
    side_by_side,
)


@pytest.fixture
def http(replicas):
    """A hang is a timeout, which fails the test."""
    with httpx.Client(base_url=replicas[0].url, timeout=15, verify=False) as client:
        yield client


@pytest.fixture
def path(http, study):
    """A session's, on a replica that now has several connections in its pool."""
    id = http.post("/v1/sessions", json=ROUTER | {"study": study}).json()["id"]
    side_by_side(lambda _: http.get("/v1/sessions").raise_for_status(), range(6))
    return f"/v1/sessions/{id}"


@pytest.fixture
def admin(replicas):
    with psycopg.connect(replicas[0].settings["store"], autocommit=True) as connection:
        yield connection


def assert_unavailable(reply, cause):
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
    assert cause in reply.json()["detail"]


def assert_everything_unavailable(http, path):
    # Large draws of one session run one after another, so their waits must not add up.
    calls = [("POST", f"{path}/next", {"n": n}) for n in (1, 100)] * 10
    calls += [("GET", url, None) for url in (f"{path}/coverage", "/v1/sessions", "/readyz")] * 4
    for reply in side_by_side(lambda call: http.request(*call[:2], json=call[2]), calls):
        assert_unavailable(reply, "not answering")
    assert http.get("/healthz").status_code == http.get("/metrics").status_code == 200


def test_while_the_database_is_down_and_at_once_after(cluster, replicas, http, path):
    cluster.crash()
    try:
        assert_everything_unavailable(http, path)
    finally:
        cluster.start()
    assert http.post(f"{path}/next").json()["ids"] == [0]
    # This one was idle throughout, so it finds out from the connections in its pool.
    assert http.post(f"{replicas[1].url}{path}/next").json()["ids"] == [1]
    log = replicas[0].log.read_text()
    assert "not answering" in log and "open-sesame" not in log


def test_while_the_database_is_frozen_and_after(cluster, http, path):
    with cluster.frozen():
        assert_everything_unavailable(http, path)
    eventually(lambda: http.get("/readyz").is_success, seconds=10)
    assert http.post(f"{path}/next").json()["ids"] == [0]


def test_a_full_disk_refuses_writes_and_changes_nothing(http, path, admin):
    admin.execute("""
        CREATE FUNCTION no_space() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END';
        CREATE TRIGGER no_space AFTER INSERT ON events EXECUTE FUNCTION no_space()""")
    try:
        assert_unavailable(http.post(f"{path}/next"), "disk is full")
        assert http.get(f"{path}/coverage").json()["issued"] == 0
    finally:
        admin.execute("DROP FUNCTION no_space CASCADE")
    assert http.post(f"{path}/next").json()["ids"] == [0]


def test_a_read_only_database_still_answers_reads(http, path, admin):
    admin.execute("SET default_transaction_read_only = off")
    admin.execute("ALTER SYSTEM SET default_transaction_read_only = on")
    try:
        admin.execute("SELECT pg_reload_conf()")
        eventually(lambda: not http.post(f"{path}/next").is_success)
        assert_unavailable(http.post(f"{path}/next"), "read-only")
        issued = http.get(f"{path}/coverage").json()["issued"]
    finally:
        admin.execute("ALTER SYSTEM RESET default_transaction_read_only")
        admin.execute("SELECT pg_reload_conf()")
    assert eventually(lambda: http.post(f"{path}/next").json().get("ids")) == [issued]


def test_callers_finish_although_replicas_are_killed_and_the_database_restarts(
    cluster, replicas, study
):
    chance, is_over = random.Random(), threading.Event()
    scouts = [connect(replica, retry_for=60) for replica in replicas]
    sessions = [scouts[n % 2].session(f"p{n % 3}", study=study, **ROUTER) for n in range(12)]
    progress = [0, 0]

    def call(number):
        seen = []
        while not is_over.wait(0.03):
            seen += draw_and_label(sessions[number], number, [1 + number % 2])
            progress[number % 2] += 1
        return seen

    def let_them_work_on(number):
        enough = progress[number] + chance.randint(3, 12)
        eventually(lambda: progress[number] >= enough)
        time.sleep(chance.uniform(0, 0.02))

    with ThreadPoolExecutor(12) as threads:
        calls = [threads.submit(call, number) for number in range(12)]
        try:
            for number in chance.sample(range(2), 2):
                let_them_work_on(number)
                replicas[number].kill()
                replicas[number].start()
            let_them_work_on(number)
            cluster.crash()
            cluster.start()
            let_them_work_on(0)
        finally:
            is_over.set()
    for prompt in range(3):
        assert_stored(sessions[prompt], [call.result() for call in calls[prompt::3]])
    for scout in scouts:
        scout.close()
