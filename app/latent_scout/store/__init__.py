"""Durable state: one interface over SQLite and PostgreSQL."""

from latent_scout.errors import InvalidInput
from latent_scout.store.base import Stale, Store
from latent_scout.store.sqlite import SqliteStore

__all__ = ["Stale", "Store", "is_postgres", "open_store"]


def is_postgres(location: str) -> bool:
    return location.startswith(("postgresql://", "postgres://"))


def open_store(location: str) -> Store:
    """Open a SQLite file or a postgresql:// URL, and set up its tables if it is new."""
    if is_postgres(location):
        try:
            from latent_scout.store.postgres import PostgresStore
        except ImportError as error:
            raise InvalidInput(
                "PostgreSQL needs the postgres extra: pip install '.[postgres]'", "store"
            ) from error
        return PostgresStore(location)
    if "://" in location or location in ("", ":memory:"):
        raise InvalidInput("must be the path of a SQLite file, or a postgresql:// URL", "store")
    return SqliteStore(location)
