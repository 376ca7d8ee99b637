"""Lend a file's connections, which open when they are first needed.

None may be open across a fork. SQLite notes its file locks once for a whole process, and a child
would inherit the notes without the locks.
"""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from latent_scout.errors import Unavailable
from latent_scout.store.base import Stale
from latent_scout.store.sqlite.connection import Connection, Writer

C = TypeVar("C", bound=Connection)
_MOST_READERS = 16  # each has two open files and a page cache
_WAIT_SECONDS = 60


class Pool:
    def __init__(self, path: Path, claim: Callable[[Connection, int], None]) -> None:
        self._path, self._claim = path, claim
        self._reading, self._readers = threading.Semaphore(_MOST_READERS), list[Connection]()
        self._writing, self._writers = threading.Lock(), list[Writer]()

    @contextmanager
    def reader(self) -> Iterator[Connection]:
        if not self._reading.acquire(timeout=_WAIT_SECONDS):
            raise Unavailable("The store has all the readers it can take. Try again")
        try:
            yield from _lend(self._readers, lambda: Connection(self._path))
        finally:
            self._reading.release()

    @property
    def has_idle_writer(self) -> bool:
        return bool(self._writers)

    @contextmanager
    def writer(self) -> Iterator[Writer]:
        with self._writing:
            yield from _lend(self._writers, lambda: Writer(self._path, self._claim))

    def close(self) -> None:
        with self._writing:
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
