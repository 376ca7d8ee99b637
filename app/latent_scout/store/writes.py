"""The statements that change a store. Each runs inside the caller's transaction."""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from latent_scout.store import reads
from latent_scout.store.base import Database, Stale
from latent_scout.store.reads import Head
from latent_scout.store.schema import Event, OutputRow, ReceiptRow, SessionRow, StudyEvent, StudyRow

_COUNTERS = ("sessions", "labelled", "clock", "revision", "relabels")
_GROW_STUDY = f"""UPDATE studies SET {", ".join(f"{name} = {name} + ?" for name in _COUNTERS)},
    changes = changes + 1, updated = ? WHERE key = ? RETURNING clock"""
_key_lock = threading.Lock()
_last_key = 0


def new_key() -> int:
    """Keys rise with time, so that new rows land together. A clash between processes is `Stale`."""
    global _last_key
    with _key_lock:
        _last_key = max(time.time_ns(), _last_key + 1)
        return _last_key


@dataclass(eq=False)
class Changes:
    """All that one `Work` writes. It concerns one study at most."""

    # Where it found its sessions' logs to end; None for a session that did not exist.
    heads: dict[str, Head | None] = field(default_factory=dict)
    study: StudyRow | None = None
    is_study_new: bool = False
    growth: Counter[str] = field(default_factory=Counter)  # of the study's _COUNTERS
    study_events: list[StudyEvent] = field(default_factory=list)
    sessions: list[SessionRow] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    ticks: list[int] = field(default_factory=list)  # how far it has moved the clock before each
    outputs: list[OutputRow] = field(default_factory=list)
    receipts: list[ReceiptRow] = field(default_factory=list)
    void_outputs: list[tuple[int, int]] = field(default_factory=list)
    void_receipt: bytes | None = None
    deleted_session: int | None = None
    deleted_study: StudyRow | None = None

    @property
    def size(self) -> int:
        return len(self.events) + len(self.outputs) + len(self.receipts)

    def __bool__(self) -> bool:
        rows = self.events or self.study_events or self.receipts
        return bool(rows or self.deleted_session or self.deleted_study)


def append(db: Database, group: Sequence[Changes]) -> None:
    """Write changes that share no session. `Stale` if any log has moved."""
    db.lock_sessions([id for changes in group for id in changes.heads])
    if moved(db, group):
        raise Stale
    for changes in group:
        _remove(db, changes)
    db.insert("studies", [c.study for c in group if c.study and c.is_study_new])
    db.insert("study_events", [row for changes in group for row in changes.study_events])
    db.insert("events", _placed_events(db, group))
    db.insert("sessions", [row for changes in group for row in changes.sessions])
    db.insert("outputs", [row for changes in group for row in changes.outputs])
    db.insert("receipts", [row for changes in group for row in changes.receipts])


def moved(db: Database, group: Sequence[Changes]) -> list[str]:
    """The sessions whose logs no longer end where these changes found them."""
    expected = {id: head for changes in group for id, head in changes.heads.items()}
    found = reads.heads(db, expected)
    return [id for id, head in expected.items() if found.get(id) != head]


def purge_deleted(db: Database, limit: int) -> bool:
    """Remove some of the events and outputs of deleted sessions. False once there are none."""
    keys = db.query("SELECT key FROM deleted_sessions ORDER BY key LIMIT 64")
    own, some = "session = wanted.column1", f"LIMIT {limit:d}"
    events = db.find("session, round, seq", "events", own, keys, some)
    outputs = db.find("session, id", "outputs", own, keys, some)
    for session, last_id in {row[0]: row[1] for row in sorted(outputs)}.items():
        db.query("DELETE FROM outputs WHERE session = ? AND id <= ?", (session, last_id))
    # Each session's events go as a range, which both databases find through the primary key.
    for session, last in {row[0]: row[1:] for row in sorted(events)}.items():
        db.query(
            "DELETE FROM events WHERE session = ? AND (round, seq) <= (?, ?)", (session, *last)
        )
    if max(len(events), len(outputs)) < limit:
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


def purge_void_receipts(db: Database, limit: int) -> bool:
    """With no session left, a receipt that lists any is void. False once there are none."""
    return bool(
        db.query(
            f"""DELETE FROM receipts WHERE key IN (
                SELECT key FROM receipts WHERE length(data) > length('[]')
                LIMIT CASE WHEN EXISTS (SELECT 1 FROM sessions) THEN 0 ELSE {limit:d} END
            ) RETURNING 1"""
        )
    )


def _placed_events(db: Database, group: Sequence[Changes]) -> list[Event]:
    """Each study's row stays locked until the commit, so positions follow the commits' order."""
    events = [event for changes in group if not changes.study for event in changes.events]
    for key in sorted({changes.study.key for changes in group if changes.study}):
        own = [changes for changes in group if changes.study and changes.study.key == key]
        growth = {name: sum(changes.growth[name] for changes in own) for name in _COUNTERS}
        found = db.query(_GROW_STUDY, (*growth.values(), time.time(), key))
        if not found:
            raise Stale
        clock = found[0][0] - growth["clock"]
        for changes in own:
            events += [
                event._replace(study=key, position=clock + ticks)
                for event, ticks in zip(changes.events, changes.ticks, strict=True)
            ]
            clock += changes.growth["clock"]
    return events


def _remove(db: Database, changes: Changes) -> None:
    for sample in changes.void_outputs:
        db.query("DELETE FROM outputs WHERE session = ? AND id = ?", sample)
    if changes.void_receipt:
        db.query("DELETE FROM receipts WHERE key = ?", (changes.void_receipt,))
    if changes.deleted_session:
        _delete_sessions(db, "key", changes.deleted_session)
    if study := changes.deleted_study:
        # Sessions first and then their study, as every writer locks them, or they would deadlock.
        members = db.query("SELECT id FROM sessions WHERE study = ?", (study.name,))
        db.lock_sessions([id for (id,) in members])
        if not db.query("DELETE FROM studies WHERE key = ? RETURNING key", (study.key,)):
            raise Stale
        db.query("DELETE FROM study_events WHERE study = ?", (study.key,))
        _delete_sessions(db, "study", study.name)


def _delete_sessions(db: Database, column: str, value: int | str) -> None:
    """Their events, which can be gigabytes, go later and in small steps: see `purge_deleted`."""
    db.query(f"INSERT INTO deleted_sessions SELECT key FROM sessions WHERE {column} = ?", (value,))
    db.query(f"DELETE FROM sessions WHERE {column} = ?", (value,))
