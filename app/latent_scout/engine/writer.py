"""Commit in groups: small writes that arrive during one commit share the next and its disk sync."""

import threading
from collections import deque
from dataclasses import dataclass

from latent_scout.errors import Unavailable
from latent_scout.store import Stale, Store, writes
from latent_scout.store.base import Held
from latent_scout.store.writes import Changes

_SMALL_ROWS, _SMALL_BYTES = 64, 2**20


@dataclass(eq=False)
class _Ticket:
    changes: Changes
    is_done: bool = False
    error: Exception | None = None


class Writer:
    """It has no thread: whichever caller gets the turn commits for all who are waiting."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._waiting: deque[_Ticket] = deque()
        self._turn = threading.Lock()

    def commit(self, changes: Changes) -> None:
        """`Stale` if another process has changed what they rest on."""
        if _is_small(changes) and self._commit_in_a_group(changes):
            return
        with self._store.write() as db:
            writes.append(db, [changes])

    def _commit_in_a_group(self, changes: Changes) -> bool:
        """False where some member lost a race or met a lock. Then each finds out alone."""
        self._waiting.append(ticket := _Ticket(changes))
        with self._turn:
            if not ticket.is_done and ticket in list(self._waiting):
                self._commit_all([self._waiting.popleft() for _ in range(len(self._waiting))])
        if not ticket.is_done:  # Ctrl-C stopped the thread that took it
            raise Unavailable("The write was interrupted. The request can be retried")
        if ticket.error is None or isinstance(ticket.error, Stale | Held):
            return ticket.error is None
        raise ticket.error

    def _commit_all(self, group: list[_Ticket]) -> None:
        error = None
        try:
            with self._store.write(patient=False) as db:
                writes.append(db, [ticket.changes for ticket in group])
        except Exception as failure:
            error = failure
        for ticket in group:
            ticket.error, ticket.is_done = error, True


def _is_small(changes: Changes) -> bool:
    if changes.deleted_study or changes.study_events or len(changes.events) > _SMALL_ROWS:
        return False
    size = sum(len(event.data) + len(event.floats or b"") for event in changes.events)
    return size + sum(len(row.output or b"") for row in changes.outputs) <= _SMALL_BYTES
