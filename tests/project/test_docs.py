"""Every snippet of the manual runs as written, and every link leads somewhere."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest

import latent_scout
from latent_scout.lab.sequences.generator import WEIGHTS
from latent_scout.settings import Settings
from latent_scout_client import Client
from project.manual import CANNOT_RUN, FENCE, PAGES, ROOT, Reader, text_of

# How the blocks begin that need the set-up of another test.
RUN_ELSEWHERE = {
    # tests/engine/test_own_methods.py
    "docs/own-method.md": ("from dataclasses", "[project]"),
    # tests/examples/test_generation_server.py
    "examples/generation_server/README.md": ("curl localhost:8001/generate",),
}
TESTED = []


def follows(*pages):
    """Marks the test that follows these pages. Any other page is followed with no set-up."""
    TESTED.extend(pages)
    return lambda test: test


@pytest.fixture
def reader(start_server, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Reader(start_server)


@pytest.fixture
def served_reader(reader, sqlite_server):
    reader.url = sqlite_server.url
    return reader


@follows("README.md")
def test_the_readme_ends_with_solutions_with_or_without_a_server(served_reader):
    served_reader.follow("README.md")
    alone = served_reader.names["solutions"]
    assert len(alone) > 32 * 5 and all(row["output"] and row["label"] for row in alone)

    [code] = [code for info, code in FENCE.findall(text_of("README.md")) if info == "python"]
    moved, changed = re.subn(r"with .* as scout:  # or (.*)", r"with \1 as scout:", code)
    assert changed == 1
    served_reader.run_block("python", moved)
    assert served_reader.names["solutions"] != alone
    assert len(served_reader.names["solutions"]) > 32 * 5


@follows("docs/tutorial.md")
def test_the_tutorial(reader):
    reader.follow("docs/tutorial.md")
    curve = reader.names["report"]["curve"]
    assert 5.5 < curve[15]["mean"] < 7.5 and curve[-1]["k"] == 24
    assert reader.names["comparison"]["verdict"] == "saving"
    exported = Path("train.jsonl").read_text("utf-8").splitlines()
    assert list(map(json.loads, exported)) == reader.names["solutions"]
    assert "guided-2" in Path("report.html").read_text("utf-8")


@follows("docs/explore.md", "docs/export.md")
def test_explore_and_then_export(reader):
    reader.follow("docs/explore.md")
    assert len(reader.names["solutions"]) > 60
    reader.run_command("latent-scout serve --store job.db")
    reader.follow("docs/export.md")
    table = reader.names["table"]
    assert table["status"].value_counts().to_dict() == {"labelled": 200}
    assert set(table["label"]) == {"loop", "recursion", "formula"}


@follows("docs/training.md")
def test_training_finds_more_strategies(reader):
    reader.follow("docs/training.md")
    assert sum(reader.names["found"][-10:]) > sum(reader.names["found"][:10])


@follows("docs/studies.md")
def test_the_comparison_shows_a_saving(reader):
    reader.follow("docs/studies.md")
    assert reader.names["comparison"]["saving"]["low"] > 1


@follows("docs/client.md")
def test_the_client_page(served_reader, capsys):
    served_reader.follow("docs/client.md")
    assert 1 <= int(capsys.readouterr().out) <= 4


@follows("docs/api.md")
def test_the_curl_walk_through(served_reader, needs):
    needs(shutil.which("curl"), "curl")
    served_reader.follow("docs/api.md")
    drawn, _, coverage = map(json.loads, served_reader.printed.splitlines())
    assert (len(drawn["z"]), coverage["curve"]) == (3, [1, 2, 2])


@follows("docs/credit.md")
def test_credit_gives_the_numbers_on_its_page(reader, capsys):
    reader.follow("docs/credit.md")
    assert "[1, 0]" in capsys.readouterr().out
    assert reader.names["credit"].rewards[2] == pytest.approx([1, 1.156, 1.188], abs=5e-4)


@follows("docs/dashboard.md")
def test_the_saved_report(served_reader):
    with Client(served_reader.url) as scout:
        for name in ("demo-guided", "demo-iid"):
            scout.study(name).explore(["a", "b"], lambda _, z: z.argmax(1), mu=[0, 0], std=1)
    served_reader.follow("docs/dashboard.md")
    assert "demo-iid" in Path("report.html").read_text("utf-8")


@follows("docs/operations.md")
def test_a_store_that_is_in_use_is_backed_up(reader):
    with latent_scout.local("latent-scout.db") as scout:
        session = scout.session(mu=[0], std=[1], method="iid")
        reader.follow("docs/operations.md")
        with latent_scout.local("restored.db") as restored:
            assert restored.get_session(session.id).next().z == session.next().z


@follows("docs/generator.md")
def test_the_generators_page(reader, capsys):
    Path("one-model").mkdir()
    shutil.copy(WEIGHTS / "sum_d2.npz", "one-model")
    reader.follow("docs/generator.md")
    assert "sum_d2" in capsys.readouterr().out


@follows("docs/evaluation.md")
def test_evaluating_a_generator_of_ones_own(reader, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())  # the command adds its folder
    reader.follow("docs/evaluation.md")
    assert sys.modules.pop("my_model").generator.dim == 4
    assert "guided" in Path("evaluation-results/results.json").read_text("utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if page not in TESTED])
def test_any_other_page(reader, page):
    reader.follow(page, but=RUN_ELSEWHERE.get(page, ()))


@pytest.mark.parametrize(("info", "code"), [("json", "{}\n"), ("sh", "ls\n"), ("", "x\n")])
def test_a_block_that_nothing_runs_fails(reader, info, code):
    with pytest.raises(AssertionError, match="Nothing runs"):
        reader.run_block(info, code)


def test_what_cannot_run_is_still_in_the_manual_and_its_make_targets_exist():
    code = "".join(code for page in PAGES for _, code in FENCE.findall(text_of(page)))
    assert not [start for start in CANNOT_RUN if f"\n{start}" not in f"\n{code}"]
    targets = re.findall(r"^([\w-]+):", text_of("Makefile"), re.MULTILINE)
    assert set(re.findall(r"^make ([\w-]+)", code, re.MULTILINE)) <= set(targets)


def test_operations_lists_every_setting_but_the_limits():
    page = text_of("docs/operations.md")
    assert not [n for n in Settings.model_fields if f"`{n}`" not in page and "max_" not in n]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, "examples/latents_2d.ipynb"])
def test_links_and_their_anchors(page):
    prose = re.sub(r"`.*?`", "", FENCE.sub("", text_of(page)))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_links_to_every_page():
    assert not [p for p in PAGES if p != "README.md" and f"]({p})" not in text_of("README.md")]
