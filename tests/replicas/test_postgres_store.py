"""The PostgreSQL store by itself: secrets, connections and query plans."""

import time
import traceback
from contextlib import closing

import psycopg
import pytest

from latent_scout.errors import ScoutError
from latent_scout.store import open_store, reads, report_reads, writes
from latent_scout.store.schema import Event, OutputRow, ReceiptRow, SessionRow, StudyRow
from replicas.callers import eventually, side_by_side


@pytest.mark.parametrize(
    "password", ["sesame", "open%sesame", "open@sesame", "open/sesame", "1/sesame", "a sesame"]
)
def test_an_error_never_shows_the_password(cluster, password):
    url = f"postgresql://nobody:{password}@127.0.0.1:{cluster.port}/postgres"
    with pytest.raises(ScoutError, match=r"Percent-encode|\"nobody\" does not exist") as refusal:
        open_store(url)
    assert "sesame" not in "".join(traceback.format_exception(refusal.value))


def test_threads_take_turns_at_the_connection_limit_and_give_spare_ones_back(cluster, study):
    def work(_):
        with store.snapshot() as db:
            time.sleep(0.05)
            return db.query("SELECT pg_backend_pid()")[0]

    def connections():
        sql = "SELECT count(*) FROM pg_stat_activity WHERE usename = %s"
        return admin.execute(sql, [role]).fetchone()[0]

    url, role = cluster.new_database(), study.replace("-", "_")
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {role} LOGIN CONNECTION LIMIT 2")
        admin.execute(f"GRANT ALL ON SCHEMA public TO {role}")
        with closing(open_store(url.replace("scout@", f"{role}@"))) as store:
            assert len(set(side_by_side(work, range(12)))) <= 2
            eventually(lambda: connections() == 1)


def add_sessions(db, keys):
    db.insert("sessions", [SessionRow(k, f"s{k}", None, 2, 0.0, b"{}", None) for k in keys])
    db.insert("events", [Event(k, 0, 0, "router", 0, 1, k, 0, b"{}", None) for k in keys])
    db.insert("outputs", [OutputRow(k, 0, None, b"text") for k in keys])
    db.insert("receipts", [ReceiptRow(b"%d" % k, b"", 1.0, b"") for k in keys])


def look_up(db, keys):
    ids = [f"s{key}" for key in keys]
    assert len(db.lock_sessions(ids)) == len(reads.heads(db, ids)) == len(reads.sessions(db, keys))
    reads.events(db, [(key, 0, 0, 9) for key in keys])
    reads.receipts(db, [b"%d" % keys[-1]])
    reads.label_events(db, 1, keys[-1] - 3, keys[-1])
    report_reads.events_since(db, StudyRow(1, "s", 2), 9997)
    reads.outputs(db, [(key, 0, 9) for key in keys])
    reads.round_starts(db, keys[-1], 0)
    reads.session_page(db, {"study": "other"}, 10, 0)
    writes.purge_receipts(db, before=0.0, limit=256)


def pages_read(db):
    sql = "SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class WHERE oid >= 16384"
    return db.query(sql)[0][0]


@pytest.mark.parametrize("analysed_at", [None, 0, 3, 100])
def test_plans_made_for_small_tables_read_little_of_large_ones(cluster, analysed_at):
    with closing(open_store(cluster.new_database())) as store, store.write() as db:
        add_sessions(db, range(analysed_at or 0))
        if analysed_at is not None:
            db.query("ANALYZE sessions, events, outputs, receipts")
        for _ in range(12):  # by then every statement is prepared, and its plan is kept
            look_up(db, [1, 2])
        add_sessions(db, range(100, 10_000))
        log = range(1, 5000)
        db.insert("events", [Event(5000, 0, n, "draw", n, None, None, 0, b"", b"") for n in log])
        before = pages_read(db)
        look_up(db, [5000, 9000])
        assert 0 < pages_read(db) - before < 80
