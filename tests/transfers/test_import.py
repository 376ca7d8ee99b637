import asyncio
import json
import re

import httpx
import numpy as np
import pandas as pd
import pytest

from latent_scout_client import (
    AsyncClient,
    Client,
    ConflictError,
    InvalidRequestError,
    NotFoundError,
    _import_bodies,
)


@pytest.fixture
def rows_of(tmp_path):
    """A study's export, without what names the study."""

    def rows_of(study):
        study.export(path := tmp_path / "rows.jsonl")
        rows = [json.loads(line) for line in path.read_bytes().splitlines()]
        return [row | {"study": None, "session": None} for row in rows]

    return rows_of


@pytest.fixture
def exported(local, study, fill, tmp_path):
    fill(local, study)
    for form in ("jsonl", "csv"):
        local.study(study).export(tmp_path / f"study.{form}")
    return tmp_path / "study.jsonl", tmp_path / "study.csv"


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_sessions_go_on_as_they_would_have(local, scout, study, exported, rows_of, form):
    source, copy = local.study(study), scout.study(f"{study}-copy")
    path = exported[form == "csv"]
    assert copy.import_file(path) == {"added": 32, "present": 0}
    assert copy.import_file(path) == source.import_file(path) == {"added": 0, "present": 32}
    assert rows_of(copy) == rows_of(source)
    ours, theirs = (
        {found["prompt"]: client.get_session(found["id"]) for found in client.sessions(study=name)}
        for client, name in ((local, study), (scout, copy.name))
    )
    assert len(theirs) == 6
    for prompt, session in ours.items():
        assert theirs[prompt].label([4], ["was pending"]) == session.label([4], ["was pending"])
        expected, draw = session.next(2), theirs[prompt].next(2)
        assert np.array_equal(draw.ids, expected.ids)
        assert np.array_equal(draw.z, expected.z)


def test_guided_is_as_warm_as_it_was(local, scout, study, teach, tmp_path):
    source, copy = local.study(study), scout.study(f"{study}-copy")
    for round in range(3):  # a session's rounds lie far apart in the order of labels
        teach(source, list("abcdefgh"), round=round)
    source.export(tmp_path / "study.csv")
    copy.import_file(tmp_path / "study.csv")
    expected = teach(source, ["new"])
    assert np.array_equal(teach(copy, ["new"]), expected)
    assert not np.allclose(teach(scout.study(f"{study}-cold"), ["new"]), expected)


def test_an_interrupted_import_is_finished_by_the_next(
    local, sqlite_server, study, exported, rows_of, monkeypatch
):
    monkeypatch.setattr(_import_bodies, "_BYTES_A_REQUEST", 700)  # a few samples each
    sent = []

    def interrupt(request):
        sent.append(request)
        if len(sent) > 4:
            raise KeyboardInterrupt

    async def finish():
        async with AsyncClient(sqlite_server.url, verify=False) as scout:
            return await scout.study(f"{study}-copy").import_file(exported[0])

    hooks = {"request": [interrupt]}
    with Client(sqlite_server.url, verify=False, event_hooks=hooks) as scout:  # noqa: SIM117
        with pytest.raises(KeyboardInterrupt):
            scout.study(f"{study}-copy").import_file(exported[0])
    counts = asyncio.run(finish())
    assert 0 < counts["added"] == 32 - counts["present"] < 32
    assert rows_of(local.study(f"{study}-copy")) == rows_of(local.study(study))


def test_a_later_export_adds_what_is_new(local, study, rows_of, tmp_path):
    source, copy, path = local.study(study), local.study(f"{study}-copy"), tmp_path / "s.csv"
    session = local.session("p", study=study, mu=[0], std=[1], method="iid")
    session.label(session.next(2).ids[:1], ["a"])
    source.export(path)
    copy.import_file(path)
    session.next(1)
    session.label([0, 1], ["corrected", "b"], overwrite=True)
    source.export(path)
    with pytest.raises(ConflictError, match="different label"):
        copy.import_file(path)
    assert copy.import_file(path, overwrite=True) == {"added": 1, "present": 2, "overwritten": 1}
    assert rows_of(copy) == rows_of(source)


def test_files_that_pandas_saved_again(local, study, exported, rows_of, tmp_path):
    tables = pd.read_json(exported[0], lines=True), pd.read_csv(exported[1])
    savers = [
        lambda table, path: table.to_csv(path),
        lambda table, path: table.rename(columns=lambda c: c.replace("_", " ").title()).to_csv(
            path
        ),
        lambda table, path: table.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig"),
        lambda table, path: table.to_json(path, orient="records", lines=True),
    ]
    expected = pd.DataFrame(rows_of(local.study(study)))
    exact = ["prompt", "round", "id", "status", "label", "method", "worker", "settings"]
    for index, (table, save) in enumerate((table, save) for table in tables for save in savers):
        save(table.sample(frac=1, random_state=index), path := tmp_path / "saved")
        (copy := local.study(f"{study}-{index}")).import_file(path)
        found = pd.DataFrame(rows_of(copy))
        assert found[exact].equals(expected[exact])
        assert np.allclose(found["z"].tolist(), expected["z"].tolist(), rtol=0, atol=1e-8)
        assert copy.import_file(exported[0])["added"] == 0


