"""Decide which jobs run when, so that the event loop never waits for a disk or for arithmetic.

Quick jobs that arrive during one commit share the next one. A slow job runs alone, on a thread
of its own. No session is ever with two threads, and each one's jobs start in the order they came.
"""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from latent_scout.engine.job import Job, RunAlone, WaitFor

_MOST_ALONE = 6
_MOST_SHARING = 64


class Scheduler:
    def __init__(self, run: Callable[[Sequence[Job]], None]) -> None:
        self._run = run
        self._threads = ThreadPoolExecutor(1 + _MOST_ALONE, thread_name_prefix="sessions")
        self._waiting: list[Job] = []
        self._done: dict[Job, asyncio.Future[None]] = {}
        self._busy: set[Hashable] = set()  # the session ids and retry keys of running jobs
        self._starting = self._sharing = False
        self._alone = 0

    async def submit(self, job: Job) -> Any:
        """The job's result, once it is committed."""
        while True:
            done = self._done[job] = asyncio.get_running_loop().create_future()
            self._waiting.append(job)
            if job.alone or not self._sharing:
                self._start_soon()
            await done
            error, job.error = job.error, None
            if error is None:
                return job.result
            if isinstance(error, RunAlone):
                job.alone = True
            elif isinstance(error, WaitFor):
                job.awaited[error.study_key] = error.fit
                await asyncio.shield(asyncio.wrap_future(error.fit))
            else:
                raise error

    def close(self) -> None:
        self._waiting.clear()  # their requests were cancelled
        self._threads.shutdown()

    def _start_soon(self) -> None:
        """After the event loop has served what is ready, so that more jobs share the commit."""
        if not self._starting:
            self._starting = True
            asyncio.get_running_loop().call_soon(self._start_what_can)

    def _start_what_can(self) -> None:
        self._starting = False
        waiting, self._waiting = self._waiting, []
        shared: list[Job] = []
        shared_ids: set[str] = set()
        promised: set[str] = set()  # to jobs that came earlier and still wait
        for job in waiting:
            ids = job.session_ids
            is_free = (
                job.retry_key not in self._busy
                and self._busy.isdisjoint(ids)
                and promised.isdisjoint(ids)
            )
            if is_free and job.alone and self._alone < _MOST_ALONE and shared_ids.isdisjoint(ids):
                self._start([job])
            elif is_free and not job.alone and not self._sharing and len(shared) < _MOST_SHARING:
                shared.append(job)
                shared_ids |= ids
                if job.retry_key:  # its twin must find it in the store
                    self._busy.add(job.retry_key)
            else:
                self._waiting.append(job)
                promised |= ids
        if shared:
            self._start(shared)

    def _start(self, jobs: list[Job]) -> None:
        held: set[Hashable] = {job.retry_key for job in jobs if job.retry_key}
        held.update(*(job.session_ids for job in jobs))
        self._busy |= held
        if jobs[0].alone:
            self._alone += 1
        else:
            self._sharing = True
        loop = asyncio.get_running_loop()

        def run() -> None:
            try:
                self._run(jobs)
            finally:
                loop.call_soon_threadsafe(self._finish, jobs, held)

        self._threads.submit(run)

    def _finish(self, jobs: list[Job], held: set[Hashable]) -> None:
        self._busy -= held
        if jobs[0].alone:
            self._alone -= 1
        else:
            self._sharing = False
        for job in jobs:
            if not (done := self._done.pop(job)).cancelled():
                done.set_result(None)
        self._start_soon()
