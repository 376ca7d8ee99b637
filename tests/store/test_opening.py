"""What `--store` may name, and what becomes of it."""

import os
import shutil
import sqlite3
import subprocess
import sys
import traceback
from contextlib import closing

import psycopg
import pytest

from latent_scout.errors import ScoutError
from latent_scout.store import open_store
from store.rows import add, keys_in


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if "-shm" not in file.name}


@pytest.mark.parametrize("state", ["delete", "wal", "wal, after a crash"])
def test_another_programs_database_is_refused_with_no_byte_changed(tmp_path, state):
    (theirs := tmp_path / "theirs").mkdir()
    with closing(sqlite3.connect(theirs / "optuna.db")) as raw:
        raw.executescript(f"PRAGMA journal_mode = {state.split(',')[0]}; CREATE TABLE trials (id)")
        if "crash" in state:
            theirs = shutil.copytree(theirs, tmp_path / "crashed")
    before, names = contents(theirs), set(theirs.iterdir())
    with pytest.raises(ScoutError, match="another program's"):
        open_store(str(theirs / "optuna.db"))
    assert (contents(theirs), set(theirs.iterdir())) == (before, names)


@pytest.mark.parametrize("locked", ["file", "folder"])
def test_a_read_only_store_is_refused_with_no_file_left(tmp_path, locked):
    open_store(str(path := tmp_path / "store.db")).close()
    (tmp_path / "store.db-lock").unlink()
    (path if locked == "file" else tmp_path).chmod(0o555)
    # Root may write anywhere, until it gives that up.
    plain_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    serve = [sys.executable, "-m", "latent_scout", "serve", "--port", "0", "--store", path]
    result = subprocess.run([*plain_user, *serve], capture_output=True, text=True, timeout=60)
    assert result.returncode == 1 and "is read-only" in result.stderr
    assert list(tmp_path.iterdir()) == [path]


def test_a_read_only_database_is_refused(postgres):
    url = postgres.new_database()
    open_store(url).close()
    with pytest.raises(ScoutError, match="read-only"):
        open_store(f"{url}?options=-cdefault_transaction_read_only%3Don")


def test_a_key_value_string_connects(postgres):
    url = postgres.new_database()
    parts = f"host=127.0.0.1 port={postgres.port} user=scout dbname={url.rpartition('/')[2]}"
    with closing(open_store(f"password=sesame {parts}")) as store, closing(open_store(url)) as same:
        assert {add(store)} == keys_in(same)
        assert store.name == same.name


@pytest.mark.parametrize(
    "location",
    [
        "host=127.0.0.1 port={port} user=nobody password=sesame",
        "host=127.0.0.1;port={port};password=sesame",
        "Host=127.0.0.1;Password=sesame",
        "host=127.0.0.1 port={port} password=open sesame",
        "postgresql+psycopg://me:sesame@127.0.0.1/scout",
        "me:sesame@127.0.0.1/scout",
    ],
)
def test_a_password_is_written_nowhere(postgres, location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ScoutError) as refusal:
        open_store(location.format(port=postgres.port))
    assert "sesame" not in "".join(traceback.format_exception(refusal.value))
    assert not list(tmp_path.iterdir())


def test_a_path_may_have_odd_characters(tmp_path):
    path = tmp_path / "lr=0.1 seed=2" / "50%?#é.db"
    for _ in range(2):
        open_store(str(path)).close()
    assert {file.name for file in path.parent.iterdir()} == {path.name, f"{path.name}-lock"}


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(ScoutError, match=r"needs 3\.35"):
        open_store(str(tmp_path / "store.db"))


def test_a_commit_waits_for_the_disk_whatever_the_defaults(postgres, tmp_path):
    url = postgres.new_database()
    for default, used in [("off", "on"), ("remote_apply", "remote_apply")]:
        with psycopg.connect(url, autocommit=True) as admin:
            admin.execute(f"ALTER DATABASE {admin.info.dbname} SET synchronous_commit = {default}")
        with closing(open_store(url)) as store, store.write() as db:
            assert db.query("SHOW synchronous_commit") == [(used,)]
    with closing(open_store(str(tmp_path / "store.db"))) as store, store.write() as db:
        assert db.query("PRAGMA synchronous") + db.query("PRAGMA fullfsync") == [(2,), (1,)]
