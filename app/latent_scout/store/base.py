"""What a database must provide. The SQL itself is shared, and uses ? for parameters."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from operator import length_hint
from typing import Any, ClassVar, TypeVar

from latent_scout.errors import NotFound, Unavailable

T = TypeVar("T")
Row = tuple[Any, ...]


class Stale(Exception):
    """Another process changed what this transaction relied on. Running it again will work."""


class Held(Unavailable):
    """Another transaction kept a lock for longer than this one would wait."""

    def __init__(self) -> None:
        super().__init__("Another request is still changing this. The request can be retried")


class NoStore(NotFound):
    def __init__(self, name: str) -> None:
        super().__init__(f"there is no latent-scout store at {name}. Check it", "store")


class Database(ABC):
    """One connection."""

    TYPES: ClassVar[dict[str, str]]  # what it calls the column types in `migrations`
    _STATEMENT: ClassVar[tuple[int, int | None]]  # about how many bytes, and at most how many rows
    _FIND = "SELECT {columns} FROM ({{values}}) AS wanted CROSS JOIN {table} WHERE {where}"

    @abstractmethod
    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Row]:
        """Run one statement, and return its rows if it has any."""

    @abstractmethod
    def stream(self, sql: str) -> Iterator[Row]:
        """Within a transaction, the rows of a long query, with only a few in memory at a time."""

    @abstractmethod
    def lock_format(self) -> None:
        """Keep others from changing the tables, for as long as this transaction takes."""

    @abstractmethod
    def lock_sessions(self, ids: Sequence[str]) -> set[int] | None:
        """Keep other writers off these sessions until the transaction ends.

        It gives the keys of those that exist and are locked, or None if the whole store is.
        """

    def query_values(self, sql: str, rows: Sequence[Row]) -> list[Row]:
        """Run a statement whose `{values}` stands for the rows, many at a time.

        One statement for many rows also takes the GIL back once, instead of once a row.
        """
        return [row for part in self._parts(rows) for row in self._query_part(sql, part)]

    def find(
        self, columns: str, table: str, where: str, wanted: Sequence[Row], tail: str = ""
    ) -> list[Row]:
        """Look up each wanted row in turn. `where` knows it as wanted.column1, wanted.column2…"""
        sql = self._FIND.format(columns=columns, table=table, where=where)
        return self.query_values(f"{sql} {tail}", wanted)

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        """Add rows that have every column of the table, in order."""
        self.query_values(f"INSERT INTO {table} {{values}}", rows)

    def _parts(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        """A driver copies a statement's values, so they are bounded by their bytes too."""
        return chunks_by_size(zip(rows, map(row_bytes, rows), strict=True), *self._STATEMENT)

    def _query_part(self, sql: str, rows: Sequence[Row]) -> list[Row]:
        one = f"({','.join('?' * len(rows[0]))})"
        statement = sql.format(values="VALUES " + ",".join([one] * len(rows)))
        return self.query(statement, [value for row in rows for value in row])


class Store(ABC):
    """Thread-safe. A failure is raised as `Unavailable`, and a lost race as `Stale`."""

    name: str  # where it is, with no password

    @abstractmethod
    def read(self) -> AbstractContextManager[Database]:
        """A connection on which each statement sees what is committed by then."""

    def glance(self) -> AbstractContextManager[Database]:
        """As `read`, for a few small queries. Writers may wait for it."""
        return self.read()

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[Database]:
        """A connection that sees one moment throughout, and blocks no writer."""

    @abstractmethod
    def write(self, patient: bool = True) -> AbstractContextManager[Database]:
        """A transaction, which is on disk once the block ends without an error.

        Unless it is `patient`, it raises `Held` soon when some rows that it needs are locked.
        """

    def is_free(self) -> bool:
        """Whether a write that began now would wait for nothing but a local disk."""
        return False

    @abstractmethod
    def check_ready(self) -> None:
        """Raise `Unavailable`, with the cause, unless it answers and its disk has room."""

    @abstractmethod
    def shrink(self) -> bool:
        """Give a little unused space back to the disk, where that is cheap. False once done."""

    @abstractmethod
    def compact(self) -> None:
        """Rewrite it with no unused space. Others wait meanwhile."""

    @abstractmethod
    def close(self) -> None: ...


def row_bytes(row: Row) -> int:
    """Of its text and bytes, beside which its numbers are nothing."""
    return sum(map(length_hint, row))


def chunks(items: Sequence[Any], size: int) -> Iterator[Sequence[Any]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def chunks_by_size(
    sized: Iterable[tuple[T, int]], enough: int, most_items: int | None = None
) -> Iterator[list[T]]:
    """Groups of consecutive items. Each ends once its sizes add up to `enough`."""
    group: list[T] = []
    total = 0
    for item, size in sized:
        group.append(item)
        total += size
        if total >= enough or len(group) == most_items:
            yield group
            group, total = [], 0
    if group:
        yield group
