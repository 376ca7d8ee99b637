"""Transactions on PostgreSQL, and what its failures mean for a request."""

import math
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import psycopg
from psycopg import errors

from latent_scout.errors import InvalidInput, Unavailable
from latent_scout.store.base import Database, Held, NoStore, Stale, Store
from latent_scout.store.migrations import FORMAT_VERSION, tables
from latent_scout.store.postgres.connection import Connection
from latent_scout.store.postgres.pool import Pool
from latent_scout.store.postgres.url import connection_options, without_secrets

_RACES = (errors.UniqueViolation, errors.DeadlockDetected, errors.SerializationFailure)
_CAUSES: dict[type[Exception], str] = {
    errors.DiskFull: "The database's disk is full",
    errors.OutOfMemory: "The database is out of memory",
    errors.ReadOnlySqlTransaction: "The database is read-only",
    errors.QueryCanceled: "The database took too long",
    errors.InsufficientPrivilege: "The database denies permission",
    errors.DuplicateTable: "The database has another program's tables",
}
_FAILURES: tuple[type[Exception], ...] = (
    psycopg.OperationalError,
    psycopg.InternalError,
    psycopg.InterfaceError,
    *_CAUSES,
)
_FULL_SECONDS = 10  # PostgreSQL doesn't tell its free space, so only a failed write shows it


class PostgresStore(Store):
    def __init__(self, location: str, must_exist: bool) -> None:
        self.name, self._options = without_secrets(location), connection_options(location)
        sql = "SELECT current_setting('server_encoding'), to_regclass('store_format')"
        [(encoding, format_table)] = self._run_alone(sql, "open")
        if encoding not in ("UTF8", "SQL_ASCII"):
            raise InvalidInput("must be a database made with ENCODING 'UTF8'", "store")
        if must_exist and not format_table:
            raise NoStore(self.name)
        self._pool, self._full_at = Pool(self._options), -math.inf

    @contextmanager
    def read(self) -> Iterator[Connection]:
        try:
            with self._pool.connection() as db:
                yield db
        except _RACES as error:
            raise Stale from error
        except errors.LockNotAvailable as error:
            raise Held from error
        except _FAILURES as error:
            if isinstance(error, errors.DiskFull):
                self._full_at = time.monotonic()
            cause = _CAUSES.get(type(error), "The database is not answering")
            raise Unavailable(f"{cause}. The request can be retried") from error

    def snapshot(self) -> AbstractContextManager[Database]:
        # Studies differ in size by orders of magnitude, so reads of them are planned one by one.
        plans = "SET LOCAL plan_cache_mode = force_custom_plan"
        return self._transaction("REPEATABLE READ, READ ONLY", plans)

    def write(self, patient: bool = True) -> AbstractContextManager[Database]:
        haste = "" if patient else "SET LOCAL lock_timeout = '250ms'"
        return self._transaction("READ COMMITTED", haste)

    def check_ready(self) -> None:
        with self.read() as db:
            db.query("SELECT version FROM store_format")
        if time.monotonic() - self._full_at < _FULL_SECONDS:
            raise Unavailable(_CAUSES[errors.DiskFull])

    def shrink(self) -> bool:
        return False  # autovacuum sees to it

    def compact(self) -> None:
        self._run_alone(f"VACUUM FULL {', '.join(tables(FORMAT_VERSION))}", "compact")

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _transaction(self, mode: str, setting: str) -> Iterator[Database]:
        with self.read() as db:
            try:
                db.begin(mode, setting)
                yield db
            except errors.ReadOnlySqlTransaction:
                db.close()  # after a failover, a new connection finds the new primary
                raise
            except BaseException:
                with suppress(psycopg.Error):  # a broken connection is dropped anyway
                    db.command("ROLLBACK")
                raise
            db.command("COMMIT")

    def _run_alone(self, sql: str, purpose: str) -> list[tuple]:
        """On a plain connection, which has no time limit and says why it cannot be made."""
        try:
            with psycopg.connect(**self._options, autocommit=True) as raw:
                cursor = raw.execute(sql.encode())
                return cursor.fetchall() if cursor.description else []
        except psycopg.Error as error:
            reason = str(error).partition("\n")[0]
            raise Unavailable(f"cannot {purpose} {self.name}: {reason}") from error
