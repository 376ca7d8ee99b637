"""Milliseconds for every route, client call and command, in a store of 100,000 sessions."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import uuid
from collections import defaultdict
from pathlib import Path

import httpx

from harness import Generator, names, step, table, timed
from latent_scout.lab.local_server import LocalServer
from latent_scout.sampling.methods import METHODS
from latent_scout_client import Client

DIMS = (2, 64, 1024, 16_384)
LONG = {2: 10_000, 64: 10_000, 1024: 10_000, 16_384: 800}  # the last is near a round's limit
PROMPTS = 32  # in a bulk call, with 8 samples each


class Timings:
    def __init__(self):
        self.cells = defaultdict(list)

    def once(self, row, call, *args, **kwargs):
        seconds, result = timed(call, *args, **kwargs)
        self.cells[row].append(seconds)
        return result

    def median(self, row, call, arguments=lambda: ()):
        """Up to nine calls, and fewer where they are slow."""
        taken = []
        while len(taken) < 9 and (len(taken) < 3 or sum(taken) < 1):
            taken.append(timed(call, *arguments())[0])
        self.cells[row].append(statistics.median(taken))

    def rows(self):
        for row, cells in self.cells.items():
            yield row, *(f"{1e3 * s:.1f}" if s < 0.02 else f"{1e3 * s:,.0f}" for s in cells)


def time_study(times, scout, generator, name, folder):
    study, firsts = scout.study(name), iter(range(0, 10**6, PROMPTS))

    def new_step(method):
        prompts = names(next(firsts), PROMPTS)
        return study.next(prompts, n=8, method=method, **generator.routers(PROMPTS))

    def labelled_step():
        draw = new_step("iid")
        return draw, generator.labels(draw.z)

    step(scout.study(f"{name}-iid"), generator, names(0, PROMPTS), 8, method="iid")
    exported, small = folder / "study.jsonl", scout.study(f"{name}-iid")
    times.median("bulk `labels`, 32 × 8", study.label, labelled_step)
    for method in ("iid", "guided"):
        times.median(f"bulk `next`, 32 × 8, `{method}`", new_step, lambda method=method: [method])
    times.once("a study's report, first time", study.report)
    times.once("compare", scout.compare, name, small.name)
    times.once("export 256 samples", small.export, exported)
    times.once("import them", scout.study(f"{name}-copy").import_file, exported)
    times.once("delete that study", scout.study(f"{name}-copy").delete)


def time_session(times, scout, http, generator, study):
    def opened():
        return scout.session(study=study, method="iid", **generator.routers())

    def with_history(length):
        session = opened()
        for _ in range(length // 16):
            session.label(*to_label(session, 16))
        return session

    def to_label(session, n=4):
        draw = session.next(n)
        return draw, generator.labels(draw.z)

    times.median("open a session", opened)
    short, long = with_history(16), with_history(LONG[generator.dim])
    path = f"/v1/sessions/{short.id}"
    times.median(
        "`next`, `iid`, as JSON lists by REST",
        lambda: http.post(f"{path}/next", json={"n": 4}).json(),
    )
    for size, session in (("short", short), ("long", long)):
        for method in METHODS:
            if method not in ("elliptical_angular", "kernel_sir"):  # as their twins
                own = with_history(16) if session is short else session
                times.median(f"`next`, `{method}`, {size}", lambda: own.next(4, method=method))  # noqa: B023
        times.median(f"`labels`, {size}", session.label, lambda s=session: to_label(s))
        times.median(f"coverage, {size}", session.coverage)
        times.median(f"credit, {size}", session.credit)
    path = f"/v1/sessions/{long.id}"
    times.median("get a session", lambda: scout.get_session(long.id))
    times.median("100 samples", lambda: scout.get(f"{path}/samples", encoding="base64"))
    times.once("latents for the dashboard, long", scout.get, f"{path}/latents")
    z = short.next(4).z
    times.median("import 4 samples", lambda: short.import_samples(z, generator.labels(z)))
    times.median("new router", lambda: short.set_router(**generator.routers()))
    times.median("delete a session", lambda session: session.delete(), lambda: [with_history(16)])
    return with_history(16), long


def time_commands(times, url, study, folder):
    exported = folder / "by-command.jsonl"
    for arguments in (
        ["export", study, "-o", exported],
        ["import", exported, "--study", f"{study}-by-command"],
        ["report", study, "-o", folder / "report.html"],
    ):
        command = [sys.executable, "-m", "latent_scout", *arguments, "--url", url]
        row = f"`latent-scout {arguments[0]}`, 256 samples"
        times.once(row, subprocess.run, command, check=True, capture_output=True)


def time_the_rest(scout, http, stored):
    times, states = Timings(), [[i * j % 50 for i in range(100)] for j in range(6)]
    for path in ("/healthz", "/readyz", "/metrics", "/v1/methods", "/v1/studies", "/"):
        times.median(f"`GET {path}`", lambda path=path: http.get(path).raise_for_status())
    last_page = {"offset": max(stored - 100, 0)}
    times.median("the last 100 sessions", lambda: scout.get("/v1/sessions", **last_page))
    times.median("a session by its prompt alone", lambda: scout.sessions(prompt="prompt 7"))
    times.median("`POST /v1/credit`, 6 × 100", lambda: scout.credit(states))
    times.once(f"the report on {stored:,} sessions, first time", scout.study("stored").report)
    times.median("the same again", scout.study("stored").report)
    times.once("delete that study", scout.study("stored").delete)
    table(("call", "ms"), times.rows())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="an empty PostgreSQL database; default: a SQLite file")
    parser.add_argument("--sessions", type=int, default=100_000)
    args = parser.parse_args()
    times = Timings()
    with (
        LocalServer(**({"store": args.store} if args.store else {})) as server,
        Client(server.url) as scout,
        httpx.Client(base_url=server.url) as http,
        tempfile.TemporaryDirectory() as folder,
    ):
        for first in range(0, args.sessions, 2000):
            step(scout.study("stored"), Generator(8), names(first, 2000), 8, method="iid")
        sessions = []
        for dim in DIMS:
            generator, study = Generator(dim), uuid.uuid4().hex
            time_study(times, scout, generator, study, Path(folder))
            sessions.append(time_session(times, scout, http, generator, study))
            time_commands(times, server.url, f"{study}-iid", Path(folder))
        server.stop()
        server.start()
        scout.session(mu=[0], std=[1], method="iid").next()
        for short, long in sessions:
            times.once("`next` after a restart, `iid`, short", short.next, 4)
            times.once("`next` after a restart, `iid`, long", long.next, 4)
            times.once(
                "`next` after a restart, `guided`, with its fit", short.next, 4, method="guided"
            )
        table(("call", *(f"d={dim:,}" for dim in DIMS)), times.rows())
        time_the_rest(scout, http, args.sessions)


if __name__ == "__main__":
    main()
