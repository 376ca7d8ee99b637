"""Starting, stopping, and several workers."""

import os
import pty
import re
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress

import httpx
import psutil
import pytest

from latent_scout.store import open_store
from operations.watching import log_of, metric, unfinished_request
from replicas.callers import (
    ROUTER,
    assert_stored,
    connect,
    draw_and_label,
    eventually,
    side_by_side,
)

SERVE = [sys.executable, "-m", "latent_scout", "serve"]


def is_refusing(server):
    with suppress(ConnectionError):
        socket.create_connection(("127.0.0.1", server.settings["port"])).close()
        return False
    return True


def test_workers_share_sessions_and_metrics(start_server, store, store_kind):
    def worker_that_answers(scout):
        id = scout._connection.http.get("/healthz").headers["x-request-id"]
        return eventually(lambda: log_of(server, request_id=id))[0]["pid"]

    def has_a_client_on_each_worker():
        scout = stack.enter_context(connect(server))
        scouts.setdefault(worker_that_answers(scout), scout)
        return len(scouts) == 2

    server, scouts = start_server(store=store, workers=2, log_requests=True), {}
    with ExitStack() as stack:
        eventually(has_a_client_on_each_worker)
        sessions = [scout.session("p", method="iid", **ROUTER) for scout in scouts.values()]
        seen = side_by_side(lambda n: draw_and_label(sessions[n % 2], n, [1, 2] * 3), range(8))
        assert_stored(sessions[0], seen)
        for scout in scouts.values():
            http = scout._connection.http
            assert metric(http, "samples_total") == metric(http, "labels_total") == 72
            assert metric(http, "requests_total", route="/v1/sessions/{session_id}/next") == 48

    if store_kind == "sqlite":  # the two ways to end, for the price of one start each
        server.stop()
        assert server.process.returncode == 0
        assert not any(map(psutil.pid_exists, scouts))
    else:
        server.kill()
    eventually(lambda: is_refusing(server))


def test_a_busy_writer_does_not_starve_another_of_the_sqlite_lock(tmp_path):
    def hog():
        while not is_over.is_set():
            with busy.write():
                turns.append("busy")
                is_over.wait(0.005)

    path, turns, is_over = str(tmp_path / "store.db"), [], threading.Event()
    with closing(open_store(path)) as busy, closing(open_store(path)) as other:
        thread = threading.Thread(target=hog)
        thread.start()
        try:
            for _ in range(20):
                eventually(lambda: turns[-1:] == ["busy"])
                turns.append("asked")
                with other.write():
                    turns.append("got")
        finally:
            is_over.set()
            thread.join()
    waits = re.findall(r"asked(.*?)got", "".join(turns))
    assert sum(wait.count("busy") for wait in waits) < 40


def test_sigterm_lets_requests_finish_for_a_while(start_server):
    server = start_server(stop_seconds=1)
    with unfinished_request(server) as prompt, unfinished_request(server) as late:
        with httpx.Client(base_url=server.url, verify=False) as http:
            eventually(lambda: metric(http, "requests_in_flight") == 2)
        server.process.terminate()
        eventually(lambda: is_refusing(server))
        assert prompt().status == 201
        assert late(b"").status == 503
    assert server.process.wait() == 0
    assert not any("exception" in entry for entry in log_of(server))
    assert not server.settings["store"].with_suffix(".db-wal").exists()  # it was closed


def test_a_terminal_is_told_where_the_dashboard_and_the_store_are(tmp_path):
    ours, theirs = pty.openpty()
    command = [*SERVE, "--port", "0", "--store", "my.db"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=theirs) as process, os.fdopen(ours) as out:
        os.close(theirs)
        try:
            lines = out.readline(), out.readline()
        finally:
            process.terminate()
            process.wait()
    assert re.match(r"[\d:]+ latent-scout is at http://127.0.0.1:[1-9]\d+/ \(dashboard", lines[0])
    assert str(tmp_path / "my.db") in lines[1]


@pytest.mark.parametrize("problem", ["port", "store"])
def test_a_bad_start_is_one_clear_line(tmp_path, problem):
    (tmp_path / "notes.txt").write_text("not a database, " * 100)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1] if problem == "port" else 0
        command = [*SERVE, "--port", str(port), "--store", "notes.txt"]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert {"port": "another --port", "store": "not a database"}[problem] in line
