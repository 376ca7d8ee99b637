"""One SQLite file under several writers, a fork and Ctrl-C."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import latent_scout
from latent_scout.store import open_store
from latent_scout.store.sqlite.connection import Connection
from replicas.callers import ROUTER, eventually, side_by_side
from store.rows import add, keys_in


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "store.db")


def test_nobody_can_write_during_a_checkpoint(path, monkeypatch):
    def query(db, sql, parameters=()):
        if "wal_checkpoint" in sql:
            with closing(sqlite3.connect(path, timeout=0)) as intruder:
                try:
                    intruder.execute("BEGIN IMMEDIATE")
                    outcomes.append("began")
                except sqlite3.OperationalError as error:
                    outcomes.append(str(error))
        return plain_query(db, sql, parameters)

    outcomes, plain_query = [], Connection.query
    monkeypatch.setattr(Connection, "query", query)
    with closing(open_store(path)) as first, closing(open_store(path)) as second:
        keys = side_by_side(lambda store: [add(store, 2**20) for _ in range(12)], [first, second])
        eventually(lambda: outcomes)
        first.compact()
        assert keys_in(second) == {*keys[0], *keys[1]}
        for connection in (first.read, first.write):
            with connection() as db:
                assert db.query("PRAGMA wal_autocheckpoint") == [(0,)]
    assert set(outcomes) == {"database is locked"}


def test_the_log_stays_short(path):
    with closing(open_store(path)) as store:
        for _ in range(40):
            add(store, 2**20)
            if store._timer:
                store._timer.join()
        assert Path(f"{path}-wal").stat().st_size < 6 * 2**20


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_keeps_its_writes_when_its_parent_closes(path):
    (to_child, from_parent), (to_parent, from_child) = os.pipe(), os.pipe()
    parents = latent_scout.local(path)
    parents.session(**ROUTER)
    if not (child := os.fork()):
        try:
            (own := latent_scout.local(path)).session(**ROUTER)
            os.write(from_child, b".")
            os.read(to_child, 1)
            own.session(**ROUTER)
            os._exit(0)  # with nothing closed, as a pool's worker ends
        finally:
            os._exit(1)
    os.close(from_child)
    os.read(to_parent, 1)
    assert len(parents.sessions()) == 2
    parents.close()
    os.write(from_parent, b".")
    assert os.waitpid(child, 0)[1] == 0
    with closing(open_store(path)) as store:
        assert len(keys_in(store)) == 3


def test_ctrl_c_in_a_transaction_changes_nothing_and_holds_nothing(store):
    with closing(open_store(store)) as opened, closing(open_store(store)) as other:
        kept = add(opened)
        with pytest.raises(KeyboardInterrupt), opened.write() as db:
            db.query("DELETE FROM events")
            raise KeyboardInterrupt
        assert {kept, add(other), add(opened)} == keys_in(opened)
