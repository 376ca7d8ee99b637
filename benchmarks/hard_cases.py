"""Work that is hard on a server: very large steps, late labels, corrections and long runs."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import psutil

from harness import Generator, names, step, table, timed
from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client

IDLE_SECONDS = 10


@contextmanager
def memory_of(server):
    """A list of the server's resident MiB, every few milliseconds."""
    process, seen, done = psutil.Process(server.process.pid), [], threading.Event()

    def watch():
        while not done.wait(0.005):
            seen.append(process.memory_info().rss / 2**20)

    (thread := threading.Thread(target=watch)).start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


def large_steps(count):
    def one(number):
        with Client(server.url) as scout:
            step(scout.study(f"s{number}"), Generator(4096), names(0, 256), 16, method="iid")

    with LocalServer() as server, memory_of(server) as seen, ThreadPoolExecutor(count) as threads:
        list(threads.map(one, range(count)))
        time.sleep(IDLE_SECONDS)
    work = f"{count} × 256 prompts × 16 at d=4,096, at once"
    return work, f"{max(seen):.0f} MiB at the peak, {seen[-1]:.0f} MiB {IDLE_SECONDS} s later"


def late_labels(rounds=40):
    generator = Generator(4096)
    with LocalServer() as server, Client(server.url) as scout:
        session, ids = scout.session(method="iid", **generator.routers()), []
        for _ in range(rounds):
            ids.append(session.next(512, dtype="float32").ids[0])
            session.set_router(**generator.routers())
        server.stop()
        with memory_of(server.start()) as seen:
            time.sleep(0.1)
            session.label(ids, ["late"] * rounds)
    return (
        f"A late label for each of {rounds} rounds of 16 MiB",
        f"{max(seen) - seen[0]:.0f} MiB more",
    )


def revisions(prompts=256):
    """A `guided` loop in a study of 16,384 labels, as it is and with a revision for each prompt."""
    generator = Generator(64)

    def loop(study, revise):
        step(scout.study(study), generator, names(0, 1024), 16)
        for number, prompt in enumerate(names(1024, prompts + 1)):
            if number == 1:  # the first waits for the study's first fit
                started = time.perf_counter()
            session = scout.session(prompt, study=study, **generator.routers())
            for _ in range(4):
                draw = session.next(4)
                session.label(draw, generator.labels(draw.z))
            revise(session, draw)
        return time.perf_counter() - started

    kinds = {
        "corrects a label": lambda session, draw: session.label(
            draw.ids[:1], ["x"], overwrite=True
        ),
        "deletes its session": lambda session, draw: session.delete(),
    }
    with LocalServer() as server, Client(server.url) as scout, ThreadPoolExecutor() as threads:
        plain = loop("plain", lambda session, draw: None)
        for number, (kind, revise) in enumerate(kinds.items()):
            ratio = loop(f"alone{number}", revise) / plain
            other = scout.session(study=f"other{number}", **generator.routers())
            running, waits = threads.submit(loop, f"beside{number}", revise), []
            while not running.done():
                seconds, draw = timed(other.next)
                other.label(draw, generator.labels(draw.z))
                waits.append(seconds)
                time.sleep(0.02)
            yield (
                f"A `guided` loop that {kind} for each prompt, after 16,384 labels",
                f"{ratio:.2f}× the time; other studies wait up to {1e3 * max(waits):.0f} ms",
            )


def long_run(rounds=7000):
    generator = Generator(8)
    with LocalServer() as server, Client(server.url) as scout:
        study = scout.study("long")
        seconds = [step(study, generator, ["p"], 16, method="qmc", round=r) for r in range(rounds)]
    ratio = np.median(seconds[-500:]) / np.median(seconds[:500])
    return f"{rounds:,} rounds of 16 for one prompt", f"the last take {ratio:.2f}× the first's time"


if __name__ == "__main__":
    rows = [large_steps(1), large_steps(6), late_labels(), *revisions(), long_run()]
    table(("work", "measured"), rows)
