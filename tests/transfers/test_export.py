import asyncio
import csv
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import numpy as np
import pandas as pd
import pytest

from latent_scout.errors import Conflict
from latent_scout.reports import exporting
from latent_scout.store import open_store
from latent_scout_client import AsyncClient, Client, NotFoundError, TransportError


def test_rows_are_the_samples_of_every_round(scout, http, study, fill):
    sessions = fill(scout, study)
    rows = [json.loads(line) for line in http.get(f"/v1/studies/{study}/export").text.splitlines()]
    expected = {}
    for session, round in [*((session, 0) for session in sessions), (sessions[0], 7)]:
        page = http.get(f"/v1/sessions/{session.id}/samples", params={"round": round}).json()
        for sample in page["samples"]:
            del sample["diagnostics"], sample["original_label"]
            expected[session.id, sample["id"]] = sample | {"round": round, "prompt": session.prompt}
    assert len(rows) == len(expected) == 32
    for row in rows:
        assert row.items() >= expected.pop((row["session"], row["id"])).items()


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_pandas_defaults_keep_every_label_apart(local, study, fill, awkward_labels, tmp_path, form):
    fill(local, study)
    path = tmp_path / f"study.{form}"
    assert local.study(study).export(path) == 32
    if form == "csv":
        table = pd.read_csv(path)
        table["labels"] = table["labels"].map(json.loads, na_action="ignore")
    else:
        table = pd.read_json(path, lines=True)
    assert list(table) == list(exporting.COLUMNS)
    counts = {"labelled": 19, "invalid": 1, "pending": 6, "failed": 6}
    assert table["status"].value_counts().to_dict() == counts
    sent = [[one] if isinstance(one, str) else sorted(one or []) for one in awkward_labels]
    assert sorted(table["labels"].dropna()) == sorted([*sent, ["late"], ["late"]])


def test_no_csv_cell_is_a_formula(local, sqlite_server, study, fill):
    fill(local, study)
    reply = httpx.get(f"{sqlite_server.url}/v1/studies/{study}/export?format=csv", verify=False)
    for separator in ";\t,":  # a spreadsheet takes the one of its language, whatever the file has
        rows = csv.reader(io.StringIO(reply.text, newline=""), delimiter=separator)
        cells = {cell for row in rows for cell in row}
        assert {cell for cell in cells if cell.lstrip(' "').startswith(tuple("=+-@"))} <= {"-1"}
    assert {cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))} == {"-1"}
    assert cells >= {"'=1+1", "'=HYPERLINK(1)", "'=w", "007", "NA", "递归", 'two\nlines, "quoted"'}


def test_an_export_is_one_moment_or_fails(scout, server, study):
    session = scout.session("p", study=study, mu=[0], std=[1], method="iid")
    draw = session.next(2)
    store = open_store(server.settings["store"])
    with store.snapshot() as db:
        contents = exporting.contents_of(db, study)
    session.label(draw.ids, ["a", "b"])
    session.next(3)
    assert [row["status"] for row in exporting.rows_of(store, contents)] == ["pending"] * 2
    session.delete()
    with pytest.raises(Conflict, match="deleted during the export"):
        list(exporting.rows_of(store, contents))
    store.close()


def test_a_study_with_no_samples_and_one_that_is_missing(local, study, tmp_path):
    with pytest.raises(NotFoundError):
        local.study(study).export(tmp_path / "study.csv")
    assert not list(tmp_path.iterdir())
    local.session("p", study=study, mu=[0], std=[1])
    assert local.study(study).export(tmp_path / "study.csv") == 0
    assert pd.read_csv(tmp_path / "study.csv").empty


WHOLE = b'{"row":1,"total_rows":2}\n{"row":2,"total_rows":2}\n'


@pytest.fixture
def flaky_proxy():
    """It drops the second line of its first reply. `states_length` makes that show in HTTP."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("X-Total-Rows", "2")
            if proxy.states_length:
                self.send_header("Content-Length", str(len(WHOLE)))
            self.end_headers()
            self.wfile.write(next(replies))

    replies = iter([WHOLE.splitlines(keepends=True)[0], WHOLE])
    with HTTPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.url = f"http://127.0.0.1:{proxy.server_port}"
        threading.Thread(target=proxy.serve_forever, args=[0.01]).start()
        yield proxy
        proxy.shutdown()


@pytest.mark.parametrize("kind", [Client, AsyncClient])
def test_a_broken_download_starts_again(flaky_proxy, tmp_path, kind):
    flaky_proxy.states_length = True
    rows = kind(flaky_proxy.url, verify=False).study("s").export(tmp_path / "s.jsonl")
    assert (asyncio.run(rows) if kind is AsyncClient else rows) == 2
    assert (tmp_path / "s.jsonl").read_bytes() == WHOLE


def test_a_short_download_that_ends_cleanly_replaces_nothing(flaky_proxy, tmp_path):
    flaky_proxy.states_length = False
    (path := tmp_path / "s.jsonl").write_text("older")
    with pytest.raises(TransportError, match="cut short"):
        Client(flaky_proxy.url, verify=False).study("s").export(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["older"]


def test_the_commands(local, sqlite_server, study, command, tmp_path):
    z = local.study(study).next(["p"], mu=[[0, 0]], std=[[1, 1]], n=3).z[0]
    url, path = ("--url", sqlite_server.url), tmp_path / "study.csv"
    printed = command("export", study, *url)
    assert np.array_equal([json.loads(line)["z"] for line in printed.splitlines()], z)
    assert "3 samples" in command("export", study, *url, "-o", path)
    assert "Added 3 samples" in command("import", path, "--study", f"{study}-2", *url)
    for arguments, message in [
        (("export", "no-such-study", *url), "no such study"),
        (("export", study, *url, "-o", tmp_path / "study.xlsx"), "jsonl or csv"),
        (("export", study, *url, "-o", tmp_path / "none" / "study.csv"), "does not exist"),
        (("export", study, "--url", "localhost:8000"), "http://"),
        (("import", tmp_path / "none.csv", "--study", study, *url), "No such file"),
        (("import", path, "--study", "a b", *url), "letters, digits"),
    ]:
        with pytest.raises(SystemExit, match=message):
            command(*arguments)
