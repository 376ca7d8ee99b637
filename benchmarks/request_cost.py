"""Server CPU for a durable draw (iid, d=64, n=1, 16 connections), beside an empty endpoint."""

import sys
from pathlib import Path

import numpy as np
from fastapi import FastAPI

from harness import Generator, cpu_seconds, flood, table, timed
from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Client

CONNECTIONS, EACH, TURNS = 16, 600, 5
empty_app = FastAPI()


@empty_app.post("/empty")
async def empty():
    return {}


class EmptyServer(LocalServer):
    def command(self):
        here = ["--app-dir", str(Path(__file__).parent), f"{Path(__file__).stem}:empty_app"]
        port = str(self.settings["port"])
        return [sys.executable, "-m", "uvicorn", *here, "--port", port, "--no-access-log"]


def measure(server, paths):
    before = cpu_seconds(server.process)
    seconds, _ = timed(flood, server.settings["port"], paths, {"n": 1}, EACH)
    count = CONNECTIONS * EACH
    return (cpu_seconds(server.process) - before) / count * 1e6, count / seconds


def main():
    with EmptyServer() as bare, LocalServer() as server, Client(server.url) as scout:

        def new_path():
            return f"/v1/sessions/{scout.session(method='iid', **Generator(64).routers()).id}/next"

        cases = {
            "empty FastAPI endpoint": (bare, ["/empty"] * CONNECTIONS),
            "`next`, a session a connection": (server, [new_path() for _ in range(CONNECTIONS)]),
            "`next`, all on one session": (server, [new_path()] * CONNECTIONS),
        }
        turns = [[measure(*case) for case in cases.values()] for _ in range(TURNS)]
    medians = np.median(turns, axis=0)
    rows = [
        (name, f"{cpu:.0f}", f"{cpu / medians[0, 0]:.2f}×", f"{rate:,.0f}")
        for name, (cpu, rate) in zip(cases, medians, strict=True)
    ]
    table(("request", "server CPU, µs", "ratio", "requests a second"), rows)


if __name__ == "__main__":
    main()
