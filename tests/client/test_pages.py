"""The snippets of the client's pages run as written, in the order that a reader meets them."""

import re
import shlex
from pathlib import Path

from latent_scout.cli import main

DOCS = Path(__file__).parents[2] / "docs"
URL = "http://127.0.0.1:8000"


def follow(page, url=None):
    names = {}
    for language, code in re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S):
        if language == "python":
            exec(code.replace(URL, url or URL), names)
            continue
        for line in code.splitlines():
            main(shlex.split(line, comments=True)[1:] + (["--url", url] if url else []))
    return names


def test_explore_and_export(start_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len(follow("explore.md")["solutions"]) > 60
    table = follow("export.md", start_server(store="job.db").url)["table"]
    assert table["status"].value_counts().to_dict() == {"labelled": 200}
    assert set(table["label"]) == {"loop", "recursion", "formula"}


def test_training_finds_more_strategies():
    found = follow("training.md")["found"]
    assert sum(found[-10:]) > sum(found[:10])
