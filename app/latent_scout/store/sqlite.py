"""The default store: one SQLite file in WAL mode, synced at every commit."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from latent_scout.errors import Unavailable
from latent_scout.store import migrations
from latent_scout.store.base import Database, Row, Stale, Store
from latent_scout.store.sqlite_checkpoints import BACKSTOP_PAGES, Checkpointer
from latent_scout.store.sqlite_turns import Turnstile, keep_trying

_BUSY_SECONDS = 15
_LARGE_COMMIT_ROWS = 256


class _Connection(Database):
    Error = sqlite3.Error
    TYPES: ClassVar = {"key": "INTEGER PRIMARY KEY", "bytes": "BLOB"}

    def __init__(self, path: Path) -> None:
        self.raw = sqlite3.connect(
            path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.raw.execute("PRAGMA synchronous=FULL")
        self.raw.execute(f"PRAGMA journal_size_limit={2**26}")

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self.raw.execute(sql, parameters).fetchall()

    def stream(self, sql: str) -> Iterator[Row]:
        return self.raw.execute(sql)

    def lock_format(self) -> None:
        """A write transaction already has the whole file."""

    def lock_sessions(self, ids: Sequence[str]) -> None:
        """A write transaction already has the whole file."""

    def run_unless_busy(self, sql: str) -> bool:
        try:
            self.query(sql)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            return False
        return True


class SqliteStore(Store):
    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser().resolve()
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self.name = str(self._path)
        self._idle: list[_Connection] = []
        self._writing = threading.Lock()
        self._checkpointer = Checkpointer(self._path)
        try:
            self._set_up()
        except (sqlite3.Error, Unavailable) as error:
            reason = error.__cause__ or error
            raise Unavailable(f"cannot open {self.name} as a store: {reason}") from error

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
                connection.raw.rollback()
                self._idle.append(connection)
        except sqlite3.DatabaseError as error:
            raise _failure(error) from error

    @contextmanager
    def snapshot(self) -> Iterator[Database]:
        with self.read() as db:
            db.query("BEGIN")
            yield db

    @contextmanager
    def write(self, patient: bool = True) -> Iterator[Database]:
        """There is one lock for all sessions, so nothing is gained by not being patient."""
        db, deadline = self._writer, time.monotonic() + _BUSY_SECONDS
        with self._writing:
            try:
                with self._turnstile:
                    _insist(db, "BEGIN IMMEDIATE", deadline - time.monotonic())
                before = db.raw.total_changes
                yield db
                db.query("COMMIT")
                if db.raw.total_changes - before > _LARGE_COMMIT_ROWS:
                    self._checkpointer.start()
            except sqlite3.DatabaseError as error:
                raise _failure(error) from error
            finally:
                db.raw.rollback()

    def close(self) -> None:
        self._checkpointer.close()
        while self._idle:
            self._idle.pop().raw.close()
        self._writer.raw.close()
        self._turnstile.close()

    def _set_up(self) -> None:
        self._writer = _Connection(self._path)
        # Processes that open a new file together race here, and SQLite does not wait by itself.
        _insist(self._writer, "PRAGMA journal_mode=WAL", _BUSY_SECONDS)
        self._writer.query("PRAGMA busy_timeout=0")
        self._writer.query(f"PRAGMA wal_autocheckpoint={BACKSTOP_PAGES}")
        self._turnstile = Turnstile(Path(f"{self._path}-lock"))
        with self.write() as db:
            migrations.migrate(db)


def _insist(db: _Connection, sql: str, seconds: float) -> None:
    if not keep_trying(lambda: db.run_unless_busy(sql), seconds):
        raise Unavailable("Another process keeps the store locked. The request can be retried")


def _failure(error: sqlite3.DatabaseError) -> Exception:
    if isinstance(error, sqlite3.IntegrityError):
        return Stale()
    return Unavailable(f"The store failed: {error}. The request can be retried")
