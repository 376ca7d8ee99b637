"""Connections to a SQLite file, which run the SQL that both databases share."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

from latent_scout.errors import Unavailable
from latent_scout.store.base import Database, Row, row_bytes
from latent_scout.store.sqlite.turns import Turnstile, keep_trying

_BUSY_SECONDS = 15
LONGEST_IDLE_LOG = 2**26
_PRAGMAS = f"""
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;  -- on macOS, a plain sync stops at the drive's cache
    PRAGMA secure_delete = FAST;  -- or deleting would write as much as it frees
    PRAGMA wal_autocheckpoint = 0;  -- see SqliteStore._checkpoint
    PRAGMA journal_size_limit = {LONGEST_IDLE_LOG}
"""


class Connection(Database):
    TYPES: ClassVar = {"key": "INTEGER PRIMARY KEY", "bytes": "BLOB"}
    _STATEMENT = 2**20, 256

    def __init__(self, path: Path) -> None:
        self.raw = sqlite3.connect(
            path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.raw.executescript(_PRAGMAS)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        return self.raw.execute(sql, parameters).fetchall()

    def stream(self, sql: str) -> Iterator[Row]:
        return self.raw.execute(sql)

    def lock_format(self) -> None:
        """A write transaction already has the whole file."""

    def lock_sessions(self, ids: Sequence[str]) -> None:
        """A write transaction already has the whole file."""

    def size_of(self, pages: str) -> int:
        """In bytes, the pages of `page_count` or `freelist_count`."""
        return self.query(f"PRAGMA {pages}")[0][0] * self.query("PRAGMA page_size")[0][0]

    def close(self) -> None:
        self.raw.close()


class Writer(Connection):
    """A process's one connection that writes. It tells `claim` of the bytes that it will add."""

    def __init__(self, path: Path, claim: Callable[[Connection, int], None]) -> None:
        super().__init__(path)
        self._claim, self._turnstile = claim, Turnstile(path)
        self.query("PRAGMA busy_timeout = 0")
        self.query("PRAGMA cache_size = -16384")  # KiB; what spills may be written twice
        if not path.stat().st_size:
            self.run_in_turn("PRAGMA auto_vacuum = INCREMENTAL")  # only an empty file takes this
        self.run_in_turn("PRAGMA journal_mode = WAL")

    def query_values(self, sql: str, rows: Sequence[Row]) -> list[Row]:
        # A deletion leaves a receipt too, and must work on a full disk.
        if rows and sql.startswith("INSERT") and not sql.startswith("INSERT INTO receipts"):
            self._claim(self, sum(map(row_bytes, rows)))
        return super().query_values(sql, rows)

    def run_in_turn(self, sql: str) -> None:
        """Run a statement that needs the file's write lock, outside a transaction."""
        with self._turnstile:
            if not keep_trying(lambda: self.run_unless_busy(sql), _BUSY_SECONDS):
                raise Unavailable(
                    "Another process keeps the store locked. The request can be retried"
                )

    def close(self) -> None:
        super().close()
        self._turnstile.close()

    def run_unless_busy(self, sql: str) -> bool:
        try:
            self.raw.executescript(sql)
        except sqlite3.OperationalError as error:
            if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                raise
            return False
        return True
