"""One connection to PostgreSQL, which runs the SQL that both databases share."""

import math
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from typing import Any, ClassVar

import psycopg
from psycopg.pq import TransactionStatus

from latent_scout.store.base import Database, Row

LONGEST_WAIT_SECONDS = 61
_SETTINGS = {
    # A replica that freezes or drops off the network loses its locks. A live one sends heartbeats.
    "idle_in_transaction_session_timeout": "5s",
    "tcp_user_timeout": "10s",
    "tcp_keepalives_idle": "30s",
    "lock_timeout": "10s",
    "statement_timeout": "60s",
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


class Connection(psycopg.Connection[Row], Database):
    TYPES: ClassVar = {"key": "BIGINT PRIMARY KEY", "bytes": "BYTEA"}
    _STATEMENT = 2**22, None
    # OFFSET keeps the planner from turning this into a join, whose order it could change.
    _FIND = """SELECT found.* FROM ({{values}}) AS wanted,
        LATERAL (SELECT {columns} FROM {table} WHERE {where} OFFSET 0) AS found"""

    def configure(self, on_waiting: Callable[[float, float], None]) -> None:
        """`on_waiting` hears how long an answer has taken and may take. It raises to give up."""
        self._on_waiting, self.patience = on_waiting, float(LONGEST_WAIT_SECONDS)
        self._cursor, self._turn = self.cursor(binary=True), threading.RLock()
        self._column_types: dict[str, list[int]] = {}
        [(pid, sync)] = self.query("SELECT pg_backend_pid(), current_setting('synchronous_commit')")
        wanted = _SETTINGS | {"synchronous_commit": "on" if sync == "off" else sync}
        self._local_settings = "".join(f"SET LOCAL {k} = '{v}';" for k, v in wanted.items())
        if pid == self.info.backend_pid:
            self.command(self._local_settings.replace("SET LOCAL", "SET"))
            self._local_settings = ""
        else:  # a pooler, which may give each transaction another session
            self.prepare_threshold = None

    def begin(self, mode: str, setting: str) -> None:
        self.command(f"BEGIN ISOLATION LEVEL {mode}; {self._local_settings} {setting}")

    def command(self, sql: str) -> None:
        """Run statements that have no parameters or rows, in one round trip."""
        with self._turn:
            self._cursor.execute(sql.encode(), prepare=False, binary=False)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        with self._turn:
            self._cursor.execute(sql.replace("%", "%%").replace("?", "%b").encode(), parameters)
            return [] if self._cursor.rownumber is None else self._cursor.fetchall()

    def stream(self, sql: str) -> Iterator[Row]:
        self._lift_time_limits()
        with self._turn:
            yield from self._cursor.stream(sql.encode())

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        for part in self._parts(rows):
            if len(part) <= _MOST_ROWS_WITHOUT_COPY:
                super()._query_part(f"INSERT INTO {table} {{values}}", part)
                continue
            with self._turn:
                if table not in self._column_types:
                    columns = self._cursor.execute(f"TABLE {table} LIMIT 0".encode()).description
                    self._column_types[table] = [column.type_code for column in columns or ()]
                with self._cursor.copy(f"COPY {table} FROM STDIN (FORMAT BINARY)".encode()) as copy:
                    copy.set_types(self._column_types[table])
                    for row in part:
                        copy.write_row(row)

    def lock_format(self) -> None:
        self._lift_time_limits()
        self.command(f"SELECT pg_advisory_xact_lock({_FORMAT_LOCK})")
        self._column_types.clear()

    def lock_sessions(self, ids: Sequence[str]) -> set[int]:
        # One order for everyone, so that two transactions never wait for each other.
        wanted = [(id,) for id in sorted(ids)]
        rows = self.find("key", "sessions", "id = wanted.column1 FOR UPDATE", wanted)
        return {key for (key,) in rows}

    def send_heartbeat(self) -> None:
        """From any thread: keep an open transaction alive while its own thread computes."""
        if self._turn.acquire(blocking=False):
            with suppress(psycopg.Error):  # its own thread will find out
                if self.pgconn.transaction_status == TransactionStatus.INTRANS:
                    self.command("")
            self._turn.release()

    def wait(self, gen: Generator[Any, Any, Any], *args: Any, **kwargs: Any) -> Any:
        """psycopg waits for every answer here, and wakes the generator ten times a second."""

        def watched() -> Generator[Any, Any, Any]:
            started, ready = time.monotonic(), None
            try:
                while True:
                    if not (ready := (yield gen.send(ready))):
                        self._on_waiting(time.monotonic() - started, self.patience)
            except StopIteration as stop:
                return stop.value

        return super().wait(watched(), *args, **kwargs)

    def _query_part(self, sql: str, rows: Sequence[Row]) -> list[Row]:
        """One array a column, so that one prepared statement serves any number of rows."""
        columns = [list(column) for column in zip(*rows, strict=True)]
        names = ",".join(f"column{number + 1}" for number in range(len(columns)))
        values = f"SELECT * FROM unnest({','.join('?' * len(columns))}) AS v({names})"
        return self.query(sql.format(values=values), columns)

    def _lift_time_limits(self) -> None:
        self.patience = math.inf
        self.command("SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0")
