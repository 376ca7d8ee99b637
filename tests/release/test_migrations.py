"""An upgrade happens once and whole, and only when the store is opened for use."""

from contextlib import closing

import pytest

from latent_scout.cli import main
from latent_scout.store import migrations, open_existing_store, open_store
from replicas.callers import side_by_side


def backup_of(location, folder):
    main(["export", "--store", location, "-o", str(folder / "backup.jsonl")])
    return (folder / "backup.jsonl").read_bytes()


def test_replicas_that_start_together_upgrade_it_once(old_store):
    for store in side_by_side(lambda _: open_store(old_store), range(6)):
        with closing(store), store.read() as db:
            assert db.query("SELECT * FROM store_format") == [(migrations.FORMAT_VERSION,)]


def test_a_backup_and_a_failed_upgrade_leave_it_as_it_was(
    old_store, released, tmp_path, monkeypatch
):
    *steps, last = migrations.STEPS
    with monkeypatch.context() as patch:
        patch.setattr(migrations, "STEPS", [*steps, f"{last}; DROP TABLE not_there"])
        with pytest.raises(Exception, match="not_there"):
            open_store(old_store)
    for _ in range(2):
        assert backup_of(old_store, tmp_path) == (released / "backup.jsonl").read_bytes()


def test_a_released_server_that_was_left_running_cannot_write(old_store):
    with closing(open_existing_store(old_store)) as old:

        def begin_a_write():
            with old.write() as db:
                return db.query("SELECT s.id, s.key, s.dim FROM sessions s")

        assert begin_a_write()
        open_store(old_store).close()
        with pytest.raises(Exception, match=r"s\.dim"):
            begin_a_write()
