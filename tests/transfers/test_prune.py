import sys
from contextlib import closing

import pytest

from latent_scout.store import open_store

DAY = 24 * 3600


@pytest.fixture
def studies(local, sqlite_server, study):
    """Two studies that were last used 40 days ago, and one 20 days ago. Gives those that remain."""
    ages = {f"{study}-a": 40, f"{study}-b": 40, f"{study}-c": 20}
    for name in ages:
        local.session("p", study=name, mu=[0], std=[1])
    with closing(open_store(sqlite_server.settings["store"])) as store, store.write() as db:
        for name, days in ages.items():
            db.query("UPDATE studies SET updated = updated - ? WHERE name = ?", (days * DAY, name))
    return lambda: {found["name"][-1] for found in local.studies() if found["name"] in ages}


@pytest.fixture
def prune(command, sqlite_server):
    return lambda *options: command("prune", "--url", sqlite_server.url, "--older-than", *options)


def test_nothing_is_deleted_without_consent(studies, study, prune):
    assert f"{study}-a\tidle for 40.0 days" in prune(30, "--dry-run", "--yes")
    with pytest.raises(SystemExit, match="Add --yes"):
        prune(30)
    for days in (0, -1, "nan"):
        with pytest.raises(SystemExit, match="above 0"):
            prune(days, "--yes")
    assert studies() == {"a", "b", "c"}
    prune(30, "--yes")
    assert studies() == {"c"}


@pytest.mark.parametrize(("answer", "left"), [("y", {"b", "c"}), ("", {"a", "b", "c"})])
def test_a_study_used_while_the_question_is_open_stays(
    studies, study, local, prune, monkeypatch, answer, left
):
    def reply():
        local.study(f"{study}-b").next(["p"])
        return answer

    monkeypatch.setattr(sys.stdin, "isatty", lambda: True)
    monkeypatch.setattr("builtins.input", reply)
    prune(30)
    assert studies() == left
