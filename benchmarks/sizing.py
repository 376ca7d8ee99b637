"""What a server costs in CPU, disk and memory: python benchmarks/sizing.py [postgresql://…]

The URL is that of an empty database. Without one, a private PostgreSQL is started as in the tests.
"""

import asyncio
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import psutil

from harness import Generator, cpu_seconds, flood, names, step, table
from latent_scout.api.middleware.front import Front
from latent_scout.lab.local_server import LocalServer
from latent_scout.settings import Settings
from latent_scout.store import is_postgres, open_store
from latent_scout_client import Client

DIM, CALLERS, PROMPTS, EACH = 64, 32, 256, 8


def stored_bytes(location):
    with closing(open_store(location)) as store, store.read() as db:
        if is_postgres(location):
            size = "pg_database_size(current_database())"
        else:
            size = "page_count * page_size FROM pragma_page_count, pragma_page_size"
        return db.query(f"SELECT {size}")[0][0]


def database_cpu(cluster):
    """Processes that have ended are counted in their parent's times."""
    postmaster, total = cluster.postmaster(), 0
    for process in (postmaster, *postmaster.children()):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def measure(cluster=None, **settings):
    """One column of the table."""

    def spent():
        disk = stored_bytes(str(server.settings["store"]))
        return cpu_seconds(server.process), database_cpu(cluster) if cluster else 0, disk

    def record(name, requests, samples, work):
        before = spent()
        work()
        own, database, disk = (now - then for now, then in zip(spent(), before, strict=True))
        beside = f" + {1e3 * database / requests:.2f}" if cluster else ""
        column[f"CPU ms, {name}"] = f"{1e3 * own / requests:.2f}{beside}"
        column[f"Disk bytes a sample, {name}"] = round(disk / samples)

    def memory():
        return round(psutil.Process(server.process.pid).memory_info().rss / 2**20)

    def draws(callers, each):
        paths = [f"/v1/sessions/{session.id}/next" for session in sessions[:callers]]
        return lambda: flood(server.settings["port"], paths, {}, each)

    def steps(method, count):
        def work():
            for number in range(count):
                prompts = names(number * PROMPTS, PROMPTS)
                step(scout.study(method), generator, prompts, EACH, method=method)

        record(f"a step of `{method}`", count, count * PROMPTS * EACH, work)

    column, generator = {}, Generator(DIM)
    with LocalServer(**settings) as server, Client(server.url) as scout:
        idle = memory()
        sessions = [scout.session(method="iid", **generator.routers()) for _ in range(CALLERS)]
        record("a draw, 1 caller", 1000, 1000, draws(1, 1000))
        record(f"a draw, {CALLERS} callers", CALLERS * 100, CALLERS * 100, draws(CALLERS, 100))
        steps("iid", 8)
        steps("guided", 8)
        column["Memory MiB, at the start and at the end"] = f"{idle}, {memory()}"
    return dict(sorted(column.items(), key=lambda item: item[0][0]))


async def front_cost(calls=20_000):
    """Microseconds that metrics, request ids, logging and back-pressure add to a request."""

    async def endpoint(scope, receive, send):
        await receive()
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body"})

    async def receive():
        return {"type": "http.request", "body": b"{}"}

    async def send(message):
        await asyncio.sleep(0)

    async def cost(app):
        headers = [(b"host", b"localhost"), (b"content-length", b"2"), (b"accept", b"*/*")]
        scope = {"type": "http", "method": "POST", "path": "/", "headers": headers}
        started = time.process_time()
        for _ in range(calls):
            await app(scope, receive, send)
        return 1e6 * (time.process_time() - started) / calls

    return await cost(Front(endpoint, Settings())) - await cost(endpoint)


def main():
    columns = {"SQLite": measure()}
    with ExitStack() as stack:
        if sys.argv[1:]:
            columns["PostgreSQL (server only)"] = measure(store=sys.argv[1])
        else:
            sys.path.append(str(Path(__file__).parents[1] / "tests"))
            from postgres_cluster import Cluster

            cluster = stack.enter_context(Cluster())
            columns["PostgreSQL (server + database)"] = measure(
                cluster, store=cluster.new_database()
            )
    print(f"d = {DIM}. A step draws and labels {EACH} samples for each of {PROMPTS} new prompts.\n")
    rows = [[name, *(column[name] for column in columns.values())] for name in columns["SQLite"]]
    table(["", *columns], rows)
    print(f"Metrics, logs and back-pressure: {asyncio.run(front_cost()):.1f} µs a request")


if __name__ == "__main__":
    main()
