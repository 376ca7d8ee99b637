"""What release 0.1.0 made and said, frozen by make_fixture.py."""

import json
import shutil
from pathlib import Path

import psycopg
import pytest


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format-1")
    shutil.unpack_archive(Path(__file__).with_name("format_1.zip"), folder)
    return folder


@pytest.fixture(scope="session")
def replies(released):
    return json.loads((released / "replies.json").read_text())


@pytest.fixture
def old_store(store, store_kind, released):
    """The location of a store of format 1."""
    if store_kind == "sqlite":
        shutil.copy(released / "store.db", store)
    else:
        with psycopg.connect(store) as connection:
            connection.execute((released / "postgres.sql").read_bytes())
    return store
