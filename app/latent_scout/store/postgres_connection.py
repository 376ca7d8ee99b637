"""One connection to PostgreSQL, which runs the SQL that both databases share."""

import socket
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, ClassVar

import psycopg
from psycopg.pq import TransactionStatus

from latent_scout.store.base import Database, Row

LONGEST_STATEMENT_SECONDS = 60
_SESSION_SETTINGS = {
    # A replica that freezes or drops off the network loses its locks. A live one sends heartbeats.
    "idle_in_transaction_session_timeout": "5s",
    "tcp_user_timeout": "10s",
    "tcp_keepalives_idle": "30s",
    "lock_timeout": "10s",
    "statement_timeout": f"{LONGEST_STATEMENT_SECONDS}s",
    "default_transaction_isolation": "read committed",
    # Every query is a walk along an index. Left to choose, the planner scans a table while it is
    # small, and a prepared statement keeps that plan while the table grows.
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
    "jit": "off",
}
_MOST_ROWS_WITHOUT_COPY = 4
_FORMAT_LOCK = 0x5C0_07
_NO_TIME_LIMIT = "SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0"


class Connection(Database):
    Error = psycopg.Error
    TYPES: ClassVar = {"key": "BIGINT PRIMARY KEY", "bytes": "BYTEA"}
    # OFFSET keeps the planner from turning this into a join, whose order it could change.
    _FIND = """SELECT found.* FROM ({{values}}) AS wanted,
        LATERAL (SELECT {columns} FROM {table} WHERE {where} OFFSET 0) AS found"""

    def __init__(self, options: dict[str, Any]) -> None:
        self._raw = psycopg.connect(**options, autocommit=True)
        self._cursor = self._raw.cursor(binary=True)
        # A handle of our own, which another thread can use while libpq waits on its one.
        self._socket = socket.socket(fileno=socket.dup(self._raw.fileno()))
        self._socket.setblocking(False)
        self._turn = threading.RLock()
        self._column_types: dict[str, list[int]] = {}
        self.is_waiting = False
        self.since = time.monotonic()  # when it began to wait, or last had an answer
        self.is_configured = False

    def configure(self) -> None:
        self.command(";".join(f"SET {k} = '{v}'" for k, v in _SESSION_SETTINGS.items()))
        self.is_configured = True

    def command(self, sql: str) -> None:
        """Run statements that have no parameters or rows, in one round trip."""
        with self._asking():
            self._cursor.execute(sql.encode(), prepare=False, binary=False)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        statement = sql.replace("%", "%%").replace("?", "%b").encode()
        with self._asking():
            cursor = self._cursor.execute(statement, parameters)
            return [] if cursor.rownumber is None else cursor.fetchall()

    def query_values(self, sql: str, rows: Sequence[Row]) -> list[Row]:
        """One array a column, so that one prepared statement serves any number of rows."""
        if not rows:
            return []
        columns = [list(column) for column in zip(*rows, strict=True)]
        names = ",".join(f"column{number + 1}" for number in range(len(columns)))
        values = f"SELECT * FROM unnest({','.join('?' * len(columns))}) AS v({names})"
        return self.query(sql.format(values=values), columns)

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        if len(rows) <= _MOST_ROWS_WITHOUT_COPY:
            super().query_values(f"INSERT INTO {table} {{values}}", rows)
            return
        with self._asking():
            if table not in self._column_types:
                columns = self._cursor.execute(f"TABLE {table} LIMIT 0".encode()).description
                self._column_types[table] = [column.type_code for column in columns or ()]
            with self._cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)".encode()) as copy:
                copy.set_types(self._column_types[table])
                for row in rows:
                    copy.write_row(row)

    def stream(self, sql: str) -> Iterator[Row]:
        self.command(_NO_TIME_LIMIT)
        yield from self._cursor.stream(sql.encode())

    def lock_format(self) -> None:
        self.command(f"{_NO_TIME_LIMIT}; SELECT pg_advisory_xact_lock({_FORMAT_LOCK})")
        self._column_types.clear()

    def lock_sessions(self, ids: Sequence[str]) -> set[int]:
        # One order for everyone, so that two transactions never wait for each other.
        wanted = [(id,) for id in sorted(ids)]
        rows = self.find("key", "sessions", "id = wanted.column1 FOR UPDATE", wanted)
        return {key for (key,) in rows}

    @property
    def is_idle(self) -> bool:
        return self._raw.pgconn.transaction_status == TransactionStatus.IDLE

    def was_hung_up_on(self) -> bool:
        """An idle connection has something to read only if the server has said goodbye."""
        try:
            self._socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    def send_heartbeat(self) -> None:
        """Keep an open transaction alive while its thread computes."""
        if self._turn.acquire(blocking=False):
            try:
                if self._raw.pgconn.transaction_status == TransactionStatus.INTRANS:
                    with suppress(psycopg.Error):  # its own thread will find out
                        self.command("")
            finally:
                self._turn.release()

    def roll_back(self) -> None:
        with self._asking(), suppress(psycopg.Error):  # a broken connection is dropped anyway
            self._raw.execute("ROLLBACK", prepare=False)

    def cut(self) -> None:
        """From any thread: make whoever waits for an answer fail now."""
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        with self._turn:
            self._raw.close()
            self._socket.close()

    @contextmanager
    def _asking(self) -> Iterator[None]:
        with self._turn:
            self.since, self.is_waiting = time.monotonic(), True
            try:
                yield
            finally:
                self.since, self.is_waiting = time.monotonic(), False
