"""Durable state: one interface over SQLite and PostgreSQL."""

import re
from collections.abc import Callable

from latent_scout.errors import InvalidInput, Unavailable
from latent_scout.store.base import Stale, Store
from latent_scout.store.migrations import migrate
from latent_scout.store.sqlite.store import SqliteStore

__all__ = ["Stale", "Store", "is_postgres", "open_existing_store", "open_store"]

_POSTGRES = re.compile(
    r"^postgres(ql)?://|(^|[\s;])(host|hostaddr|dbname|user|password|service)\s*=", re.IGNORECASE
)
_NO_PATH = re.compile(r"://|:[^/\\]*@|^(:memory:)?$")  # a mistyped URL must not name a file


def is_postgres(location: str) -> bool:
    return bool(_POSTGRES.search(location))


def open_store(location: str) -> Store:
    """Open a SQLite file or a PostgreSQL database. Set it up if it is new, or upgrade it."""
    store = _kind_of(location)(location, must_exist=False)
    try:
        with store.write() as db:
            migrate(db)
    except BaseException as error:
        store.close()
        if not isinstance(error, Unavailable):
            raise
        reason = str(error.__cause__ or error).partition("\n")[0]
        raise Unavailable(f"cannot open {store.name} as a store: {reason}") from error
    return store


def open_existing_store(location: str) -> Store:
    """Open a store in the format that it has. A mistyped location is not made one."""
    return _kind_of(location)(location, must_exist=True)


def _kind_of(location: str) -> Callable[..., Store]:
    if is_postgres(location):
        try:
            from latent_scout.store.postgres.store import PostgresStore
        except ImportError as error:
            raise InvalidInput(
                "PostgreSQL needs the postgres extra: pip install '.[postgres]'", "store"
            ) from error
        return PostgresStore
    if _NO_PATH.search(location):
        raise InvalidInput("must be the path of a SQLite file, or a postgresql:// URL", "store")
    return SqliteStore