def test_files_that_an_editor_saved_again(local, study, rows_of, tmp_path):
    session = local.session("p", study=study, mu=[0], std=[1], seed=1, method="kernel_sir")
    session.label(session.next(2, worker=4), [3, "b"])
    session.set_router([1], std=[1])
    (source := local.study(study)).export(path := tmp_path / "study.csv")
    table, expected = pd.read_csv(path), rows_of(source)
    lines = (tmp_path / "rows.jsonl").read_text().splitlines()
    floats = [json.loads(line.replace('"3"', "3"), parse_int=float) for line in lines]
    for index, text in enumerate(
        [
            "sep=;\r\n" + table.to_csv(sep=";", index=False),
            "Samples, by session\n,,\n\n" + table.to_csv(index=False) + " , ,\n",
            "[draft] Samples\n" + "\n".join(lines),
            json.dumps(list(map(json.loads, lines)), indent=2),
            "\n".join(map(json.dumps, floats)),
        ]
    ):
        path.write_text(text)
        assert (copy := local.study(f"{study}-{index}")).import_file(path)["added"] == 2
        assert rows_of(copy) == expected


def test_columns_that_are_not_imported_are_reported(local, sqlite_server, study, exported, command):
    pd.read_csv(path := exported[1]).assign(Notes="mine", unused=None).to_csv(path)
    with pytest.warns(UserWarning, match="not imported: notes$"):
        assert local.study(study).import_file(path)["ignored_columns"] == ["notes"]
    printed = command("import", path, "--study", study, "--url", sqlite_server.url)
    assert "not imported: notes" in printed


def test_a_file_that_is_cut_or_spoiled_changes_nothing(local, study, exported, tmp_path):
    lines, text = exported[0].read_bytes().splitlines(keepends=True), exported[1].read_bytes()
    table = pd.read_csv(exported[1])
    spoiled = [
        (b"".join(lines[:-1]), "31 rows, and total_rows says 32"),
        (b"".join(lines)[:-9], "line 32 is not one whole"),
        (b"".join(lines * 2), "twice"),
        (text[:-3], "cut short"),
        (text[:-200], "cut short"),
        (b"", "no samples"),
        (text.decode().encode("utf-16"), "not UTF-8"),
        (table.to_json(orient="records").encode()[:-1], "not one whole JSON array"),
        (table.to_json().encode(), 'orient="records"'),
        (text.partition(b"\n")[2], "column names"),
        (b'"' + text.decode("utf-8-sig").replace("\r", '"\r', 1).encode(), "another separator"),
        (pd.concat([table, table["labels"]], axis=1), "labels twice"),
        (table.assign(label=table["label"].replace("late", "Late")), "label differs"),
        (re.sub(rb'("seed":\d+)', rb"\1.0", b"".join(lines)), "seed was saved as .* lost digits"),
        (table.drop(columns="u"), "lacks the columns u"),
        (table.assign(label="edited"), "label differs"),
        (table.assign(status="pending"), "status must be"),
        (table.assign(u=table["u"].str[:20]), "u must be a JSON list"),
        (table[table["status"] != "failed"].drop(columns="total_rows"), "whole sessions"),
    ]
    copy, path = local.study(f"{study}-copy"), tmp_path / "spoiled"
    for content, message in spoiled:
        path.write_bytes(content if isinstance(content, bytes) else content.to_csv().encode())
        with pytest.raises(InvalidRequestError, match=message):
            copy.import_file(path)
    with pytest.raises(NotFoundError):
        copy.delete()
    table[table["prompt"] == "007"].drop(columns="total_rows").to_csv(path)
    assert copy.import_file(path)["added"] == 7


def part(prompt, **changes):
    samples = [{"status": "labelled", "label": "a"}, {"status": "failed"}]
    whole = {"session": "s", "prompt": prompt, "seed": 1, "router": {"mu": [0, 0], "L": [1, 1]}}
    return whole | {"u": [[1, 2], [3, 4]], "samples": samples} | changes


