"""Within one process, a session is with one thread at a time."""

import threading
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager

from latent_scout.engine.job import Job


class Locks:
    """Requests that share a name go in the order they came, so none deadlocks or starves."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._last: dict[Hashable, threading.Lock] = {}  # that of the last to ask for each name

    @contextmanager
    def hold(self, job: Job) -> Iterator[None]:
        """With its key, a retry waits for its twin, and then finds it in the store."""
        with self._turn() as (mine, names):
            with self._guard:
                names.update(_names(job))
                ahead = {self._last[name] for name in names if name in self._last}
                self._last.update(dict.fromkeys(names, mine))
            for theirs in ahead:
                with theirs:
                    pass
            yield

    @contextmanager
    def hold_the_free(self, jobs: Sequence[Job]) -> Iterator[list[Job]]:
        """For those that need not wait. They may share a session, but not a key."""
        with self._turn() as (mine, names):
            free = []
            with self._guard:
                for job in jobs:
                    is_twin = job.retry and job.retry.key in names
                    if not is_twin and all(self._last.get(n, mine) is mine for n in _names(job)):
                        names.update(_names(job))
                        free.append(job)
                self._last.update(dict.fromkeys(names, mine))
            yield free

    @contextmanager
    def _turn(self) -> Iterator[tuple[threading.Lock, set[Hashable]]]:
        mine, names = threading.Lock(), set[Hashable]()
        with mine:
            try:
                yield mine, names
            finally:
                with self._guard:
                    for name in names:
                        if self._last.get(name) is mine:
                            del self._last[name]


def _names(job: Job) -> list[Hashable]:
    return [*job.ids, job.retry.key] if job.retry else [*job.ids]
