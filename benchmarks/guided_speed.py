"""A `guided` draw beside an `iid` draw (n=4), through the client, with the waits for refits."""

import argparse

from harness import Generator, names, step, table, timed
from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client

METHODS = ("iid", "guided")


def fill(scout, generator, labels):
    """Steps of 64 labels a prompt, as large as a request may be."""
    prompts = min(1024, 2**22 // (64 * generator.dim))
    for first in range(0, labels // 64, prompts):
        step(scout.study("guided"), generator, names(first, prompts), 64, method="iid")


def race(scout, generator, prompts):
    """Mean seconds a draw for each method. Each prompt takes four draws, labelled in turn."""
    seconds = dict.fromkeys(METHODS, 0.0)
    for _ in range(prompts):
        for method in METHODS:
            session = scout.session(study=method, method=method, **generator.routers())
            for _ in range(4):
                taken, draw = timed(session.next, 4)
                seconds[method] += taken / (4 * prompts)
                session.label(draw, generator.labels(draw.z))
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--labels", type=int, default=2**20, help="in the large studies")
    large = parser.parse_args().labels
    rows = []
    for dim, labels, prompts in [
        (64, 0, 64),
        (64, 0, 1024),
        (64, large, 1024),
        (1024, 0, 64),
        (1024, large, 1024),
    ]:
        with LocalServer() as server, Client(server.url) as scout:
            generator = Generator(dim)
            fill(scout, generator, labels)
            iid, guided = race(scout, generator, prompts).values()
        times = f"{1e3 * iid:.2f}", f"{1e3 * guided:.2f}", f"{guided / iid:.1f}×"
        rows.append((f"{dim:,}", f"{labels:,}", f"{prompts:,}", *times))
    table(("d", "labels beforehand", "prompts", "`iid`, ms", "`guided`, ms", "ratio"), rows)


if __name__ == "__main__":
    main()