def test_a_request_is_all_or_nothing(http, scout, study):
    route, key = f"/v1/studies/{study}/import", {"Idempotency-Key": "k"}
    for _ in range(2):
        reply = http.post(route, json={"parts": [part("old", round=2)]}, headers=key)
        assert reply.json() == {"added": 2, "present": 0, "overwritten": 0, "merged": 0}
    for bad, status, field in [
        (part("old", round=2, seed=2), 409, "seed"),
        (part("old", round=2, u=[[1, 2], [3, 5]]), 409, "u"),
        (part("old", round=2, router={"mu": [1, 0], "L": [1, 1]}), 409, "router"),
        (part("old", round=1), 409, "round"),
        (part("old", round=3), 409, "u"),
        (part("new"), 422, "round"),
        (part("b", first_id=1), 422, "first_id"),
        (part("b", router=None), 422, "router"),
        (part("b", router={"mu": [0], "L": [1]}), 409, "mu"),
        (part("b", router={"mu": [0, 0], "L": [[1, 1], [1, 1]]}), 422, "L"),
        (part("b", router={"mu": [0, 0], "L": [0, 0]}), 422, "std"),
        (part("b", router={"mu": [0, 0], "L": [1, 0]}), 422, "u"),
        (part("b", u=[[1, 2]]), 422, "u"),
        (part("b", u=[[1, 2], [3, 1e300]]), 422, "u"),
        (part("b", samples=[{"status": "labelled"}] * 2), 422, "status"),
    ]:
        reply = http.post(route, json={"parts": [part("new"), bad]})
        assert (reply.status_code, reply.json()["field"]) == (status, field)
    assert [found["prompt"] for found in scout.sessions(study=study)] == ["old"]


def test_a_file_larger_than_the_body_limit(
    local, start_server, study, rows_of, command, monkeypatch, tmp_path
):
    small = start_server(max_body_bytes=2**20, api_key="secret")
    source = local.study(study)
    source.next(["long"], mu=np.zeros((1, 256)), std=np.ones((1, 256)), n=500, method="iid")
    source.next(["dense"], mu=np.zeros((1, 256)), L=np.tri(256)[None] / 3, method="iid")
    source.export(path := tmp_path / "study.csv")
    assert path.stat().st_size > 4 * 2**20
    arguments = "import", path, "--study", study, "--url", small.url
    with pytest.raises(SystemExit, match="set LATENT_SCOUT_API_KEY"):
        command(*arguments)
    monkeypatch.setenv("LATENT_SCOUT_API_KEY", "secret")
    assert "Added 501 samples" in command(*arguments)
    with Client(small.url, verify=False) as scout:
        assert rows_of(scout.study(study)) == rows_of(source)


def test_an_upload_that_stalled_is_sent_again(exported):
    replies = iter([httpx.Response(408), httpx.Response(200, json={"added": 32, "present": 0})])
    with Client(transport=httpx.MockTransport(lambda request: next(replies))) as scout:
        assert scout.study("s").import_file(exported[0])["added"] == 32


def labelled_rows(handle, path, labels, **more):
    handle.label(handle.next(["p", "q"], mu=[0], std=1, method="iid"), labels, **more)
    return lambda: handle.export(path) and list(map(json.loads, path.read_bytes().splitlines()))


def saved(rows, path):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def test_merges_come_with_any_session_and_never_change_in_silence(local, study, tmp_path):
    source, path = local.study(study), tmp_path / "rows.jsonl"
    export = labelled_rows(source, path, ["loop", "For Loop"])
    source.relabel({"For Loop": "loop"})
    last = export()[-1]
    del last["total_rows"]
    part = local.study(f"{study}-part")
    assert part.import_file(saved([last], tmp_path / "part.jsonl"))["merged"] == 1
    assert [row["label"] for row in part.best()] == ["loop"]

    source.relabel({"For Loop": "recursion"})
    with pytest.raises(ConflictError, match="merges 'For Loop' into 'loop'"):
        source.import_file(path)
    assert source.import_file(path, overwrite=True)["merged"] == 1
    assert source.import_file(path) == {"added": 0, "present": 2}


def test_an_import_can_start_a_warm_study(local, study, tmp_path):
    labelled_rows(local.study(study), path := tmp_path / "rows.jsonl", ["a", "b"])()
    warm = local.study(f"{study}-warm", warm_from=study)
    warm.import_file(path)
    assert warm.next(["p"]).ids.tolist() == [[1]]


@pytest.mark.parametrize("edit", [{"label": "100001"}, {"output": "if x:\n    return 1"}])
def test_a_small_edit_of_one_copy_is_noticed(local, study, tmp_path, edit):
    path, outputs = tmp_path / "rows.jsonl", ["if x:\nreturn 1", ""]
    first, second = labelled_rows(local.study(study), path, [100000, 1], outputs=outputs)()
    with pytest.raises(InvalidRequestError, match="differs from its exact copy"):
        local.study(f"{study}-copy").import_file(saved([first | edit, second], path))
