"""Lend connections, and see to it that nobody waits long for a database that does not answer.

A connection is made by the thread that needs it, with no back-off, so the first request after an
outage works. Spare ones are closed in seconds, which leaves them to other replicas.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.errors import ConnectionTimeout

from latent_scout.store.postgres_connection import LONGEST_STATEMENT_SECONDS, Connection

_MOST_CONNECTIONS = 16
_TICK_SECONDS = 0.25
_QUIET_SECONDS = 1
_SPARE_SECONDS = 2
_SHARING_SECONDS = 3


class Pool:
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        self._room = threading.Semaphore(_MOST_CONNECTIONS)
        self._changed = threading.Condition()
        self._idle: list[Connection] = []  # the most recently used is last
        self._lent: set[Connection] = set()
        self._is_silent = False  # then requests fail at once, instead of each waiting in turn
        self._closing = threading.Event()
        # Apart, since a heartbeat to a frozen database waits until the watch cuts it off.
        for chore in (self._watch, self._send_heartbeats):
            threading.Thread(target=self._repeat, args=[chore], name="pool", daemon=True).start()

    @contextmanager
    def connection(self) -> Iterator[Connection]:
        if not self._room.acquire(timeout=LONGEST_STATEMENT_SECONDS):
            raise psycopg.OperationalError("all of this worker's connections are in use")
        connection = None
        try:
            connection = self._take_idle() or self._connect()
            if not connection.is_configured:
                connection.configure()
            yield connection
        finally:
            if connection:
                self._take_back(connection)
            self._room.release()

    def close(self) -> None:
        self._closing.set()
        with self._changed:
            while self._idle:
                self._idle.pop().close()

    def _take_idle(self) -> Connection | None:
        if self._is_silent:
            raise ConnectionTimeout("the database has stopped answering")
        with self._changed:
            while self._idle:
                connection = self._idle.pop()
                if not connection.was_hung_up_on():
                    self._lent.add(connection)
                    return connection
                connection.close()
        return None

    def _take_back(self, connection: Connection) -> None:
        with self._changed:
            self._lent.remove(connection)
            if connection.is_idle and not self._closing.is_set():
                self._idle.append(connection)
            else:
                connection.close()
            self._changed.notify_all()

    def _connect(self) -> Connection:
        try:
            connection = Connection(self._options)
        except ConnectionTimeout:
            self._is_silent = True
            raise
        except psycopg.OperationalError:
            # The database may be at max_connections. Then threads take turns with what they have.
            with self._changed:
                self._changed.wait_for(lambda: self._idle or not self._lent, _SHARING_SECONDS)
                if shared := self._take_idle():
                    return shared
            raise
        with self._changed:
            self._lent.add(connection)
        return connection

    def _repeat(self, chore: Callable[[], None]) -> None:
        while not self._closing.wait(_TICK_SECONDS):
            chore()

    def _watch(self) -> None:
        """A slow statement and a frozen database look alike. A new connection tells them apart."""
        if self._is_silent or any(c.is_waiting for c in self._quiet_for(_QUIET_SECONDS)):
            self._is_silent = not self._answers()
        patience = 0 if self._is_silent else LONGEST_STATEMENT_SECONDS + _QUIET_SECONDS
        with self._changed:
            for connection in self._quiet_for(patience):
                if connection.is_waiting:
                    connection.cut()
            while len(self._idle) > 1 and time.monotonic() - self._idle[0].since > _SPARE_SECONDS:
                self._idle.pop(0).close()

    def _send_heartbeats(self) -> None:
        for connection in self._quiet_for(_QUIET_SECONDS):
            connection.send_heartbeat()

    def _quiet_for(self, seconds: float) -> list[Connection]:
        with self._changed:
            return [c for c in self._lent if time.monotonic() - c.since >= seconds]

    def _answers(self) -> bool:
        """A refusal is an answer too."""
        try:
            psycopg.connect(**self._options).close()
        except psycopg.Error as error:
            return not isinstance(error, ConnectionTimeout)
        return True
