"""The one door to sessions and studies. It blocks, and any number of threads may call it."""

from contextlib import nullcontext

from latent_scout.engine import counters, retries
from latent_scout.engine.cache import SessionCache
from latent_scout.engine.janitor import Janitor
from latent_scout.engine.job import Job, T
from latent_scout.engine.locks import Locks
from latent_scout.engine.work import Work
from latent_scout.engine.writer import Writer
from latent_scout.errors import Unavailable
from latent_scout.learning.models import Models
from latent_scout.memory import MemoryBudget, Share
from latent_scout.settings import Settings
from latent_scout.store import Stale, open_store, writes

_MOST_RACES = 100  # each of a request's sessions can be opened under it by another replica


class Engine:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = open_store(settings.store)
        self.models = Models(self.store, settings.study_cache_bytes)
        self.memory = MemoryBudget(settings.work_bytes)
        self._cache = SessionCache(settings.cache_bytes)
        self._locks, self._writer = Locks(), Writer(self.store)
        self._janitor = Janitor(self.store)

    def run(self, job: Job[T]) -> T:
        """All or nothing. It returns once the job's changes are on disk."""
        with self._locks.hold(job.ids, job.retry and job.retry.key), Share(self.memory) as share:
            for _ in range(_MOST_RACES):
                is_contested = self._cache.is_contested(job.ids)
                attempt = self._lock_first if is_contested else self._compute_first
                try:
                    work, reply = attempt(job, job.share or share)
                except Stale:  # another process got there first
                    self._cache.mark_contested(job.ids)
                    continue
                self._cache.put(work.sessions.values())
                self._follow_up(work)
                return reply
        raise Unavailable("Other writers kept changing this. The request can be retried")

    def close(self) -> None:
        for part in (self._janitor, self.models, self.store):
            part.close()

    def _compute_first(self, job: Job[T], share: Share) -> tuple[Work, T]:
        """The usual way, which holds up no other process while it computes."""
        work = Work(job, self.store.read, self._cache, self.models, self.settings, share)
        reply = job.reply(retries.once(work, job))
        if work.changes:
            self._writer.commit(work.changes)
        return work, reply

    def _lock_first(self, job: Job[T], share: Share) -> tuple[Work, T]:
        """After a lost race, so that a slow job cannot lose for ever."""
        with self.store.write() as db:
            db.lock_sessions(list(job.ids))
            parts = self._cache, self.models, self.settings, share
            work = Work(job, lambda: nullcontext(db), *parts, may_wait=False)
            reply = job.reply(retries.once(work, job))
            if work.changes:
                writes.append(db, [work.changes])
        return work, reply

    def _follow_up(self, work: Work) -> None:
        changes = work.changes
        counters.count(work.issued, changes.growth["labelled"], len(changes.sessions))
        if changes.deleted_session or changes.deleted_study:
            self._janitor.wake()
        if (study := changes.study) and changes.growth["clock"]:
            moved = study._replace(clock=study.clock + changes.growth["clock"])
            for learner, is_drawn_from in work.learners.items():
                self.models.catch_up(moved, learner, is_drawn_from)
