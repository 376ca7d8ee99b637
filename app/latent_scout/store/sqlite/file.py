"""Look at a path before anything is written to it or beside it."""

import os
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from latent_scout.errors import InvalidInput, Unavailable
from latent_scout.store.base import NoStore

_OLDEST_SQLITE = (3, 35)  # for RETURNING


def check_file(path: Path, must_exist: bool) -> None:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        raise Unavailable(
            f"This Python has SQLite {sqlite3.sqlite_version}, and a store needs 3.35 or later. "
            "Use a newer Python, such as conda's or uv's, or PostgreSQL"
        )
    if path.is_dir():
        raise InvalidInput(f"{path} is a folder. Name a file, such as job.db", "store")
    nearest_folder = next(folder for folder in path.parents if folder.exists())
    for part in (path, nearest_folder):
        if part.exists() and not os.access(part, os.W_OK):
            raise InvalidInput(f"{part} is read-only. Allow writing, or use a copy", "store")
    try:
        tables = _tables(path) if path.exists() else []
    except sqlite3.Error as error:
        raise Unavailable(f"cannot open {path} as a store: {error}") from error
    if tables and "store_format" not in tables:
        raise InvalidInput(f"{path} is another program's database. Name another file", "store")
    if must_exist and not tables:
        raise NoStore(str(path))


def _tables(path: Path) -> list[str]:
    def names(option: str) -> list[str]:
        with closing(sqlite3.connect(f"{path.as_uri()}?{option}", uri=True)) as raw:
            return [name for (name,) in raw.execute("SELECT name FROM sqlite_master")]

    # The first way makes no side files. It misses what is only in a log, but then they exist.
    with suppress(sqlite3.DatabaseError):
        if (found := names("immutable=1")) or not Path(f"{path}-wal").exists():
            return found
    return names("mode=ro")
