"""Latents drawn and labelled a second at d=64, durably, beside Optuna's fastest networked form.

That form is its gRPC storage proxy over a journal file, with the vector in one attribute.
"""

import base64
import itertools
import multiprocessing
import socket
import tempfile
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress

import numpy as np
import optuna
from optuna.storages import GrpcStorageProxy, JournalStorage, run_grpc_proxy_server
from optuna.storages.journal import JournalFileBackend

import latent_scout
from harness import Generator, names, step, table, timed
from latent_scout.lab.local_server import LocalServer, free_port
from latent_scout_client import Client

DIM, PROMPTS, N, TURNS = 64, 1024, 16, 5
SINGLES = 256  # in a new study or session each turn: Optuna slows down as a study grows
FIT_SECONDS = 1  # more than the last fit takes
SPAWN = multiprocessing.get_context("spawn")
optuna.logging.set_verbosity(optuna.logging.ERROR)
warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)


def serve_optuna(folder, port):
    storage = JournalStorage(JournalFileBackend(f"{folder}/journal.log"))
    run_grpc_proxy_server(storage, host="127.0.0.1", port=port)


@contextmanager
def optuna_storage():
    port = free_port()
    with tempfile.TemporaryDirectory() as folder:
        process = SPAWN.Process(target=serve_optuna, args=(folder, port))
        process.start()
        try:
            for _ in range(300):
                with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.1)
            yield GrpcStorageProxy(host="127.0.0.1", port=port)
        finally:
            process.kill()


def optuna_rate(storage, generator):
    study = optuna.create_study(storage=storage, sampler=optuna.samplers.RandomSampler())

    def run():
        for _ in range(SINGLES):
            trial, z = study.ask(), generator.rng.standard_normal(DIM)
            trial.set_user_attr("z", base64.b64encode(z.tobytes()).decode())
            study.tell(trial, float(generator.labels(z)))

    return SINGLES / timed(run)[0]


def single_rate(scout, generator):
    session = scout.session(method="iid", study="singles", **generator.routers())

    def run():
        for _ in range(SINGLES):
            draw = session.next()
            session.label(draw, generator.labels(draw.z))

    return SINGLES / timed(run)[0]


def latencies(url, seconds):
    """Another caller's single draws, from a process of its own."""
    with Client(url) as scout:
        session, taken = scout.session(method="iid", **Generator(DIM).routers()), []
        while sum(taken) + 0.01 * len(taken) < seconds:
            taken.append(timed(session.next)[0])
            time.sleep(0.01)
    return taken


def main():
    generator, firsts = Generator(DIM), itertools.count(0, PROMPTS)
    methods = ("iid", "guided", "kernel_reweighted")
    with (
        optuna_storage() as storage,
        LocalServer() as server,
        Client(server.url) as scout,
        tempfile.TemporaryDirectory() as folder,
        latent_scout.local(f"{folder}/local.db") as local,
    ):

        def bulk_rate(method, scout=scout):
            prompts = names(next(firsts), PROMPTS)
            return PROMPTS * N / step(scout.study(method), generator, prompts, N, method=method)

        def steady_rate(*case):
            """A step leaves a fit running, which must count against its own method's next step."""
            _, second = bulk_rate(*case), bulk_rate(*case)
            time.sleep(FIT_SECONDS)
            return second

        def turn():
            singles = optuna_rate(storage, generator), single_rate(scout, generator)
            in_process = single_rate(local, generator), steady_rate("iid", local)
            return [*singles, *map(steady_rate, methods), *in_process]

        turn()  # which also warms the guided study
        rates = np.median([turn() for _ in range(TURNS)], axis=0)
        work = ["Optuna, one at a time", "one at a time, `iid`"]
        work += [f"bulk, {PROMPTS:,} new prompts × {N}, `{method}`" for method in methods]
        work += ["`local`, one at a time, `iid`", "`local`, bulk, `iid`"]
        rows = [(w, f"{r:,.0f}", f"{r / rates[0]:.1f}×") for w, r in zip(work, rates, strict=True)]
        table(("work", "latents a second", "ratio"), rows)

        rows = []
        with ProcessPoolExecutor(1, SPAWN) as other:
            other.submit(latencies, server.url, 0.1).result()
            for method in methods:
                taken = other.submit(latencies, server.url, 8)
                while not taken.done():
                    bulk_rate(method)
                quantiles = np.quantile(taken.result(), [0.5, 0.99, 1])
                rows.append((f"`{method}`", *(f"{1e3 * seconds:.0f}" for seconds in quantiles)))
        table(("single draws during bulk calls of", "median, ms", "p99", "worst"), rows)


if __name__ == "__main__":
    main()
