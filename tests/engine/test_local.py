"""What only `latent_scout.local` has to get right. The client's tests run over it too."""

import asyncio
import multiprocessing
import pickle
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import latent_scout
from latent_scout_client import Client

ROUTER = {"mu": [0, 0, 0], "std": 1}


def run_study(scout):
    latents = []
    for prompt in range(8):
        session = scout.session(prompt, study="s", seed=1, **ROUTER)
        for _ in range(3):
            draw = session.next(4)
            session.label(draw, draw.z.argmax(axis=1))
            latents.append(draw.z)
    return np.array(latents)


def test_it_gives_a_servers_numbers_and_its_file_can_be_served(start_server, tmp_path):
    with latent_scout.local(tmp_path / "job.db") as scout:
        latents = run_study(scout)
    with Client(start_server(store=tmp_path / "job.db").url, verify=False) as served:
        assert served.study("s").report()["labelled"] == 96
        served.study("s").delete()
        assert np.array_equal(run_study(served), latents)


def test_inside_a_running_loop_and_from_many_threads():
    async def main():
        with latent_scout.local() as scout, ThreadPoolExecutor(8) as threads:
            sessions = [scout.session(study="s", method="iid", **ROUTER) for _ in range(3)]
            assert scout.study("big").next(range(40), mu=np.zeros(512), std=1, n=16).z.any()
            return list(threads.map(lambda i: sessions[i % 3].next().ids[0], range(120)))

    assert sorted(asyncio.run(main())) == sorted([*range(40)] * 3)


def test_with_no_store_nothing_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    with latent_scout.local() as scout:
        session = scout.session(**ROUTER)
        assert pickle.loads(pickle.dumps(session)).next().ids == [0]
        assert session.next().ids == [1]
    assert not list(tmp_path.iterdir())


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_loses_nothing_when_its_parent_closes_the_store(tmp_path):
    fork = multiprocessing.get_context("fork")
    has_written, has_closed = fork.Event(), fork.Event()

    def child():
        session.next(2)
        has_written.set()
        has_closed.wait(30)
        session.next(3)

    with latent_scout.local(tmp_path / "job.db") as scout:
        session = scout.session(method="iid", **ROUTER)
        (process := fork.Process(target=child)).start()
        assert has_written.wait(30)
        assert session.next().ids == [2]
    has_closed.set()
    process.join()
    with latent_scout.local(tmp_path / "job.db") as scout:
        assert (process.exitcode, scout.get_session(session.id).coverage().issued) == (0, 6)


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_busy_threads_do_not_keep_a_fork_waiting():
    child, under_way = multiprocessing.get_context("fork").Process(), threading.Barrier(9)

    def draws_until_the_fork():
        for count in range(300):
            if count == 3:
                under_way.wait()
            session.next()
            if child.pid:
                return True
        return False

    with latent_scout.local() as scout, ThreadPoolExecutor(8) as threads:
        session = scout.session(method="iid", **ROUTER)
        workers = [threads.submit(draws_until_the_fork) for _ in range(8)]
        under_way.wait()
        session.next()
        child.start()
        assert all(worker.result() for worker in workers)
    child.join()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_costs_no_refit():
    with latent_scout.local() as scout:
        run_study(scout)
        session = scout.session(study="s", **ROUTER)
        draw = session.next()
        (child := multiprocessing.get_context("fork").Process()).start()
        child.join()
        assert session.label(draw, ["x"]).p_new is not None  # a label waits for no fit


UNTOUCHED = """
import gc, logging, os, signal, sys
import numpy, psutil, scipy.linalg, threadpoolctl

def state():
    signals = [signal.getsignal(s) for s in (signal.SIGINT, signal.SIGTERM)]
    blas = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
    logs = list(logging.root.handlers), logging.root.level
    return signals, blas, logs, dict(os.environ), sys.getswitchinterval(), gc.get_threshold()

threadpoolctl.threadpool_limits(2)
before = state()
import latent_scout
session = latent_scout.local(sys.argv[1]).session("p", study="s", mu=[0, 0], std=1)
for _ in range(3):
    session.label(session.next(16), range(16))
assert state() == before
assert not psutil.Process().net_connections()
os.kill(os.getpid(), signal.SIGKILL)
"""


def test_the_process_is_left_alone_and_kill_9_loses_nothing(tmp_path):
    done = subprocess.run([sys.executable, "-c", UNTOUCHED, tmp_path / "x.db"], capture_output=True)
    assert (done.returncode, done.stderr) == (-9, b"")
    with latent_scout.local(tmp_path / "x.db") as scout:
        assert scout.study("s").report()["labelled"] == 48
