import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import psutil
import pytest

from latent_scout.errors import ScoutError
from latent_scout.store import open_store
from rest import LABEL_BLIND, coverage, draw, label, ok, open_session, refused


def samples(http, path):
    return ok(http.get(f"{path}/samples", params={"limit": 10_000}))["samples"]


def test_kill_9_under_load_loses_nothing_and_the_streams_go_on(start_server, store):
    server, enough = start_server(store=store), threading.Barrier(len(LABEL_BLIND) + 1)

    def keep_calling(path):
        drawn, labelled = [], []
        with suppress(httpx.TransportError):
            while len(drawn) < 3000:
                reply = draw(http, path, 3)
                drawn += reply["u"]
                label(http, path, reply["ids"], reply["ids"])
                labelled += map(str, reply["ids"])
                if len(drawn) == 30:
                    enough.wait(60)
        return drawn, labelled

    with httpx.Client(base_url=server.url, timeout=60) as http, ThreadPoolExecutor(32) as callers:
        assert len(set(callers.map(lambda _: open_session(http), range(32)))) == 32
        paths = [open_session(http, method=method, seed=9) for method in LABEL_BLIND]
        retried = {"url": f"{open_session(http)}/next", "headers": {"Idempotency-Key": "k"}}
        first_answer = ok(http.post(**retried))
        acknowledged = callers.map(keep_calling, paths)
        enough.wait(60)
        time.sleep(0.15)
        server.kill()
        acknowledged = list(acknowledged)
        server.start()
        assert ok(http.post(**retried)) == first_answer
        for method, path, (drawn, labelled) in zip(LABEL_BLIND, paths, acknowledged, strict=True):
            assert draw(http, path, 3)["method"] == method
            stored = samples(http, path)
            assert [sample["u"] for sample in stored[: len(drawn)]] == drawn
            assert [sample["label"] for sample in stored[: len(labelled)]] == labelled
            unbroken = draw(http, open_session(http, method=method, seed=9), len(stored))
            assert [sample["u"] for sample in stored] == unbroken["u"]


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux's prlimit")
def test_a_full_disk_is_a_503_that_changes_nothing(start_server):
    server = start_server()
    process = psutil.Process(server.process.pid)
    with httpx.Client(base_url=server.url) as http:
        path, twin = (open_session(http, method="elliptical", seed=1) for _ in range(2))
        before = draw(http, path, 2)["u"]
        process.rlimit(psutil.RLIMIT_FSIZE, (1, psutil.RLIM_INFINITY))
        for route, body in [("next", {}), ("next", {"n": 100}), ("labels", {"failed": [0]})]:
            assert "store failed" in refused(http.post(f"{path}/{route}", json=body), 503)
        assert coverage(http, path)["pending"] == 2
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        assert before + draw(http, path, 2)["u"] == draw(http, twin, 4)["u"]


def test_sessions_far_beyond_the_cache_take_no_memory_and_still_answer(start_server):
    server = start_server(cache_bytes=2**20)
    body = {"mu": [0] * 512, "std": [1] * 512, "seed": 4}
    with httpx.Client(base_url=server.url) as http:

        def fill(count):  # a megabyte each
            paths = [open_session(http, **body) for _ in range(count)]
            for path in paths:
                draw(http, path, 256, encoding="base64", dtype="float32")
            return paths, psutil.Process(server.process.pid).memory_info().rss

        (early, before), (late, after) = fill(15), fill(70)
        assert after - before < 35 * 2**20
        assert draw(http, early[0]) == draw(http, late[-1])


def test_deleted_latents_leave_the_store(start_server):
    server = start_server()
    with httpx.Client(base_url=server.url) as http:
        kept, gone = open_session(http), open_session(http, study="gone")
        for _ in range(300):  # more than one step of the clean-up
            draw(http, gone)
        ok(http.delete("/v1/studies/gone"))
        with closing(sqlite3.connect(server.settings["store"])) as db:
            for _ in range(200):
                if (left := db.execute("SELECT count(*) FROM events").fetchone()[0]) <= 1:
                    break
                time.sleep(0.05)
        assert left == 1
        assert draw(http, kept)["ids"] == [0]


def test_a_newer_format_is_refused(store):
    with closing(open_store(store)) as opened, opened.write() as db:
        db.query("UPDATE store_format SET version = version + 1")
    with pytest.raises(ScoutError, match="newer"):
        open_store(store)


def test_a_file_that_is_no_store_is_refused_and_left_alone(tmp_path):
    (notes := tmp_path / "notes.txt").write_text("not a database\n" * 20)
    with pytest.raises(ScoutError, match="cannot open"):
        open_store(str(notes))
    assert notes.read_text() == "not a database\n" * 20
