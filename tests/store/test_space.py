"""A store gives space back, and can be emptied on a full disk."""

import os
import shutil
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import httpx
import psutil
import pytest

import latent_scout
from latent_scout.cli import main
from latent_scout.engine.janitor import tidy
from latent_scout.lab.local_server import LocalServer
from latent_scout.store import open_store
from latent_scout.store.base import row_bytes
from replicas.callers import eventually
from rest import draw, ok, open_session
from store.rows import add, bytes_in, delete, keys_in

MB = 2**20
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def test_a_new_store_shrinks_by_itself(tmp_path):
    with closing(open_store(str(tmp_path / "store.db"))) as store:
        *gone, kept = (add(store, 4096, count=256) for _ in range(12))
        before = bytes_in(tmp_path)
        delete(store, *gone)
        tidy(store)
        assert bytes_in(tmp_path) < before / 4
        assert keys_in(store) == {kept}


def test_receipts_go_with_the_last_session_but_for_that_of_its_deletion(store):
    def receipts_after_tidying():
        tidy(opened)
        with opened.read() as db:
            return [data for (data,) in db.query("SELECT data FROM receipts")]

    with latent_scout.local(store) as scout, closing(open_store(store)) as opened:
        scout.session(study="only", mu=[0], std=[1]).next()
        assert len(receipts_after_tidying()) == 2
        scout.study("only").delete()
        assert receipts_after_tidying() == [b"[]"]


def test_compact_shrinks_an_upgraded_store(store, store_kind, tmp_path):
    def size():
        if store_kind == "sqlite":
            return bytes_in(Path(store).parent)
        with opened.read() as db:
            return db.query("SELECT pg_total_relation_size('events')")[0][0]

    if store_kind == "sqlite":
        shutil.unpack_archive(Path(__file__).parents[1] / "release/format_1.zip", tmp_path)
        shutil.copy(tmp_path / "store.db", store)
    with closing(open_store(store)) as opened:
        kept = keys_in(opened)
        delete(opened, add(opened, 1000, count=8000))
        tidy(opened)
        before = size()
        main(["compact", "--store", store])
        assert size() < before / 4
        assert keys_in(opened) == kept


class OnSmallDisk(LocalServer):
    """Its store is on a file system of 32 MB, which only it has."""

    def command(self):
        script = 'mount -t tmpfs -o size=32m none "$0" && exec "$@"'
        return [*OWN_MOUNTS, "sh", "-c", script, self.settings["store"].parent, *super().command()]


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's mount namespaces and prlimit")
@pytest.mark.parametrize("cause", ["its own data", "another program", "a quota"])
def test_a_full_disk_is_not_ready_until_a_study_is_deleted(tmp_path, cause):
    def draw_more(path):
        return http.post(f"{path}/next", json={"n": 256, "encoding": "base64"})

    if subprocess.run([*OWN_MOUNTS, "true"], capture_output=True).returncode:
        pytest.skip("this user may not mount a file system")
    router = {"mu": [0] * 256, "std": [1] * 256}
    with (
        OnSmallDisk(store=tmp_path / "store.db") as server,
        httpx.Client(base_url=server.url, verify=False) as http,
    ):
        disk = Path(f"/proc/{server.process.pid}/root{tmp_path}")
        kept, old = open_session(http, **router), open_session(http, study="old", **router)
        for _ in range(14):
            ok(draw_more(old))
        first = draw(http, kept)["z"]
        if cause == "another program":
            with suppress(OSError):
                (disk / "checkpoint.pt").write_bytes(os.urandom(32 * MB))
        elif cause == "a quota":
            psutil.Process(server.process.pid).rlimit(psutil.RLIMIT_FSIZE, (12 * MB, 12 * MB))
        refusal = next(reply for _ in range(64) if not (reply := draw_more(old)).is_success)
        assert refusal.status_code == 503 and "disk" in refusal.json()["detail"]
        assert http.get("/readyz").status_code == 503

        main(["prune", "--older-than", "1e-9", "--yes", "--url", server.url])
        eventually(lambda: http.get("/readyz").is_success)
        assert ok(http.get(f"{kept}/samples"))["samples"][0]["z"] == first[0]
        eventually(lambda: draw_more(kept).is_success)


def test_a_large_write_goes_in_statements_of_a_few_megabytes(store, monkeypatch):
    def query(db, sql, parameters=()):
        sizes.append(row_bytes(parameters))
        return plain_query(db, sql, parameters)

    with closing(open_store(store)) as opened:
        with opened.read() as db:
            sizes, plain_query = [], type(db).query
        monkeypatch.setattr(type(db), "query", query)
        add(opened, 5 * MB, count=4)
        assert 5 * MB <= max(sizes) < 6 * MB
        with opened.read() as db:
            assert db.query("SELECT length(floats) FROM events") == [(5 * MB,)] * 4
