"""A whole store as one file, which either kind of database can take in.

The file is JSON Lines: a header, one line for each row of each table, and a checksum.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, BinaryIO

import orjson
import pybase64

from latent_scout.errors import Conflict, InvalidInput
from latent_scout.store.base import Database, Row, Store, chunks_by_size
from latent_scout.store.migrations import FORMAT_VERSION, migrate, stored_format, tables

_MARK = "latent_scout_backup"
_BYTES_AT_ONCE = 2**22


def back_up(store: Store, file: BinaryIO) -> Counter[str]:
    """Write one moment of the store, and count each table's rows. Writers go on meanwhile."""
    counts: Counter[str] = Counter()
    checksum = hashlib.sha256()
    with store.snapshot() as db:
        version = stored_format(db)
        file.write(orjson.dumps({_MARK: version}) + b"\n")
        for table, key in tables(version).items():
            for row in db.stream(f"SELECT * FROM {table} ORDER BY {', '.join(key)}"):
                line = orjson.dumps((table, *map(_wrapped, row)))
                checksum.update(line)
                file.writelines((line, b"\n"))
                counts[table] += 1
    file.write(_last_line(checksum.hexdigest()) + b"\n")
    return counts


def verify(file: BinaryIO) -> None:
    _read_format(file)
    for _ in _lines(file):
        pass


def restore(store: Store, file: BinaryIO) -> Counter[str]:
    """Fill an empty store, in one transaction, from a file that has passed `verify`."""
    counts: Counter[str] = Counter()
    version = _read_format(file)
    known = tables(version)
    with store.write() as db:
        _make_empty_tables(db, version)
        for table, lines in groupby(_rows(file), itemgetter(0)):
            if table not in known:
                raise InvalidInput("The backup has a table that this release lacks. Upgrade it")
            for rows in chunks_by_size((sized for _, sized in lines), _BYTES_AT_ONCE):
                db.insert(table, rows)
                counts[table] += len(rows)
        migrate(db)
    return counts


def _make_empty_tables(db: Database, version: int) -> None:
    db.lock_format()
    present = tables(stored_format(db))
    if any(db.query(f"SELECT 1 FROM {table} LIMIT 1") for table in present):
        raise Conflict("is not empty. Restore into a new file or database", "store")
    if version < FORMAT_VERSION:
        for table in (*present, "store_format"):
            db.query(f"DROP TABLE {table}")
        migrate(db, version)


def _read_format(file: BinaryIO) -> int:
    try:
        version = int(orjson.loads(file.readline(100).decode("utf-8-sig"))[_MARK])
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
    return version


def _lines(file: BinaryIO) -> Iterator[bytes]:
    """The lines after the header. It fails at the end, unless they were all there and unchanged."""
    checksum = hashlib.sha256()
    lines = filter(None, map(bytes.strip, file))
    for line in lines:
        if line == _last_line(checksum.hexdigest()) and next(lines, None) is None:
            return
        checksum.update(line)
        yield line
    raise InvalidInput("The backup is cut short or damaged, so nothing was restored. Use another")


def _rows(file: BinaryIO) -> Iterator[tuple[str, tuple[Row, int]]]:
    """Each line's table, and its row with its size."""
    for line in _lines(file):
        table, *values = orjson.loads(line)
        yield table, (tuple(map(_unwrapped, values)), len(line))


def _last_line(checksum: str) -> bytes:
    return orjson.dumps({"sha256": checksum})


def _wrapped(value: Any) -> Any:
    return {"base64": pybase64.b64encode_as_string(value)} if type(value) is bytes else value


def _unwrapped(value: Any) -> Any:
    return pybase64.b64decode(value["base64"]) if type(value) is dict else value
