"""The examples in the docs run as written, and the links lead somewhere."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def example(page, language, server):
    [code] = re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
    return code.replace("http://127.0.0.1:8000", server.url)


@pytest.mark.parametrize(("page", "most"), [("README.md", 2), ("docs/client.md", 4)])
def test_the_python_examples(page, most, sqlite_server, capsys):
    exec(example(page, "python", sqlite_server), {})
    assert 1 <= float(capsys.readouterr().out) <= most


def test_the_curl_walk_through(sqlite_server, needs):
    needs(shutil.which("curl"), "curl")
    script = example("README.md", "bash", sqlite_server)
    output = subprocess.check_output(["bash", "-euo", "pipefail", "-c", script], text=True)
    drawn, _, coverage = map(json.loads, output.splitlines())
    assert (len(drawn["z"]), coverage["curve"]) == (3, [1, 2, 2])


def test_links_between_pages():
    pages = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")]
    broken = [
        (page.name, target)
        for page in pages
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
        if not (page.parent / target).exists()
    ]
    assert not broken
