"""What a database must provide. The SQL itself is shared, and uses ? for parameters."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, TypeVar

from latent_scout.errors import Unavailable

T = TypeVar("T")
Row = tuple[Any, ...]
_ROWS_A_STATEMENT = 256


class Stale(Exception):
    """Another process changed what this transaction relied on. Running it again will work."""


class Held(Unavailable):
    """Another transaction kept a lock for longer than this one would wait."""

    def __init__(self) -> None:
        super().__init__("Another request is still changing this. The request can be retried")


class Database(ABC):
    """One connection."""

    Error: type[Exception]  # what its driver raises
    TYPES: ClassVar[dict[str, str]]  # what it calls the column types in `migrations`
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
        """Run a statement whose `{values}` stands for the rows, a few hundred at a time.

        One statement for many rows also takes the GIL back once, instead of once a row.
        """
        found: list[Row] = []
        for chunk in chunks(rows, _ROWS_A_STATEMENT):
            one = f"({','.join('?' * len(chunk[0]))})"
            statement = sql.format(values="VALUES " + ",".join([one] * len(chunk)))
            found += self.query(statement, [value for row in chunk for value in row])
        return found

    def find(
        self, columns: str, table: str, where: str, wanted: Sequence[Row], tail: str = ""
    ) -> list[Row]:
        """Look up each wanted row in turn. `where` knows it as wanted.column1, wanted.column2…"""
        sql = self._FIND.format(columns=columns, table=table, where=where)
        return self.query_values(f"{sql} {tail}", wanted)

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        """Add rows that have every column of the table, in order."""
        self.query_values(f"INSERT INTO {table} {{values}}", rows)


class Store(ABC):
    """Thread-safe. A failure is raised as `Unavailable`, and a lost race as `Stale`."""

    name: str  # where it is, with no password

    @abstractmethod
    def read(self) -> AbstractContextManager[Database]:
        """A connection on which each statement sees what is committed by then."""

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[Database]:
        """A connection that sees one moment throughout, and blocks no writer."""

    @abstractmethod
    def write(self, patient: bool = True) -> AbstractContextManager[Database]:
        """A transaction, which is on disk once the block ends without an error.

        Unless it is `patient`, it raises `Held` soon when some rows that it needs are locked.
        """

    @abstractmethod
    def close(self) -> None: ...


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
