"""The peak memory of server and command, as an export grows to a million 2 KB outputs."""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from harness import Generator, names, table
from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client

DIM, N, PROMPTS_A_STEP, OUTPUT_BYTES = 8, 16, 250, 2048


def fill(study, first, samples):
    generator = Generator(DIM)
    for start in range(first // N, samples // N, PROMPTS_A_STEP):
        prompts = names(start, PROMPTS_A_STEP)
        draw = study.next(prompts, **generator.routers(len(prompts)), n=N, method="iid")
        outputs = [[f"{p} {i}".ljust(OUTPUT_BYTES, "x") for i in range(N)] for p in prompts]
        study.label(draw, generator.labels(draw.z), outputs=outputs, scores=draw.z[..., 0])


def watch(server, *options):
    """Export from a server that has just started. Gives seconds, and both sides' peak MiB."""
    server.stop()
    server.start()
    command = [sys.executable, "-m", "latent_scout", "export", "big", "--url", server.url]
    started, peaks = time.perf_counter(), [0, 0]
    with subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL) as export:
        sides = psutil.Process(server.process.pid), psutil.Process(export.pid)
        while export.poll() is None:
            peaks = list(map(max, peaks, (side.memory_info().rss for side in sides)))
            time.sleep(0.05)
    assert export.returncode == 0
    return f"{time.perf_counter() - started:.1f}", *(peak // 2**20 for peak in peaks)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=10**6, help="it needs 8 KB of disk each")
    largest, stored, rows = parser.parse_args().samples, 0, []
    with tempfile.TemporaryDirectory() as folder, LocalServer() as server:
        for samples in (largest // 10, largest):
            with Client(server.url) as scout:
                fill(scout.study("big"), stored, stored := samples)
            for options in ((), ("--best",)):
                measured = watch(server, *options, "-o", path := Path(folder, "big.jsonl"))
                size = path.stat().st_size // 2**20
                rows.append((" ".join(["export", *options]), f"{samples:,}", size, *measured))
                path.unlink()
    table(("", "samples", "file, MiB", "seconds", "server, MiB", "command, MiB"), rows)


if __name__ == "__main__":
    main()
