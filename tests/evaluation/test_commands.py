import csv
import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import httpx
import psutil
import pytest

from latent_scout.cli import main
from latent_scout.lab.evaluation import publish
from latent_scout.lab.evaluation.arms import DEMO_DIM, DEMO_TASK
from latent_scout_client import Client

SMALL = ["--prompts", "8", "--repeats", "2", "--reference", "64"]
WIDE = """
from dataclasses import dataclass
from latent_scout.sampling.base import Draws, Method, parameter
@dataclass(frozen=True)
class Params:
    scale: float = parameter(1.0, "How far out.")
def draw(context, params, n):
    return Draws(params.scale * context.stream.normal(context.next_id, n, context.router.rank))
WIDE = Method("wide", "Further out.", draw, Params)
"""
STALLING = """
import time
dim, prompts = 2, ["p"]
def router(prompt): return [0, 0], [1, 1]
def decode(prompt, z, rng):
    print("decoding", flush=True)
    time.sleep(60)
import stalling as generator
"""


@contextmanager
def command(folder, *arguments):
    """The command in a process group of its own, with `folder` for its temporary files too."""
    settings = {"TMPDIR": str(folder), "LATENT_SCOUT_STORE": str(folder / "users-own.db")}
    with subprocess.Popen(
        [sys.executable, "-B", "-m", "latent_scout", *arguments],
        cwd=folder,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background job inherits an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def evaluation_studies(scout):
    return [
        s["study"] for s in scout.sessions(prompt="p") if str(s["study"]).startswith("evaluate-")
    ]


def test_the_demo_compares_serves_on_a_free_port_and_leaves_nothing(tmp_path):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        command(tmp_path, "demo", "--repeats", "2", "--port", str(taken.getsockname()[1])) as demo,
    ):
        text = ""
        for line in demo.stdout:
            text += line
            if "Ctrl-C" in line:
                break
        savings = {name: float(x) for name, x in re.findall(r"(?m)^(\w+) .* ([\d.]+)×", text)}
        assert savings.keys() == {"iid", "guided", "kernel_reweighted"}
        assert 0.8 < savings["iid"] < 1.25
        assert savings["guided"] > 2
        url, link = re.search(r"(http://\S+)/#(\S+)", text).groups()
        compared = httpx.get(f"{url}/v1/compare?{link}").raise_for_status().json()
        assert compared["paired"] and compared["saving"]["value"] > 2
        assert compared["runs"]["study"] == 2 and compared["test"]["p_value"] is not None
        (server,) = psutil.Process(demo.pid).children()
        demo.terminate()
        assert demo.wait(30) == 0
    assert not server.is_running()
    assert not list(tmp_path.iterdir())


def test_evaluate_writes_results_that_the_docs_can_take(tmp_path, sqlite_server):
    generator = ["--task", DEMO_TASK, "--dim", str(DEMO_DIM), "--url", sqlite_server.url]
    methods = ["--methods", "kernel_reweighted", "guided"]
    with command(tmp_path, "evaluate", *generator, *methods, *SMALL) as run:
        assert "sigma 0.75 is too small to repel" in run.stdout.read()
        assert run.wait() == 0
    results = tmp_path / "evaluation-results" / "results.json"
    (result,) = json.loads(results.read_text())["generators"]
    assert [row["k"] for row in result["methods"]["iid"]["by_k"]] == list(range(1, 17))
    for suffix, start in {"png": b"\x89PNG", "svg": b"<svg", "pdf": b"%PDF"}.items():
        files = results.parent.glob(f"*.{suffix}")
        assert [file.read_bytes().startswith(start) for file in files] == [True, True]
    savings = csv.DictReader(results.with_name("saving.csv").read_text().splitlines())
    assert {row["method"]: float(row["low"]) for row in savings} == {
        name: method["by_k"][-1]["saving"]["low"] for name, method in result["methods"].items()
    }

    (tmp_path / "images").mkdir()
    page = tmp_path / "evaluation.md"
    page.write_text(f"Before\n{publish.START}stale\n{publish.END}After\n")
    publish.main([str(results), str(tmp_path)])
    text = page.read_text("utf-8")
    assert text.startswith("Before") and text.endswith("After\n") and "stale" not in text
    assert f"| {result['methods']['guided']['by_k'][-1]['coverage']['mean']:.2f}±" in text
    assert (tmp_path / "images" / "saving.png").read_bytes().startswith(b"\x89PNG")


def test_evaluate_takes_an_installed_method_with_parameters(tmp_path):
    (tmp_path / "wide.py").write_text(WIDE)
    (package := tmp_path / "wide-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: wide\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[latent_scout.methods]\nwide = wide:WIDE\n")
    options = "--task", "sum", "--dim", "2", "--methods", "wide:scale=2", *SMALL
    with command(tmp_path, "evaluate", *options) as run:
        radii = dict(re.findall(r"(?m)^(\S+) .* ([\d.]+)±[\d.]+$", run.stdout.read()))
    assert float(radii["wide:scale=2"]) == pytest.approx(2 * float(radii["iid"]), abs=0.02)


def test_an_interrupted_run_leaves_a_running_server_as_it_was(tmp_path, sqlite_server, study):
    (tmp_path / "stalling.py").write_text(STALLING)
    arguments = "evaluate", "--generator", "stalling:generator", "--url", sqlite_server.url
    with Client(sqlite_server.url, verify=False) as scout:
        own = scout.session("p", mu=[0, 0], std=[1, 1], study=study)
        with command(tmp_path, *arguments) as run:
            assert run.stdout.readline() == "decoding\n"
            assert len(evaluation_studies(scout)) == 1
            run.terminate()
            assert run.wait(30) == 128 + signal.SIGTERM
        assert not evaluation_studies(scout)
        assert own.coverage().issued == 0


def test_ctrl_c_ends_a_run_and_leaves_nothing(tmp_path):
    (tmp_path / "stalling.py").write_text(STALLING)
    with command(tmp_path, "evaluate", "--generator", "stalling:generator") as run:
        assert run.stdout.readline() == "decoding\n"
        os.killpg(run.pid, signal.SIGINT)  # as a terminal does
        assert run.wait(30) == 130
    assert [path.name for path in tmp_path.iterdir()] == ["stalling.py"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate --repeats 1", "--repeats: must be from 2"),
        ("evaluate --budget 0", "--budget: must be from 1"),
        ("evaluate --budget 600", "--reference: must be at least twice --budget"),
        ("evaluate --generator a:b --dim 2", "replaces --task and --dim"),
        ("evaluate --out file/results", "--out: cannot write in"),
        ("evaluate --methods guidde", "'guidde' is not all, or one of .*guided"),
        ("evaluate --methods replay:n=2", "replay takes no parameters"),
        ("evaluate --methods kernel_sir:auto", "give each parameter once"),
        ("evaluate --task sum --dim 2 --methods kernel_sir:sigm=1", "sigm.*is not a parameter"),
        ("demo --port 70000", "--port: must be from 0"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    with pytest.raises(SystemExit, match=message):
        main(arguments.split())
