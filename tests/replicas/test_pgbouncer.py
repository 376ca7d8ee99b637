"""Behind a real PgBouncer in transaction mode, where transactions share a few sessions."""

import shutil
import subprocess
from contextlib import closing

import psycopg
import pytest

from latent_scout.cli import main
from latent_scout.lab.local_server import free_port
from latent_scout.store import open_store
from replicas.callers import (
    ROUTER,
    assert_stored,
    connect,
    draw_and_label,
    eventually,
    is_listening,
    side_by_side,
)


@pytest.fixture
def pooled(needs, cluster):
    program = shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")
    port, settings = free_port(), cluster.folder / "pgbouncer.ini"
    settings.write_text(f"""
[databases]
* = host=127.0.0.1 port={cluster.port} user=scout
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = 3
server_round_robin = 1
""")
    command = [needs(program, "PgBouncer"), "--quiet", settings]
    with subprocess.Popen(command, user=cluster.user, cwd="/") as process:
        try:
            eventually(lambda: is_listening(port))
            yield cluster.new_database().replace(f":{cluster.port}/", f":{port}/")
        finally:
            process.kill()


def test_callers_and_backups_work_and_leave_no_setting_behind(pooled, start_server, tmp_path):
    with connect(start_server(store=pooled)) as scout:
        sessions = [scout.session(f"p{n}", study="s", method="iid", **ROUTER) for n in range(4)]
        seen = side_by_side(lambda n: draw_and_label(sessions[n % 4], n, [1, 2] * 5), range(8))
        for number, session in enumerate(sessions):
            assert_stored(session, seen[number::4])
        study = scout.study("s")
        draw = study.next(list("abcdefgh"), mu=[[0, 0]] * 8, std=[[1, 1]] * 8, n=4)
        study.label(draw, draw.z.argmax(axis=-1))
        assert study.report()["sessions"] == 12
    main(["export", "--store", pooled, "-o", str(tmp_path / "backup.jsonl")])
    with closing(open_store(pooled)) as store, store.write() as db:
        assert db.query("SHOW idle_in_transaction_session_timeout") == [("5s",)]
    with psycopg.connect(pooled, autocommit=True, prepare_threshold=None) as other:
        assert {other.execute("SHOW enable_seqscan").fetchone() for _ in range(6)} == {("on",)}
