"""Rows for tests of the store alone."""

import itertools

_keys = itertools.count(1)


def add(store, size=10, count=1):
    """Commit events of a new session, and give its key."""
    key = next(_keys)
    with store.write() as db:
        rows = [(key, 0, seq, "draw", 0, None, None, 0, b"", bytes(size)) for seq in range(count)]
        db.insert("events", rows)
    return key


def keys_in(store):
    with store.read() as db:
        return {key for (key,) in db.query("SELECT DISTINCT session FROM events")}


def delete(store, *keys):
    with store.write() as db:
        for key in keys:
            db.query("INSERT INTO deleted_sessions VALUES (?)", [key])


def bytes_in(folder):
    return sum(file.stat().st_size for file in folder.iterdir())
