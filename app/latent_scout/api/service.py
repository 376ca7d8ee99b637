"""What the routes call: the engine, the reports, and the threads on which those block."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, TypeVar

from latent_scout.api.gathering import Gatherer
from latent_scout.engine.core import Engine
from latent_scout.engine.job import Job
from latent_scout.reports.reports import Reports
from latent_scout.settings import Settings
from latent_scout.store.base import Database

T = TypeVar("T")
Lane = Literal["group", "quick", "bulk", "read", "report"]
# Each kind of work has threads of its own, so that no amount of the others holds up a single draw.
_THREADS: dict[Lane, int] = {"group": 1, "quick": 32, "bulk": 8, "read": 6, "report": 1}


class Service:
    """Without `threads`, all work is done on the caller's own, and no event loop is needed."""

    def __init__(self, settings: Settings, threads: bool = True) -> None:
        self.settings, self.engine = settings, Engine(settings)
        self.store = self.engine.store
        self._reports = Reports(self.engine.models, settings.study_cache_bytes)
        self._reporting = threading.Lock()
        self._lanes = {
            lane: ThreadPoolExecutor(count, lane) for lane, count in _THREADS.items() if threads
        }
        self._gatherer = Gatherer(self._run_group, lambda job: self.run(job, "quick"))
        self._on_threads = 0

    async def call(self, lane: Lane, function: Callable[[], T]) -> T:
        if not self._lanes:
            return function()
        run = contextvars.copy_context().run  # so that its log lines name the request
        self._on_threads += 1
        try:
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._lanes[lane], run, function)
        finally:
            self._on_threads -= 1

    async def run(self, job: Job[T], lane: Lane) -> T:
        if lane == "group" and self._lanes:
            return await self._gatherer.run(job)
        return await self.call(lane, lambda: self.engine.run(job))

    async def query(self, look: Callable[[Database], T]) -> T:
        """Read one moment of the store. No write waits for it."""
        return await self.call("read", lambda: self._in_snapshot(look))

    async def report(self, look: Callable[[Reports, Database], T]) -> T:
        """However many people watch, reports take one thread, and share what it has worked out."""

        def in_turn() -> T:
            with self._reporting:
                return self._in_snapshot(lambda db: look(self._reports, db))

        return await self.call("report", in_turn)

    async def stream(self, chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
        while (chunk := await self.call("read", lambda: next(chunks, None))) is not None:
            yield chunk

    def close(self) -> None:
        for threads in self._lanes.values():
            threads.shutdown(cancel_futures=True)
        self.engine.close()

    async def _run_group(self, jobs: Sequence[Job]) -> dict[Job, Any]:
        """A lone caller keeps nobody waiting, and is spared the trip to a thread and back."""
        if len(jobs) == 1 and not self._on_threads and self.store.is_free():
            return self.engine.run_together(jobs)
        return await self.call("group", lambda: self.engine.run_together(jobs))

    def _in_snapshot(self, look: Callable[[Database], T]) -> T:
        with self.store.snapshot() as db:
            return look(db)
