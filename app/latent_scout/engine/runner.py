"""Run jobs as one transaction, on the calling thread."""

import threading
from collections.abc import Sequence

from cachetools import TTLCache

from latent_scout.engine.cache import SessionCache
from latent_scout.engine.counters import count_committed
from latent_scout.engine.job import Job, RunAlone, WaitFor
from latent_scout.engine.work import Work
from latent_scout.errors import ScoutError, Unavailable
from latent_scout.learning.models import Models
from latent_scout.settings import Settings
from latent_scout.store import Stale, Store, reads, writes
from latent_scout.store.base import Database, Held

_MOST_RACES = 100  # each of a batch's sessions can be opened under it by another replica


class _Spoiled(Exception):
    """A job failed halfway through its changes, so the others must start again without it."""

    def __init__(self, job: Job) -> None:
        self.job = job


class _Contested:
    """Sessions that another process lately changed under a slow job.

    Each such loss costs a reload of the session, so for a while their jobs lock first.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._ids: TTLCache[str, None] = TTLCache(maxsize=4096, ttl=10)

    def add(self, job: Job) -> None:
        with self._lock:
            self._ids.update(dict.fromkeys(job.session_ids))

    def touches(self, job: Job) -> bool:
        with self._lock:
            return any(id in self._ids for id in job.session_ids)


class Runner:
    def __init__(self, store: Store, models: Models, settings: Settings) -> None:
        self._store, self._models, self._settings = store, models, settings
        self._cache = SessionCache(settings.cache_bytes)
        self._contested = _Contested()

    def run(self, jobs: Sequence[Job]) -> None:
        """Leave a result or an error on each job. No other thread may have their sessions."""
        races = 0
        while jobs:
            try:
                # A slow job computes first and locks after, so that it holds up nobody else.
                if jobs[0].alone and not races and not self._contested.touches(jobs[0]):
                    work = self._unlocked(jobs[0])
                else:
                    work = self._locked(jobs)
                self._cache.put(work.sessions.values())
                count_committed(work)
                return
            except _Spoiled as spoiled:
                jobs = [job for job in jobs if job is not spoiled.job]
            except Exception as error:
                races += 1
                if not isinstance(error, Stale) or races > _MOST_RACES:
                    for job in jobs:
                        job.error = _verdict(job, error)
                    return

    def _locked(self, jobs: Sequence[Job]) -> Work:
        with self._store.write(patient=jobs[0].alone) as db:
            locked = db.lock_sessions(list({id for job in jobs for id in job.session_ids}))
            work = self._operate(db, jobs)
            if locked is not None and any(head.key not in locked for head in work.heads.values()):
                raise Stale  # another replica opened it just after the locks were taken
            writes.apply(db, work.changes)
        return work

    def _unlocked(self, job: Job) -> Work:
        with self._store.read() as db:
            work = self._operate(db, [job])
        if work.changes:
            with self._store.write() as db:
                db.lock_sessions(list(job.session_ids))
                if reads.heads(db, job.session_ids) != work.heads:
                    self._contested.add(job)
                    raise Stale
                writes.apply(db, work.changes)
        return work

    def _operate(self, db: Database, jobs: Sequence[Job]) -> Work:
        work = Work(db, jobs, self._cache, self._models, self._settings)
        for job in jobs:
            try:
                job.result, job.error = work.run(job), None
            except (Stale, db.Error):
                raise
            except Exception as error:
                job.error = error
                if work.has_mutated or not isinstance(error, ScoutError | RunAlone | WaitFor):
                    raise _Spoiled(job) from error
        return work


def _verdict(job: Job, error: Exception) -> Exception:
    if isinstance(error, Held) and not job.alone:
        return RunAlone()  # so that only the jobs that need the lock go on waiting for it
    if isinstance(error, Stale):
        return Unavailable("Other writers kept changing this. The request can be retried")
    return error
