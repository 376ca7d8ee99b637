"""Kill a busy server again and again, and then look for all that it acknowledged."""

import argparse
import itertools
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import numpy as np
import orjson
import psutil

from harness import Generator, names, table
from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client, NotFoundError

DIM = 64
PROMPTS_A_CALL = [1, 1, 1, 1, 64, 256]  # a caller each


def keep_calling(scout, caller, is_over):
    """What was acknowledged, by round: each sample's id, first coordinate, label and output."""
    generator, count, seen = Generator(DIM, caller), PROMPTS_A_CALL[caller], {}
    study, method = scout.study(f"kept-{caller % 2}"), "guided" if caller % 2 else "iid"
    for step in itertools.takewhile(lambda _: not is_over(), itertools.count()):
        prompts = [f"{name} of {caller}" for name in names(step % 3 * count, count)]
        draw = study.next(prompts, n=8, method=method, round=step, **generator.routers(count))
        labels = generator.labels(draw.z).astype(str).tolist()
        study.label(draw, labels, outputs=labels)
        for session, ids, z, own in zip(draw.sessions, draw.ids, draw.z, labels, strict=True):
            seen[session, step] = list(zip(ids, z[:, 0].round(9), own, own, strict=True))
    return seen


def keep_deleting(scout, is_over):
    while not is_over():
        study = scout.study("scratch")
        study.next(names(0, 64), mu=np.zeros(512), std=1, n=16, method="iid")
        with suppress(NotFoundError):  # a retry of one that went through
            study.delete()


def stored(scout):
    found = {}
    with tempfile.TemporaryDirectory() as folder:
        for study in ("kept-0", "kept-1"):
            scout.study(study).export(file := Path(folder, "samples.jsonl"))
            with file.open("rb") as lines:
                for row in map(orjson.loads, lines):
                    sample = row["id"], np.round(row["z"][0], 9), row["label"], row["output"]
                    found.setdefault((row["session"], row["round"]), []).append(sample)
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--store", help="an empty one (default: a temporary SQLite file)")
    parser.add_argument("--kills", type=int, default=8)
    args = parser.parse_args()
    settings, ends, rng = {"store": args.store} if args.store else {}, [], np.random.default_rng()
    with (
        LocalServer(workers=2, **settings) as server,
        Client(server.url, retry_for=120) as scout,
        ThreadPoolExecutor(len(PROMPTS_A_CALL) + 1) as threads,
    ):
        scout.methods()
        callers = range(len(PROMPTS_A_CALL))
        calls = [threads.submit(keep_calling, scout, n, lambda: ends) for n in callers]
        deleting = threads.submit(keep_deleting, scout, lambda: ends)
        try:
            for _ in range(args.kills):
                time.sleep(rng.uniform(3, 6))
                parent = psutil.Process(server.process.pid)
                for process in (processes := [parent, *parent.children()]):
                    process.kill()
                psutil.wait_procs(processes, timeout=2)
                server.start()
        finally:
            ends.append(True)
        deleting.result()
        acknowledged = {key: row for call in calls for key, row in call.result().items()}
        found = stored(scout)
    wrong = sum(acknowledged.get(key) != found.get(key) for key in acknowledged | found)
    row = args.kills, f"{sum(map(len, acknowledged.values())):,}", wrong
    table(("kills", "samples acknowledged", "rounds lost, changed or doubled"), [row])
    sys.exit(wrong > 0)


if __name__ == "__main__":
    main()
