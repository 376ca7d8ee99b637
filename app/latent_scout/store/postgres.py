"""The store for replicas: PostgreSQL."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import psycopg
from psycopg import errors

from latent_scout.errors import InvalidInput, ScoutError, Unavailable
from latent_scout.store import migrations
from latent_scout.store.base import Database, Held, Stale, Store
from latent_scout.store.postgres_connection import Connection
from latent_scout.store.postgres_pool import Pool
from latent_scout.store.postgres_url import connection_options, without_secrets

_RACES = (errors.UniqueViolation, errors.DeadlockDetected, errors.SerializationFailure)
_FAILURES = (psycopg.OperationalError, psycopg.InternalError, psycopg.InterfaceError)
_CAUSES: dict[type[Exception], str] = {
    errors.DiskFull: "The database's disk is full",
    errors.OutOfMemory: "The database is out of memory",
    errors.ReadOnlySqlTransaction: "The database is read-only",
    errors.QueryCanceled: "The database took too long",
}


class PostgresStore(Store):
    def __init__(self, url: str) -> None:
        self.name = without_secrets(url)
        self._pool = Pool(connection_options(url))
        try:
            self._set_up()
        except (psycopg.Error, ScoutError) as error:
            self.close()
            if isinstance(error, InvalidInput):
                raise
            reason = str(error.__cause__ or error).partition("\n")[0]
            raise Unavailable(f"cannot open {self.name} as a store: {reason}") from error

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
            cause = _CAUSES.get(type(error), "The database is not answering")
            raise Unavailable(f"{cause}. The request can be retried") from error

    def snapshot(self) -> AbstractContextManager[Database]:
        # Studies differ in size by orders of magnitude, so reads of them are planned one by one.
        return self._transaction(
            "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY;"
            "SET LOCAL plan_cache_mode = force_custom_plan"
        )

    def write(self, patient: bool = True) -> AbstractContextManager[Database]:
        return self._transaction("BEGIN" if patient else "BEGIN; SET LOCAL lock_timeout = '250ms'")

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Database]:
        with self.read() as db:
            db.command(begin)
            try:
                yield db
            except errors.ReadOnlySqlTransaction:
                db.close()  # after a failover, a new connection finds the new primary
                raise
            except BaseException:
                db.roll_back()
                raise
            db.command("COMMIT")

    def _set_up(self) -> None:
        with self.write() as db:
            if db.query("SHOW server_encoding")[0][0] not in ("UTF8", "SQL_ASCII"):
                raise InvalidInput("must be a database made with ENCODING 'UTF8'", "store")
            migrations.migrate(db)
