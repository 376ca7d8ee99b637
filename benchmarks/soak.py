"""Start-up time and peak memory while 100,000 sessions are opened, labelled and revisited."""

import argparse
import resource

from harness import Generator, names, step, table, timed
from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client

PROMPTS_A_STEP, STUDIES = 1000, 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=100_000)
    parser.add_argument("--dim", type=int, default=64)
    args = parser.parse_args()
    generator = Generator(args.dim)
    with LocalServer() as server, Client(server.url) as scout:
        for number, first in enumerate(range(0, args.sessions, PROMPTS_A_STEP)):
            study = scout.study(f"soak-{number % STUDIES}")
            method = "guided" if number % 3 == 0 else "iid"
            step(study, generator, names(first, PROMPTS_A_STEP), 16, method=method)
            for offset in generator.rng.integers(first + PROMPTS_A_STEP, size=50):
                [found] = scout.get("/v1/sessions", limit=1, offset=int(offset))["sessions"]
                session = scout.get_session(found["id"])
                draw = session.next(4)
                session.label(draw, generator.labels(draw.z))
        for number in range(STUDIES):
            scout.study(f"soak-{number}").report()
        server.stop()
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024  # Linux counts in KiB
        seconds, _ = timed(server.start)
    row = f"{args.sessions:,}", f"{peak:.0f}", f"{seconds:.2f}"
    table(("sessions", "peak resident memory, MiB", "restart on that store, s"), [row])


if __name__ == "__main__":
    main()
