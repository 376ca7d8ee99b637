"""A whole store as one file, which either kind of database can take in.

The file is JSON Lines: a header, one line for each row of each table, and a checksum.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, BinaryIO

import orjson
import pybase64

from latent_scout.errors import Conflict, InvalidInput
from latent_scout.store.base import Database, Row, Store
from latent_scout.store.schema import FORMAT_VERSION

# Each table's primary key, and about how many bytes a row has.
TABLES = {
    "studies": (["key"], "0"),
    "sessions": (["key"], "length(config) + coalesce(length(prompt), 0)"),
    "events": (["session", "round", "seq"], "length(data) + coalesce(length(floats), 0)"),
    "receipts": (["key"], "length(data)"),
    "deleted_sessions": (["key"], "0"),
}
_MARK = "latent_scout_backup"
_ROWS_AT_ONCE = 1024
_BYTES_AT_ONCE = 2**22


def back_up(store: Store, file: BinaryIO) -> Counter[str]:
    """Write one moment of the store, and count each table's rows. Writers go on meanwhile."""
    counts: Counter[str] = Counter()
    checksum = hashlib.sha256()
    file.write(orjson.dumps({_MARK: FORMAT_VERSION}) + b"\n")
    with store.snapshot() as db:
        for table in TABLES:
            for row in _rows(db, table):
                line = orjson.dumps((table, *row), default=_wrapped)
                checksum.update(line)
                file.writelines((line, b"\n"))
                counts[table] += 1
    file.write(_last_line(checksum.hexdigest()) + b"\n")
    return counts


def verify(file: BinaryIO) -> None:
    for _ in _lines(file):
        pass


def restore(store: Store, file: BinaryIO) -> Counter[str]:
    """Fill an empty store, in one transaction, from a file that has passed `verify`."""
    counts: Counter[str] = Counter()
    with store.write() as db:
        if any(db.query(f"SELECT 1 FROM {table} LIMIT 1") for table in TABLES):
            raise Conflict("is not empty. Restore into a new file or database", "store")
        for table, rows in _batches(file):
            db.insert(table, rows)
            counts[table] += len(rows)
    return counts


def _rows(db: Database, table: str) -> Iterator[Row]:
    """Rows run from bytes to many megabytes, so their sizes decide how many are read at once."""
    columns, size = TABLES[table]
    key, after = ", ".join(columns), "TRUE"
    last: Row = ()
    while True:
        source = f"FROM {table} WHERE {after} ORDER BY {key} LIMIT ?"
        ahead = db.query(f"SELECT {size}, {key} {source}", (*last, _ROWS_AT_ONCE))
        if not ahead:
            return
        fitting = sum(total <= _BYTES_AT_ONCE for total in accumulate(row[0] for row in ahead)) or 1
        yield from db.query(f"SELECT * {source}", (*last, fitting))
        after, last = f"({key}) > ({', '.join('?' * len(columns))})", ahead[fitting - 1][1:]


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """The lines that hold rows. It fails at the end, unless they were all there and unchanged."""
    _check_header(file.readline(100))
    checksum = hashlib.sha256()
    lines = filter(None, map(bytes.strip, file))
    for line in lines:
        if line == _last_line(checksum.hexdigest()) and next(lines, None) is None:
            return
        checksum.update(line)
        yield line
    raise InvalidInput("The backup is cut short or damaged, so nothing was restored. Use another")


def _check_header(line: bytes) -> None:
    try:
        version = int(orjson.loads(line.decode("utf-8-sig"))[_MARK])
    except (ValueError, LookupError, TypeError):
        raise InvalidInput(
            "This file is not a backup from export --store. Unpack it if it is compressed, "
            "or import a study's export with --study"
        ) from None
    if version > FORMAT_VERSION:
        raise InvalidInput(
            f"The backup has format {version}, which is newer than this release's "
            f"{FORMAT_VERSION}. Upgrade latent-scout"
        )


def _batches(file: BinaryIO) -> Iterator[tuple[str, list[Row]]]:
    rows: list[Row] = []
    current, size = "", 0
    for line in _lines(file):
        table, *values = orjson.loads(line)
        if table not in TABLES:
            raise InvalidInput("The backup has a table that this release lacks. Upgrade it")
        if rows and (table != current or size > _BYTES_AT_ONCE):
            yield current, rows
            rows, size = [], 0
        rows.append(tuple(map(_unwrapped, values)))
        current, size = table, size + len(line)
    if rows:
        yield current, rows


def _last_line(checksum: str) -> bytes:
    return orjson.dumps({"sha256": checksum})


def _wrapped(value: bytes) -> dict[str, str]:
    return {"base64": pybase64.b64encode_as_string(value)}


def _unwrapped(value: Any) -> Any:
    return pybase64.b64decode(value["base64"]) if type(value) is dict else value
