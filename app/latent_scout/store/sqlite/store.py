"""Transactions on a SQLite file, and the upkeep of its write-ahead log."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from latent_scout.errors import Unavailable
from latent_scout.store.base import Database, Store
from latent_scout.store.sqlite.connection import LONGEST_IDLE_LOG, Connection, Writer
from latent_scout.store.sqlite.file import check_file
from latent_scout.store.sqlite.pool import Pool
from latent_scout.store.sqlite.space import Space

_CHECKPOINT_BYTES = 2**22
_COMMIT_BYTES, _ROW_BYTES = 2**14, 2**9  # about what each adds to the log, besides its data
_CHECKPOINT_DELAY = 0.005  # so that whoever waited for a large commit need not wait for this too
_PAGES_A_STEP = 1024
_EMPTY_WRITE = "PRAGMA user_version = 0"


class SqliteStore(Store):
    def __init__(self, location: str, must_exist: bool) -> None:
        self._path = Path(location).expanduser().resolve()
        self._log = self._path.with_name(f"{self._path.name}-wal")
        self.name = str(self._path)
        check_file(self._path, must_exist)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._space = Space(self._path)
        self._pool = Pool(self._path, self._claim)
        self._logged = 0  # about how many bytes since the last checkpoint
        self._has_failed = False  # the latest write or checkpoint
        self._timer: threading.Timer | None = None

    def read(self) -> AbstractContextManager[Connection]:
        return self._pool.reader()

    def glance(self) -> AbstractContextManager[Connection]:
        """Every commit empties the readers' page caches, but not the writer's."""
        return self._pool.writer() if self._pool.has_idle_writer else self.read()

    @contextmanager
    def snapshot(self) -> Iterator[Database]:
        with self.read() as db:
            db.query("BEGIN")
            yield db

    @contextmanager
    def write(self, patient: bool = True) -> Iterator[Writer]:
        """There is one lock for all sessions, so nothing is gained by not being patient."""
        with self._pool.writer() as db:
            db.run_in_turn("BEGIN IMMEDIATE")
            self._space.measure()
            if self._has_failed:  # if this works, the log's room can be used again
                with suppress(sqlite3.OperationalError):
                    self._checkpoint()
            before = db.raw.total_changes
            try:
                yield db
                db.query("COMMIT")
            except sqlite3.OperationalError:
                self._has_failed = True
                raise
            rows = db.raw.total_changes - before
            self._logged += _COMMIT_BYTES + rows * _ROW_BYTES + self._space.claimed
            if self._logged > _CHECKPOINT_BYTES and not (self._timer and self._timer.is_alive()):
                self._timer = threading.Timer(_CHECKPOINT_DELAY, self._try_checkpoint)
                self._timer.start()

    def is_free(self) -> bool:
        if self._pool.has_idle_writer:
            with suppress(Unavailable), self._pool.writer() as db:
                return db.run_unless_busy("BEGIN IMMEDIATE; ROLLBACK")
        return False

    def check_ready(self) -> None:
        with self.read() as db:
            db.query("SELECT version FROM store_format")
        if self._has_failed or self._space.is_short():
            with self.write() as db:
                self._claim(db, self._space.refused)
                db.query(_EMPTY_WRITE)

    def shrink(self) -> bool:
        with self._pool.writer() as db:
            if unused := db.size_of("freelist_count"):
                db.run_in_turn(f"PRAGMA incremental_vacuum({_PAGES_A_STEP})")
            has_shrunk = db.size_of("freelist_count") < unused
            is_log_long = self._log.stat().st_size > db.size_of("page_count") // 4
        self._try_checkpoint()
        if is_log_long and not has_shrunk:
            with self.write() as db:  # the first commit after a checkpoint cuts the log short
                db.query("PRAGMA journal_size_limit = 0")
                db.query(_EMPTY_WRITE)
            with self._pool.writer() as db:
                db.query(f"PRAGMA journal_size_limit = {LONGEST_IDLE_LOG}")
        return has_shrunk

    def compact(self) -> None:
        with self._pool.writer() as db:
            db.run_in_turn("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")
        self.shrink()

    def close(self) -> None:
        """A file's last connection checkpoints as it closes, under a lock on the whole file."""
        if self._timer:
            self._timer.join()
        self._pool.close()
        if not self._log.exists():
            self._space.give_up_reserve()

    def _claim(self, db: Connection, size: int) -> None:
        self._space.claim(db, size)
        if self._has_failed:  # as under a quota. What room the log has left is for deletions
            raise Unavailable(
                "The store failed to grow: check its disk and quota, or delete studies. Then retry"
            )

    def _try_checkpoint(self) -> None:
        # The log has everything, so after a failure there is only more to do next time.
        with suppress(Unavailable, OSError), self.write() as db:
            self._checkpoint()
            self._space.keep_reserve(db.size_of("page_count"))

    def _checkpoint(self) -> None:
        """Copy the log into the file, while the caller has the write lock and is not using it.

        Before SQLite 3.51.3, a checkpoint that overlaps any connection's commit can lose writes:
        see "WAL-reset bug" at sqlite.org/wal.html. SQLite's automatic ones start after the lock is
        released, and its other kinds go on without the lock if it is busy. So this is the only one.
        """
        self._logged = 0
        with closing(Connection(self._path)) as other:
            # One that cannot finish would only use up the room that deletions need.
            if other.size_of("page_count") - self._path.stat().st_size <= self._space.free:
                other.query("PRAGMA wal_checkpoint(PASSIVE)")
                self._has_failed = False
