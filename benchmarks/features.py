"""Milliseconds for each of a study's features, by each way in, at the usual size and at ten times.

The usual size is 100 prompts × 16 samples at d=64, with 2 KB outputs, on SQLite. `generate` costs
nothing here. A cell is empty where that way in has no such call.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import httpx

import latent_scout
from harness import Generator, names, table, timed
from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client

DIM, N, OUTPUT = 64, 16, "x" * 2048


def through_python(scout, prompts):
    generator = Generator(DIM)
    study, routers = scout.study("a"), generator.routers(len(prompts))

    def generate(prompts, z):
        return [{"label": y, "output": OUTPUT, "score": 1} for y in generator.labels(z).tolist()]

    for name, method in (("a", "guided"), ("b", "iid")):
        explore, options = scout.study(name).explore, {"method": method, "progress": False}
        seconds, _ = timed(explore, prompts, generate, **routers, budget=N, batch=256, **options)
        yield f"explore, `{method}`", seconds
    yield "best", timed(study.best)[0]
    yield "relabel", timed(study.relabel, {0: 1})[0]
    yield "first draw after it", timed(study.next, prompts[:1])[0]
    yield (
        "warm_from, first draw",
        timed(scout.study("c", "a").next, ["p"], **generator.routers())[0],
    )
    draw = study.next(prompts, n=N, method="iid")
    yield "pending", timed(study.pending)[0]
    labels, outputs = generator.labels(draw.z), [[OUTPUT] * N] * len(prompts)
    yield "label with outputs", timed(study.label, draw, labels, outputs=outputs)[0]


def through_rest(http, prompts):
    """Plain JSON, on the study that the client left."""

    def post(route, **body):
        return http.post(route, json=body).raise_for_status().json()

    def every_page(route, **query):
        while after := http.get(route, params=query).raise_for_status().json()["next"]:
            query["after"] = after

    yield "best", timed(every_page, "a/best")[0]
    yield "relabel", timed(post, "a/relabel", labels={"2": "1"})[0]
    yield "first draw after it", timed(post, "a/next", prompts=prompts[:1])[0]
    router = {"mu": [0] * DIM, "std": 1}
    yield "warm_from, first draw", timed(post, "d/next", prompts=["p"], warm_from="a", **router)[0]
    ids = post("a/next", prompts=prompts, n=N, method="iid")["ids"]
    yield "pending", timed(every_page, "a/pending")[0]
    columns = {"labels": [[*range(N)]] * len(ids), "outputs": [[OUTPUT] * N] * len(ids)}
    yield "label with outputs", timed(post, "a/labels", prompts=prompts, ids=ids, **columns)[0]


def through_commands(folder, *place):
    def run(*arguments):
        command = [sys.executable, "-m", "latent_scout", *arguments, *place]
        return timed(subprocess.check_output, command)[0]

    yield "best", run("export", "b", "--best", "-o", folder / "best.jsonl")
    yield "export", run("export", "b", "-o", folder / "all.jsonl")
    yield "import", run("import", folder / "all.jsonl", "--study", "e")
    yield "studies", run("studies")
    yield "delete", run("delete", "e", "--yes")


def measure(prompts):
    with tempfile.TemporaryDirectory() as name, LocalServer() as server:
        folder, studies = Path(name), f"{server.url}/v1/studies"
        with Client(server.url) as scout:
            yield "client", dict(through_python(scout, prompts))
        with httpx.Client(base_url=studies, timeout=120, trust_env=False) as http:
            yield "REST", dict(through_rest(http, prompts))
        with latent_scout.local(folder / "local.db") as scout:
            yield "`local`", dict(through_python(scout, prompts))
        yield "command", dict(through_commands(folder, "--url", server.url))
        yield "command, `--store`", dict(through_commands(folder, "--store", folder / "local.db"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--prompts", type=int, default=100)
    usual, cells = parser.parse_args().prompts, defaultdict(lambda: defaultdict(list))
    for count in (usual, 10 * usual):
        for way, times in (ways := dict(measure(names(0, count)))).items():
            for feature, seconds in times.items():
                cells[feature][way].append(f"{1e3 * seconds:,.0f}")
    rows = [(feature, *(" / ".join(own[way]) for way in ways)) for feature, own in cells.items()]
    table((f"ms at {usual:,} / {10 * usual:,} prompts", *ways), rows)


if __name__ == "__main__":
    main()
