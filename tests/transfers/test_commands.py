"""The commands on studies, through a server and on a store."""

import json
import sys

import pandas as pd
import pytest

import latent_scout
from latent_scout.cli import export_command


@pytest.fixture
def job(store):
    with latent_scout.local(store) as scout:
        for name in ("first", "second"):
            draw = scout.study(name).next([1, 2, 3], mu=[0], std=1, n=2, method="iid")
            outputs, scores = [["worse", "=better"]] * 3, [[-1.5, -0.5]] * 3
            scout.study(name).label(draw, [["a", "a"]] * 3, outputs=outputs, scores=scores)
    return "--store", store


def test_a_store_needs_no_server(job, command, tmp_path, monkeypatch):
    def names():
        return [study["name"] for study in json.loads(command("studies", *job, "--json"))]

    assert command("studies", *job).splitlines()[1].split()[:4] == ["first", "3", "6", "1"]
    monkeypatch.setattr(export_command, "BEST_A_PAGE", 2)
    best = map(json.loads, command("export", "first", "--best", *job).splitlines())
    assert [(row["prompt"], row["output"]) for row in best] == [(p, "=better") for p in (1, 2, 3)]
    assert "3 samples" in command("export", "first", "--best", *job, "-o", tmp_path / "best.csv")
    assert pd.read_csv(tmp_path / "best.csv")[["output", "score"]].values[0].tolist() == [
        "'=better",
        -0.5,
    ]
    command("export", "first", *job, "-o", path := tmp_path / "first.csv")
    assert "Added 6" in command("import", path, "--study", "new", "--store", tmp_path / "new.db")
    assert "Idle studies: 0" in command("prune", "--older-than", 1, *job)

    with pytest.raises(SystemExit, match="no study third, so nothing was deleted"):
        command("delete", "first", "third", "--yes", *job)
    with pytest.raises(SystemExit, match="Add --yes"):
        command("delete", "first", *job)
    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    for answer, left in (("", ["first", "second"]), ("y", ["second"])):
        monkeypatch.setattr("builtins.input", lambda answer=answer: answer)
        command("delete", "first", *job)
        assert names() == left


def test_a_mistyped_store_is_not_made(command, tmp_path):
    for arguments in (
        ["studies"],
        ["export", "s"],
        ["report", "s"],
        ["delete", "s", "--yes"],
        ["prune", "--older-than", 1],
    ):
        with pytest.raises(SystemExit, match="store"):
            command(*arguments, "--store", tmp_path / "typo.db")
    assert not list(tmp_path.iterdir())


def test_an_export_never_replaces_its_store(command, tmp_path):
    latent_scout.local(path := tmp_path / "job.db").close()
    with pytest.raises(SystemExit, match="the store itself"):
        command("export", "s", "--store", path, "--format", "csv", "-o", path)
