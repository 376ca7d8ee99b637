"""Within one process, a session is with one thread at a time."""

import threading
from collections.abc import Collection, Hashable, Iterator
from contextlib import contextmanager


class Locks:
    """Requests that share a name go in the order they came, so none deadlocks or starves."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._last: dict[Hashable, threading.Lock] = {}  # that of the last to ask for each name

    @contextmanager
    def hold(self, ids: Collection[str], retry_key: bytes | None) -> Iterator[None]:
        """With the key, a retry waits for its twin, and then finds it in the store."""
        names, mine = {*ids, retry_key} - {None}, threading.Lock()
        try:
            with mine:
                with self._guard:
                    ahead = {self._last[name] for name in names if name in self._last}
                    self._last.update(dict.fromkeys(names, mine))
                for theirs in ahead:
                    with theirs:
                        pass
                yield
        finally:
            with self._guard:
                for name in names:
                    if self._last.get(name) is mine:
                        del self._last[name]
