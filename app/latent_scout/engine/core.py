"""The one door to sessions and studies. It blocks, and any number of threads may call it."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import Any

from latent_scout.engine import counters, retries
from latent_scout.engine.cache import SessionCache
from latent_scout.engine.janitor import Janitor
from latent_scout.engine.job import Job, T
from latent_scout.engine.locks import Locks
from latent_scout.engine.work import Work
from latent_scout.errors import Unavailable
from latent_scout.learning.models import Models
from latent_scout.memory import MemoryBudget, Share
from latent_scout.settings import Settings
from latent_scout.store import Stale, open_store, writes
from latent_scout.store.base import Held

_MOST_RACES = 100  # each of a request's sessions can be opened under it by another replica


class Engine:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = open_store(settings.store)
        self.models = Models(self.store, settings.study_cache_bytes)
        self.memory = MemoryBudget(settings.work_bytes)
        self._cache = SessionCache(settings.cache_bytes)
        self._locks = Locks()
        self._janitor = Janitor(self.store)

    def run(self, job: Job[T]) -> T:
        """All or nothing. It returns once the job's changes are on disk."""
        with self._locks.hold(job), Share(self.memory) as share:
            for _ in range(_MOST_RACES):
                is_contested = self._cache.is_contested(job.ids)
                attempt = self._lock_first if is_contested else self._compute_first
                try:
                    work, reply = attempt(job, job.share or share)
                except Stale:  # another process got there first
                    self._cache.mark_contested(job.ids)
                    continue
                self._follow_up(work)
                return reply
        raise Unavailable("Other writers kept changing this. The request can be retried")

    def run_together(self, jobs: Sequence[Job]) -> dict[Job, Any]:
        """Small jobs, with one commit and one disk sync for all. It gives their replies.

        This is only a saving. A job that would keep the others waiting, or that meets any trouble,
        is left out with nothing changed, for `run` to take alone.
        """
        with self._locks.hold_the_free(jobs) as free, suppress(Stale, Held):
            by_study: dict[str | None, list[Job]] = defaultdict(list)
            for job, session in self._cache.at_hand(free):
                by_study[session.row.study].append(job)
            parts = self.store.glance, self._cache, self.models, self.settings
            works = {Work(own, *parts, share=None): own for own in by_study.values()}
            replies = {work: _take_steps(work, own) for work, own in works.items()}
            sound = [work for work in works if replies[work] is not None]
            self._commit_together([work.changes for work in sound if work.changes])
            for work in sound:
                self._follow_up(work)
            return {job: reply for own in replies.values() for job, reply in (own or {}).items()}
        return {}

    def close(self) -> None:
        for part in (self._janitor, self.models, self.store):
            part.close()

    def _compute_first(self, job: Job[T], share: Share) -> tuple[Work, T]:
        """The usual way, which holds up no other process while it computes."""
        work = Work([job], self.store.read, self._cache, self.models, self.settings, share)
        reply = job.reply(retries.once(work, job))
        if work.changes:
            with self.store.write() as db:
                writes.append(db, [work.changes])
        return work, reply

    def _lock_first(self, job: Job[T], share: Share) -> tuple[Work, T]:
        """After a lost race, so that a slow job cannot lose for ever."""
        with self.store.write() as db:
            db.lock_sessions(list(job.ids))
            parts = self._cache, self.models, self.settings, share
            work = Work([job], lambda: nullcontext(db), *parts, may_wait=False)
            reply = job.reply(retries.once(work, job))
            if work.changes:
                writes.append(db, [work.changes])
        return work, reply

    def _commit_together(self, group: list[writes.Changes]) -> None:
        try:
            if group:
                with self.store.write(patient=False) as db:
                    writes.append(db, group)
        except Stale:
            with self.store.read() as db:
                self._cache.mark_contested(writes.moved(db, group))
            raise

    def _follow_up(self, work: Work) -> None:
        self._cache.put(work.sessions.values())
        changes = work.changes
        counters.count(work.issued, changes.growth["labelled"], len(changes.sessions))
        if changes.deleted_session or changes.deleted_study:
            self._janitor.wake()
        if (study := changes.study) and changes.growth["clock"]:
            moved = study._replace(clock=study.clock + changes.growth["clock"])
            for learner, is_drawn_from in work.learners.items():
                self.models.catch_up(moved, learner, is_drawn_from)


def _take_steps(work: Work, jobs: Sequence[Job]) -> dict[Job, Any] | None:
    """The replies of those that go through. None if one fails halfway, which spoils the work."""
    replies = {}
    for job in jobs:
        before = work.changes.size
        with suppress(Exception):  # `run` will raise it again, for that job's caller alone
            replies[job] = job.reply(retries.once(work, job))
        if job not in replies and work.changes.size != before:
            return None
    return replies
