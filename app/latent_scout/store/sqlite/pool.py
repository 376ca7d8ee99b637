"""Lend a file's connections, and keep them out of forked children.

SQLite notes its file locks once for a whole process. A child would inherit the notes without the
locks, so its parent could delete the log under it. All connections therefore close before a fork,
and open again when they are next needed.
"""

import os
import sqlite3
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from latent_scout.errors import Unavailable
from latent_scout.store.base import Stale
from latent_scout.store.sqlite.connection import BUSY_SECONDS, Connection, Writer

C = TypeVar("C", bound=Connection)
_MOST_READERS = 16  # each has two open files and a page cache
_WAIT_SECONDS = 60


class Pool:
    def __init__(self, path: Path, claim: Callable[[Connection, int], None]) -> None:
        self._path, self._claim = path, claim
        self._reading, self._readers = threading.Semaphore(_MOST_READERS), list[Connection]()
        self._writing, self._writers = threading.Lock(), list[Writer]()
        self._busy_at_fork_in: int | None = None
        with _forking:
            if any(pool._path == path and pool._is_inherited() for pool in _pools):
                raise Unavailable("This process was forked while the store was busy. Use spawn")
            _pools.add(self)

    @contextmanager
    def reader(self) -> Iterator[Connection]:
        if not self._reading.acquire(timeout=_WAIT_SECONDS):
            raise Unavailable("The store has all the readers it can take. Try again")
        try:
            yield from _lend(self._readers, lambda: Connection(self._path))
        finally:
            self._reading.release()

    @contextmanager
    def writer(self) -> Iterator[Writer]:
        with self._writing:
            yield from _lend(self._writers, lambda: Writer(self._path, self._claim))

    def close(self) -> None:
        with self._writing:
            self._close_idle()

    def pause(self, pauses: ExitStack) -> None:
        """Have no connection open until the stack is closed."""
        self._busy_at_fork_in = os.getpid()
        locks: list[Any] = [*[self._reading] * _MOST_READERS, self._writing]
        for lock in locks:
            if not lock.acquire(timeout=BUSY_SECONDS):
                return
            pauses.callback(lock.release)
        self._close_idle()
        self._busy_at_fork_in = None

    def _is_inherited(self) -> bool:
        return self._busy_at_fork_in not in (None, os.getpid())

    def _close_idle(self) -> None:
        for idle in (self._readers, self._writers):
            while idle:
                idle.pop().close()


def _lend(idle: list[C], connect: Callable[[], C]) -> Iterator[C]:
    try:
        try:
            db = idle.pop()
        except IndexError:
            db = connect()
        try:
            yield db
        finally:
            try:
                db.raw.rollback()
            finally:  # Ctrl-C can land between the two
                idle.append(db)
    except sqlite3.IntegrityError as error:
        raise Stale from error
    except sqlite3.DatabaseError as error:
        raise Unavailable(f"The store failed: {error}. The request can be retried") from error


def _pause_all() -> None:
    _forking.acquire()
    for pool in list(_pools):
        pool.pause(_pauses)


def _resume_all() -> None:
    _pauses.close()
    _forking.release()


_pools: weakref.WeakSet[Pool] = weakref.WeakSet()
_forking, _pauses = threading.Lock(), ExitStack()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_pause_all, after_in_parent=_resume_all, after_in_child=_resume_all)
