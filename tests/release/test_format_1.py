"""All that release 0.1.0 stored is still there, and work goes on from it as it would have."""

import json
import time
from contextlib import closing

import httpx
import pytest

from latent_scout.cli import main
from latent_scout.store import open_store
from rest import ok

# What a study's model says, which gets better from one release to the next.
LEARNED = {"p_new", "model_version"}


def assert_holds(found, expected, place):
    """Fields may have been added."""
    if isinstance(expected, dict):
        for name in expected.keys() - LEARNED:
            assert name in found, f"{place}.{name}"
            assert_holds(found[name], expected[name], f"{place}.{name}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{place}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-12, abs=1e-9), place
    else:
        assert found == expected, place


def rows_of(export):
    return [json.loads(line) for line in export.splitlines()]


def assert_everything_is_there(location, start_server, replies, released):
    with closing(open_store(location)) as store, store.write() as db:
        db.query("UPDATE receipts SET created = ?", [time.time()])  # they last only a day
    with httpx.Client(base_url=start_server(store=location).url, verify=False) as http:
        exported = rows_of(http.get("/v1/studies/mixed/export").content)
        assert_holds(exported, rows_of((released / "mixed.jsonl").read_bytes()), "export")
        for call in replies["retries"] + replies["reads"] + replies["later_writes"]:
            assert_holds(ok(http.request(**call["request"])), call["reply"], call["request"]["url"])
        body = {"prompts": ["problem 0"], "n": 2}
        guided = ok(http.post("/v1/studies/trained/next", json=body))
        assert guided["ids"] == [[24, 25]] and guided["model_version"]


def test_its_store_opens_whole(old_store, start_server, replies, released):
    assert_everything_is_there(old_store, start_server, replies, released)


def test_its_backup_restores_whole(store, start_server, replies, released):
    main(["import", str(released / "backup.jsonl"), "--store", store])
    assert_everything_is_there(store, start_server, replies, released)


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_its_export_imports_whole(sqlite_server, study, released, ending):
    main(["import", f"{released}/mixed.{ending}", "--study", study, "--url", sqlite_server.url])
    export = httpx.get(f"{sqlite_server.url}/v1/studies/{study}/export", verify=False).content

    def samples(export):
        rows = sorted(rows_of(export), key=lambda row: (str(row["prompt"]), row["id"]))
        return [{k: row[k] for k in row.keys() - {"study", "session", "row"}} for row in rows]

    assert_holds(samples(export), samples((released / "mixed.jsonl").read_bytes()), "export")
