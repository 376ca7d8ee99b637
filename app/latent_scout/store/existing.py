"""Open a store only if it is one already, since `open_store` would set up a mistyped location."""

import sqlite3
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from latent_scout.errors import NotFound, Unavailable
from latent_scout.store import Store, is_postgres, open_store


def open_existing_store(location: str) -> Store:
    if not is_postgres(location):
        _check_file(Path(location).expanduser())
    elif find_spec("psycopg"):  # without it, open_store says what to install
        _check_database(location)
    return open_store(location)


def _check_file(path: Path) -> None:
    if not path.is_file():
        raise NotFound("is neither a file that exists nor a postgresql:// URL. Check it", "store")
    try:
        with closing(sqlite3.connect(path)) as raw:
            raw.execute("SELECT version FROM store_format")
    except sqlite3.Error as error:
        raise NotFound(f"cannot read {path} as a latent-scout store: {error}") from error


def _check_database(url: str) -> None:
    import psycopg

    from latent_scout.store.postgres_url import connection_options, without_secrets

    try:
        with psycopg.connect(**connection_options(url)) as raw:
            raw.execute("SELECT version FROM store_format")
    except psycopg.errors.UndefinedTable as error:
        raise NotFound("that database holds no latent-scout store. Check it", "store") from error
    except psycopg.Error as error:
        reason = str(error).partition("\n")[0]
        raise Unavailable(f"cannot read {without_secrets(url)} as a store: {reason}") from error
