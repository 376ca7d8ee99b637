"""The default store: one SQLite file in WAL mode, synced at every commit."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from latent_scout.errors import Unavailable
from latent_scout.store import schema
from latent_scout.store.base import Database, Row, Stale, Store

_BUSY_SECONDS = 30


class _Connection(Database):
    Error = sqlite3.Error

    def __init__(self, path: Path) -> None:
        self.raw = sqlite3.connect(
            path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.raw.execute("PRAGMA synchronous=FULL")
        self.raw.execute(f"PRAGMA journal_size_limit={2**26}")

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self.raw.execute(sql, parameters).fetchall()

    def lock_sessions(self, ids: Sequence[str]) -> None:
        """A write transaction already has the whole file."""


class SqliteStore(Store):
    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._idle: list[_Connection] = []
        # SQLite's own waiting polls with sleeps, so this process's writers queue here instead.
        self._writing = threading.Lock()
        try:
            self._use_wal()
            with self.write() as db:
                schema.set_up(db, key_type="INTEGER", bytes_type="BLOB")
        except Unavailable as error:
            raise Unavailable(f"cannot open {self._path} as a store: {error.__cause__}") from error

    @contextmanager
    def read(self) -> Iterator[_Connection]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = _Connection(self._path)
            try:
                yield connection
            finally:
                if connection.raw.in_transaction:
                    connection.raw.rollback()
                self._idle.append(connection)
        except sqlite3.IntegrityError as error:
            raise Stale from error
        except sqlite3.DatabaseError as error:
            raise Unavailable(f"The store failed: {error}. The request can be retried") from error

    @contextmanager
    def snapshot(self) -> Iterator[Database]:
        with self.read() as db:
            db.query("BEGIN")
            yield db

    @contextmanager
    def write(self) -> Iterator[Database]:
        with self._writing, self.read() as db:
            db.query("BEGIN IMMEDIATE")
            yield db
            db.query("COMMIT")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().raw.close()

    def _use_wal(self) -> None:
        # Processes that open a new file together race here, and SQLite does not wait by itself.
        deadline = time.monotonic() + _BUSY_SECONDS
        while True:
            try:
                with self.read() as db:
                    db.query("PRAGMA journal_mode=WAL")
                return
            except Unavailable as error:
                if "locked" not in str(error) or time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
