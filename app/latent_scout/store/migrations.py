"""The store's format, as the steps that lead to it. Step i takes format i to format i + 1.

To change the format, append a step. A released step never changes, since stores were made by it.
A step is SQL that both databases run, with {key} and {bytes} for the types that they name apart.
"""

import sqlite3
from contextlib import closing

from latent_scout.errors import InvalidInput
from latent_scout.store.base import Database

STEPS = [
    """
    CREATE TABLE studies (
        key {key}, name TEXT NOT NULL UNIQUE, dim INTEGER NOT NULL, sessions BIGINT NOT NULL,
        labelled BIGINT NOT NULL, revision BIGINT NOT NULL,
        created DOUBLE PRECISION NOT NULL, updated DOUBLE PRECISION NOT NULL);
    CREATE TABLE sessions (
        key {key}, id TEXT NOT NULL UNIQUE, study TEXT, dim INTEGER NOT NULL,
        created DOUBLE PRECISION NOT NULL, config {bytes} NOT NULL, prompt TEXT);
    CREATE INDEX sessions_by_study ON sessions (study, key) WHERE study IS NOT NULL;
    CREATE TABLE events (
        session BIGINT NOT NULL, round BIGINT NOT NULL, seq BIGINT NOT NULL, kind TEXT NOT NULL,
        next_id BIGINT NOT NULL, study BIGINT, position BIGINT, fresh INTEGER NOT NULL,
        data {bytes} NOT NULL, floats {bytes}, PRIMARY KEY (session, round, seq));
    CREATE INDEX events_by_position ON events (study, position) WHERE study IS NOT NULL;
    CREATE TABLE receipts (
        key {bytes} PRIMARY KEY, fingerprint {bytes} NOT NULL, created DOUBLE PRECISION NOT NULL,
        data {bytes} NOT NULL);
    CREATE INDEX receipts_by_age ON receipts (created);
    CREATE TABLE deleted_sessions (key {key})
    """,
    # Every write of format 1 reads sessions.dim. With that gone, a server that was left running
    # fails, instead of adding events that the study's clock does not count.
    """
    ALTER TABLE sessions RENAME COLUMN dim TO latent_dim;
    ALTER TABLE studies ADD COLUMN clock BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE studies ADD COLUMN changes BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE studies ADD COLUMN relabels BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE studies ADD COLUMN inherited BIGINT NOT NULL DEFAULT 0;
    ALTER TABLE studies ADD COLUMN warm_from TEXT;
    UPDATE studies SET clock = labelled;
    ALTER TABLE sessions ADD COLUMN prompt_is_json INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE study_events (
        study BIGINT NOT NULL, seq BIGINT NOT NULL, kind TEXT NOT NULL, data {bytes} NOT NULL,
        floats {bytes}, PRIMARY KEY (study, seq));
    CREATE TABLE outputs (
        session BIGINT NOT NULL, id BIGINT NOT NULL, score DOUBLE PRECISION, output {bytes},
        PRIMARY KEY (session, id))
    """,
]
FORMAT_VERSION = len(STEPS)


def migrate(db: Database, to: int = FORMAT_VERSION) -> None:
    """Bring a store up to a format, within the caller's transaction. Others wait their turn."""
    db.lock_format()
    db.query("CREATE TABLE IF NOT EXISTS store_format (version INTEGER NOT NULL)")
    found = stored_format(db)
    if found < to:
        for statement in ";".join(STEPS[found:to]).format(**db.TYPES).split(";"):
            db.query(statement)
        db.query("DELETE FROM store_format")
        db.insert("store_format", [(to,)])


def stored_format(db: Database) -> int:
    [(version,)] = db.query("SELECT coalesce(max(version), 0) FROM store_format")
    if version > FORMAT_VERSION:
        raise InvalidInput(
            f"has format {version}, which is newer than this release's {FORMAT_VERSION}. "
            "Upgrade latent-scout",
            "store",
        )
    return version


def tables(version: int) -> dict[str, list[str]]:
    """Each table of a format, with the columns of its primary key, as a trial run finds them."""
    with closing(sqlite3.connect(":memory:")) as trial:
        trial.executescript(";".join(STEPS[:version]).format(key="INT PRIMARY KEY", bytes="BLOB"))
        names = trial.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        key = "SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk"
        return {name: [column for (column,) in trial.execute(key, [name])] for (name,) in names}
