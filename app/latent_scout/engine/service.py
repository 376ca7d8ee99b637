"""The one door to sessions and studies, for code on the event loop."""

import asyncio
from collections.abc import Callable, Iterable
from typing import TypeVar

from latent_scout.engine.janitor import Janitor
from latent_scout.engine.job import Job
from latent_scout.engine.retries import Change, Retry, once
from latent_scout.engine.runner import Runner
from latent_scout.engine.scheduler import Scheduler
from latent_scout.engine.work import Work
from latent_scout.learning.models import Models
from latent_scout.log.session import Outcome
from latent_scout.settings import Settings
from latent_scout.store import open_store
from latent_scout.store.base import Database

T = TypeVar("T")


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = open_store(settings.store)
        self.models = Models(self.store, settings.study_cache_bytes)
        self._scheduler = Scheduler(Runner(self.store, self.models, settings).run)
        self._janitor = Janitor(self.store)

    async def write(
        self,
        session_ids: Iterable[str],
        change: Change,
        reply: Callable[[list[Outcome]], T],
        retry: Retry | None = None,
        alone: bool = False,
    ) -> T:
        """Change some sessions, all or nothing. It returns once the change is on disk.

        `reply` runs while the sessions are still held, so it must copy what it takes from them.
        """

        def operation(work: Work) -> T:
            return reply(once(work, retry, change))

        key = retry.key if retry else None
        return await self._scheduler.submit(Job(operation, frozenset(session_ids), alone, key))

    async def delete(
        self, session_ids: Iterable[str], deletion: Callable[[Work], None], retry: Retry | None
    ) -> None:
        def change(work: Work) -> list[Outcome]:
            deletion(work)
            return []

        await self.write(session_ids, change, list, retry, alone=True)
        self._janitor.wake()

    async def inspect(self, session_ids: Iterable[str], look: Callable[[Work], T]) -> T:
        """Read some sessions through the cache. Their writes wait meanwhile."""
        return await self._scheduler.submit(Job(look, frozenset(session_ids), alone=True))

    async def query(self, look: Callable[[Database], T]) -> T:
        """Read one moment of the store, on another thread. No write waits for it."""

        def run() -> T:
            with self.store.snapshot() as db:
                return look(db)

        return await asyncio.to_thread(run)

    def close(self) -> None:
        for part in (self._janitor, self._scheduler, self.models, self.store):
            part.close()
