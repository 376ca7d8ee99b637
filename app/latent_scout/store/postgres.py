"""The store for replicas: PostgreSQL, through a small pool of connections."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg_pool import ConnectionPool

from latent_scout.errors import Unavailable
from latent_scout.store import schema
from latent_scout.store.base import Database, Row, Stale, Store

_SET_UP_LOCK = 0x5C0_07
_WAIT_SECONDS = 3
_RACES = (
    psycopg.errors.UniqueViolation,
    psycopg.errors.DeadlockDetected,
    psycopg.errors.SerializationFailure,
)


class _Connection(Database):
    Error = psycopg.Error

    def __init__(self, raw: psycopg.Connection) -> None:
        self.raw = raw

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        cursor = self.raw.execute(sql.replace("?", "%s").encode(), parameters, binary=True)
        return cursor.fetchall() if cursor.description else []

    def lock_sessions(self, ids: Sequence[str]) -> None:
        # One order for everyone, so that two transactions never wait for each other.
        self.query("SELECT FROM sessions WHERE id = ANY(?) ORDER BY key FOR UPDATE", [list(ids)])


class PostgresStore(Store):
    def __init__(self, url: str) -> None:
        options: dict[str, Any] = {"autocommit": True, "connect_timeout": _WAIT_SECONDS}
        try:
            with psycopg.connect(url, **options) as raw, raw.transaction():
                db = _Connection(raw)
                db.query("SELECT pg_advisory_xact_lock(?)", [_SET_UP_LOCK])
                schema.set_up(db, key_type="BIGINT", bytes_type="BYTEA")
        except psycopg.Error as error:
            raise Unavailable(f"cannot open the PostgreSQL store: {error}") from error
        self._pool = ConnectionPool(
            url, kwargs=options, min_size=2, max_size=16, timeout=_WAIT_SECONDS, open=True
        )

    @contextmanager
    def read(self) -> Iterator[_Connection]:
        try:
            with self._pool.connection() as raw:
                yield _Connection(raw)
        except _RACES as error:
            raise Stale from error
        except psycopg.OperationalError as error:
            raise Unavailable(
                "The database is not answering. The request can be retried"
            ) from error

    @contextmanager
    def snapshot(self) -> Iterator[Database]:
        with self.write() as db:
            db.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield db

    @contextmanager
    def write(self) -> Iterator[Database]:
        with self.read() as db, db.raw.transaction():
            yield db

    def close(self) -> None:
        self._pool.close()
