"""How quick the dashboard is with large studies, and what viewing one costs the draws.

python benchmarks/dashboard_load.py [--sessions 50000] [--replies-only] [--store postgresql://…]
"""

import argparse
import shutil
import threading
import time
from collections import defaultdict

import httpx
import numpy as np
import psutil
from playwright.sync_api import sync_playwright

from harness import Generator, cpu_seconds, names, step, table, timed
from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client

DIM, LABELS, PROMPTS_A_STEP = 64, 16, 1000
STUDY, BASELINE = "load-qmc", "load-iid"
STUDY_PAGE = [
    f"/v1/studies/{STUDY}",
    f"/v1/compare?study={STUDY}&baseline={BASELINE}",
    f"/v1/studies/{STUDY}/trend",
    f"/v1/studies/{STUDY}/sessions?limit=25&sort=coverage&search=prompt+7",
    "/v1/studies?order=newest&limit=1000",
]
SECONDS_A_TURN, TURNS = 4, 3


def fill(scout, sessions):
    for name in (STUDY, BASELINE):
        generator = Generator(DIM)
        for first in range(0, sessions, PROMPTS_A_STEP):
            prompts = names(first, min(PROMPTS_A_STEP, sessions - first))
            step(scout.study(name), generator, prompts, LABELS, method=name.split("-")[1], seed=0)


def view(http):
    """The seconds that the requests of a study's page take."""
    return sum(timed(lambda path: http.get(path).raise_for_status(), p)[0] for p in STUDY_PAGE)


def time_replies(server, scout, http):
    def row(name):
        cpu, seconds = cpu_seconds(server.process), view(http)
        return name, round(1000 * seconds), round(1000 * (cpu_seconds(server.process) - cpu))

    process = psutil.Process(server.process.pid)
    before = process.memory_info().rss
    rows = [row("first view"), row("nothing changed")]
    for prompt in names(0, 3):
        study = scout.study(STUDY)
        study.label(study.next([prompt], n=1), [[0]])
        rows.append(row("after one new label"))
    step(scout.study(STUDY), Generator(DIM, 1), names(0, 256), LABELS, round=1)
    rows.append(row("after a step of 256 prompts"))
    table(["A study page's requests", "ms", "Server CPU, ms"], rows)
    print(f"The server grew by {(process.memory_info().rss - before) / 2**20:.0f} MB.\n")


def time_pages(url, http):
    building = timed(http.get, "/static/charts.js")[0]
    session = http.get("/v1/sessions?limit=1").json()["sessions"][0]["id"]
    pages = {
        "start": "",
        "study with baseline": f"study={STUDY}&baseline={BASELINE}",
        "session": f"session={session}",
    }
    rows = [("building the figures' script, once", round(1000 * building))]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, address in pages.items():
            seconds = []
            for _ in range(3):
                page, started = browser.new_page(), time.perf_counter()
                page.goto(f"{url}/#{address}")
                page.wait_for_function(
                    "() => document.querySelector('.figure') && "
                    "[...document.querySelectorAll('.figure')].every((f) => f.querySelector('svg'))"
                )
                seconds.append(time.perf_counter() - started)
                page.close()
            rows.append((name, round(1000 * np.median(seconds))))
    table(["In Chromium, until every figure is drawn", "ms"], rows)


def keep_viewing(http, stop, pause):
    while pause and not stop.is_set():
        stop.wait(pause(view(http)))


def time_draws(scout, http):
    """The draws are labelled into the study on view, so no view is answered from the cache."""
    generator = Generator(DIM)
    viewers = {
        "nobody": None,
        "the dashboard": lambda took: max(2, 10 * took),  # its own pace
        "a loop with no pause": lambda took: 0,
    }
    seconds = defaultdict(list)
    for viewer, pause in TURNS * list(viewers.items()):
        stop = threading.Event()
        thread = threading.Thread(target=keep_viewing, args=(http, stop, pause))
        thread.start()
        until = time.monotonic() + SECONDS_A_TURN
        while time.monotonic() < until:
            session = scout.session(study=STUDY, method="iid", **generator.routers())
            for _ in range(LABELS // 4):
                took, draw = timed(session.next, 4)
                seconds[viewer].append(took)
                session.label(draw, generator.labels(draw.z))
                time.sleep(0.005)
        stop.set()
        thread.join()
    rows = [
        (viewer, len(took), *np.round(1000 * np.percentile(took, [50, 99, 100]), 1))
        for viewer, took in seconds.items()
    ]
    table(["Viewed by", "Draws", "Median, ms", "99th percentile", "Slowest"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--sessions", type=int, default=50_000, help="in each of two studies")
    parser.add_argument("--store", help="an empty store; default: a temporary SQLite file")
    parser.add_argument("--replies-only", action="store_true", help="no browser, and no draws")
    args = parser.parse_args()
    with (
        LocalServer(**({"store": args.store} if args.store else {})) as server,
        Client(server.url) as scout,
        httpx.Client(base_url=server.url, timeout=120) as http,
    ):
        fill(scout, args.sessions)
        time_replies(server, scout, http)
        if not args.replies_only:
            time_pages(server.url, http)
            time_draws(scout, http)


if __name__ == "__main__":
    main()
