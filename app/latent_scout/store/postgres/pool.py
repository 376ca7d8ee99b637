"""psycopg's pool, set so that nobody waits long for a database that is down or frozen.

It connects with no back-off, so the first request after an outage works. It closes spare
connections in seconds, which leaves them to other replicas.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psycopg
from psycopg.errors import ConnectionTimeout
from psycopg_pool import ConnectionPool, PoolTimeout

from latent_scout.store.postgres.connection import LONGEST_WAIT_SECONDS, Connection

_MOST_CONNECTIONS = 16
_TRY_SECONDS = 0.05
_QUIET_SECONDS = 1
_SHARING_SECONDS = 3  # at max_connections, threads take turns with the connections they have


class Pool:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options, self._lent = options, set[Connection]()
        self._refused_at = 0.0
        self._is_doubted = self._is_silent = False
        self._closing = threading.Event()
        self._pool = ConnectionPool(
            connection_class=Connection,
            kwargs=options | {"autocommit": True},
            configure=lambda db: db.configure(self._on_waiting),
            min_size=1,
            max_size=_MOST_CONNECTIONS,
            max_idle=1,
            reconnect_timeout=0,
            reconnect_failed=lambda _: setattr(self, "_refused_at", time.monotonic()),
            open=True,
        )
        # Apart, since a heartbeat to a frozen database waits until the watch has found that out.
        for chore, seconds in ((self._watch, 0.25), (self._send_heartbeats, _QUIET_SECONDS)):
            threading.Thread(target=self._repeat, args=(chore, seconds), daemon=True).start()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        db = self._take()
        try:
            self._lent.add(db)
            db.patience = LONGEST_WAIT_SECONDS
            yield db
        finally:
            self._lent.discard(db)
            self._pool.putconn(db)

    def close(self) -> None:
        self._closing.set()
        self._pool.close()

    def _take(self) -> Connection:
        started = time.monotonic()
        while True:
            self._on_waiting(waited := time.monotonic() - started, LONGEST_WAIT_SECONDS)
            is_refused = self._refused_at > started + _TRY_SECONDS
            if is_refused and (not self._lent or waited > _SHARING_SECONDS):
                raise psycopg.OperationalError("the database refuses connections")
            with suppress(PoolTimeout):
                db = self._pool.getconn(_TRY_SECONDS)
                try:  # with no round trip, read the server's goodbye and then the end, if they came
                    db.pgconn.consume_input()
                    db.pgconn.consume_input()
                    return db
                except psycopg.OperationalError:
                    self._pool.putconn(db)

    def _on_waiting(self, seconds: float, patience: float) -> None:
        if self._is_silent or seconds > patience:
            raise ConnectionTimeout("the database has stopped answering")
        self._is_doubted |= seconds > _QUIET_SECONDS

    def _repeat(self, chore: Callable[[], None], seconds: float) -> None:
        while not self._closing.wait(seconds):
            chore()

    def _watch(self) -> None:
        """A slow statement and a frozen database look alike. A new connection tells them apart."""
        if self._is_doubted or self._is_silent:
            try:
                psycopg.connect(**self._options).close()
                self._is_silent = False
            except psycopg.Error as error:  # a refusal is an answer too
                self._is_silent = isinstance(error, ConnectionTimeout)
            self._is_doubted = False

    def _send_heartbeats(self) -> None:
        for db in self._lent.copy():
            db.send_heartbeat()
