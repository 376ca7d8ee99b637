"""The statements that change a store. Each runs inside the caller's transaction."""

import threading
import time
from dataclasses import dataclass, field

from latent_scout.store.base import Database, Stale
from latent_scout.store.schema import Event, ReceiptRow, SessionRow, StudyRow

_key_lock = threading.Lock()
_last_key = 0


def new_key() -> int:
    """Keys rise with time, so that new rows land together. A clash between processes is `Stale`."""
    global _last_key
    with _key_lock:
        _last_key = max(time.time_ns(), _last_key + 1)
        return _last_key


@dataclass
class StudyChange:
    sessions: int = 0
    labelled: int = 0
    revision: int = 0


@dataclass
class Changes:
    """All that one transaction writes."""

    studies: list[StudyRow] = field(default_factory=list)
    study_changes: dict[int, StudyChange] = field(default_factory=dict)  # by study key
    sessions: list[SessionRow] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)  # positions count from this transaction's 0
    receipts: list[ReceiptRow] = field(default_factory=list)
    void_receipts: list[bytes] = field(default_factory=list)
    deleted_sessions: list[int] = field(default_factory=list)
    deleted_studies: list[StudyRow] = field(default_factory=list)

    def __bool__(self) -> bool:
        return any(vars(self).values())


def apply(db: Database, changes: Changes) -> None:
    db.insert("studies", changes.studies)
    first_position = {
        key: _change_study(db, key, change) for key, change in sorted(changes.study_changes.items())
    }
    db.insert("sessions", changes.sessions)
    db.insert(
        "events",
        [
            event._replace(position=first_position[event.study] + event.position)
            if event.study is not None and event.position is not None
            else event
            for event in changes.events
        ],
    )
    for key in changes.void_receipts:
        db.query("DELETE FROM receipts WHERE key = ?", (key,))
    db.insert("receipts", changes.receipts)
    for session_key in changes.deleted_sessions:
        _delete_sessions(db, "key", session_key)
    for study in changes.deleted_studies:
        # Sessions first and then their study, as every writer locks them, or they would deadlock.
        members = db.query("SELECT id FROM sessions WHERE study = ?", (study.name,))
        db.lock_sessions([id for (id,) in members])
        if not db.query("DELETE FROM studies WHERE key = ? RETURNING key", (study.key,)):
            raise Stale
        _delete_sessions(db, "study", study.name)


def purge_deleted(db: Database, limit: int) -> bool:
    """Remove some of the events of deleted sessions. False once there are none."""
    keys = db.query("SELECT key FROM deleted_sessions ORDER BY key LIMIT 64")
    events = db.find(
        "session, round, seq", "events", "session = wanted.column1", keys, f"LIMIT {limit:d}"
    )
    # Each session's events go as a range, which both databases find through the primary key.
    for session, last in {row[0]: row[1:] for row in sorted(events)}.items():
        db.query(
            "DELETE FROM events WHERE session = ? AND (round, seq) <= (?, ?)", (session, *last)
        )
    if len(events) < limit:
        db.query_values("DELETE FROM deleted_sessions WHERE key IN ({values})", keys)
    return bool(keys)


def purge_receipts(db: Database, before: float, limit: int) -> bool:
    """Remove some of the receipts older than a time. False once there are none."""
    return bool(
        db.query(
            """DELETE FROM receipts WHERE created <= (SELECT max(created) FROM (
                SELECT created FROM receipts WHERE created < ? ORDER BY created LIMIT ?) AS oldest
            ) RETURNING 1""",
            (before, limit),
        )
    )


def _change_study(db: Database, key: int, change: StudyChange) -> int:
    """The row stays locked until the commit, so positions are given out in commit order."""
    found = db.query(
        """UPDATE studies SET sessions = sessions + ?, labelled = labelled + ?,
        revision = revision + ?, updated = ? WHERE key = ? RETURNING labelled""",
        (change.sessions, change.labelled, change.revision, time.time(), key),
    )
    if not found:
        raise Stale
    return found[0][0] - change.labelled


def _delete_sessions(db: Database, column: str, value: int | str) -> None:
    """Their events, which can be gigabytes, go later and in small steps: see `purge_deleted`."""
    db.query(f"INSERT INTO deleted_sessions SELECT key FROM sessions WHERE {column} = ?", (value,))
    db.query(f"DELETE FROM sessions WHERE {column} = ?", (value,))
