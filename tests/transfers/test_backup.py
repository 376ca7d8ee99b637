import io
import sqlite3
import subprocess
import sys
from contextlib import closing

import httpx
import numpy as np
import pytest

from latent_scout.store import backup, open_store
from latent_scout.store.migrations import FORMAT_VERSION, tables
from latent_scout.store.schema import ReceiptRow
from latent_scout_client import Client


def receipts(*numbers):
    return [ReceiptRow(bytes([number]), b"", 1e12, bytes(number)) for number in numbers]


def read(location, sql):
    with closing(open_store(str(location))) as store, store.read() as db:
        return db.query(sql)


@pytest.fixture
def small_backup(command, tmp_path):
    with closing(open_store(str(tmp_path / "small.db"))) as store, store.write() as db:
        db.insert("receipts", receipts(1, 2, 3))
    command("export", "--store", tmp_path / "small.db", "-o", tmp_path / "small.jsonl")
    return tmp_path / "small.jsonl"


def test_work_goes_on_identically_after_a_move_and_back(
    start_server, postgres, command, fill, teach, tmp_path
):
    first = start_server()
    with Client(first.url, verify=False) as scout:
        fill(scout, "mixed")[2].delete()
        for prompts in ("abcd", "efgh", "abij", "klmn"):
            teach(scout.study("warm"), list(prompts))
        alone = scout.session(mu=[0, 0], std=[1, 1], method="iid").id

    def draw_once(server):
        url, key = f"{server.url}/v1/sessions/{alone}/next", {"Idempotency-Key": "k"}
        return httpx.post(url, json={"n": 2}, headers=key, verify=False).json()

    def go_on(server):
        with Client(server.url, verify=False) as scout:
            guided = [teach(scout.study("warm"), list(prompts)) for prompts in ("ax", "yz", "bc")]
            return np.array(guided).tolist(), scout.get_session(alone).next(2).z.tolist()

    answer = draw_once(first)
    files = [tmp_path / f"backup-{index}.jsonl" for index in range(3)]
    stores = [first.settings["store"], postgres.new_database(), tmp_path / "back.db"]
    for index, (location, file) in enumerate(zip(stores, files, strict=True)):
        if index:
            command("import", files[index - 1], "--store", location)
        command("export", "--store", location, "-o", file)
    assert files[0].read_bytes() == files[1].read_bytes() == files[2].read_bytes()
    moved = start_server(store=stores[1])
    assert answer["ids"] == [0, 1]
    assert draw_once(moved) == answer
    assert go_on(moved) == go_on(first)


def test_every_table_is_backed_up(tmp_path):
    made = read(tmp_path / "new.db", "SELECT name FROM sqlite_master WHERE type = 'table'")
    assert {name for (name,) in made} == {*tables(FORMAT_VERSION), "store_format"}
    assert all(tables(FORMAT_VERSION).values()), "a table needs a primary key"


def test_a_backup_is_one_moment_in_pages_of_any_size(store, tmp_path, monkeypatch):
    monkeypatch.setattr(backup, "_BYTES_AT_ONCE", 10)

    class WritesMeanwhile(io.BytesIO):
        def writelines(self, lines):
            super().writelines(lines)
            with source.write() as db:
                db.query("DELETE FROM receipts")

    with closing(open_store(store)) as source:
        with source.write() as db:
            db.insert("receipts", receipts(*range(20)))
        backup.back_up(source, file := WritesMeanwhile())
    with closing(open_store(str(tmp_path / "copy.db"))) as copy:
        backup.restore(copy, io.BytesIO(file.getvalue()))
    assert read(store, "SELECT * FROM receipts") == []
    assert read(tmp_path / "copy.db", "SELECT * FROM receipts ORDER BY key") == receipts(*range(20))


def test_a_spoiled_backup_creates_nothing(small_backup, command, tmp_path):
    lines = small_backup.read_bytes().splitlines(keepends=True)
    newer = b'{"latent_scout_backup":%d}\n' % (FORMAT_VERSION + 1)
    for content, message in [
        (lines[:-1], "cut short"),
        ([*lines[:2], lines[2][:9]], "cut short"),
        (lines[:1] + lines[2:], "damaged"),
        (lines * 2, "damaged"),
        ([newer, *lines[1:]], "newer than this release"),
        ([b'{"study":"s"}\n'], "not a backup"),
        ([], "not a backup"),
    ]:
        small_backup.write_bytes(b"".join(content))
        with pytest.raises(SystemExit, match=message):
            command("import", small_backup, "--store", tmp_path / "new.db")
    assert not (tmp_path / "new.db").exists()


def test_only_an_empty_store_is_filled(small_backup, command, store):
    small_backup.write_bytes(small_backup.read_bytes().replace(b"\n", b"\r\n"))
    command("import", small_backup, "--store", store)
    with pytest.raises(SystemExit, match="not empty"):
        command("import", small_backup, "--store", store)
    assert read(store, "SELECT * FROM receipts ORDER BY key") == receipts(1, 2, 3)


def test_a_mistyped_source_is_not_made_a_store(command, store, tmp_path):
    for _ in range(2):
        with pytest.raises(SystemExit, match="Check it"):
            command("export", "--store", store, "-o", tmp_path / "backup.jsonl")
    assert not list(tmp_path.iterdir())


def test_a_failed_backup_harms_no_file(small_backup, command, tmp_path):
    source, older = tmp_path / "small.db", small_backup.read_bytes()
    with pytest.raises(SystemExit, match="the store itself"):
        command("export", "--store", source, "-o", source)
    with pytest.raises(SystemExit, match="not a database"):
        command("export", "--store", small_backup, "-o", source)
    with closing(sqlite3.connect(source)) as raw:
        raw.execute("DROP TABLE deleted_sessions")  # the last one that is read
    with pytest.raises(SystemExit, match="deleted_sessions"):
        command("export", "--store", source, "-o", small_backup)
    assert small_backup.read_bytes() == older
    assert [file for file in tmp_path.iterdir() if "small.db" not in file.name] == [small_backup]


@pytest.mark.parametrize(
    "mishap",
    ["signal.raise_signal(signal.SIGTERM)", "resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9))"],
)
def test_a_backup_that_is_ended_or_has_no_room_leaves_no_partial_file(
    small_backup, tmp_path, mishap
):
    script = f"""
import resource, signal
from latent_scout.cli import main
from latent_scout.store import backup
backup._wrapped = lambda value: {mishap}
main(["export", "--store", "small.db", "-o", "new.jsonl"])
"""
    ended = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert ended.returncode and b"Traceback" not in ended.stderr
    assert [file for file in tmp_path.iterdir() if "small.db" not in file.name] == [small_backup]
