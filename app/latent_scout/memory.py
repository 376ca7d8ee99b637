"""Keep memory within budgets: that of caches, and that of the large requests in progress."""

import threading
from typing import Any, Self

from cachetools import LRUCache

from latent_scout.errors import Unavailable

_SMALL_BYTES = 2**23  # bounded by the number of threads alone, so that no single draw queues
_WAIT_SECONDS = 45


def sized_cache(max_bytes: int) -> LRUCache[Any, Any]:
    """For items that have `nbytes`. One that is larger than the budget stays, alone."""
    return LRUCache(max_bytes, getsizeof=lambda item: min(item.nbytes, max_bytes))


class MemoryBudget:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes, self._used = max_bytes, 0
        self._queue = threading.Lock()  # so that a stream of smaller ones starves no large one
        self._freed = threading.Condition()

    def take(self, size: int, wait: bool) -> None:
        """One request always fits, whatever its size."""
        if not wait:
            with self._freed:
                self._used += size
            return
        with self._queue, self._freed:
            if not self._freed.wait_for(lambda: self._has_room(size), _WAIT_SECONDS):
                raise Unavailable("Other large requests hold the memory. It can be retried")
            self._used += size

    def give_back(self, size: int) -> None:
        with self._freed:
            self._used -= size
            self._freed.notify()

    def _has_room(self, size: int) -> bool:
        return not self._used or self._used + size <= self._max_bytes


class Share:
    """One request's part of the budget, until the `with` block ends."""

    def __init__(self, budget: MemoryBudget) -> None:
        self._budget, self._held = budget, 0

    def grow_to(self, size: int, wait: bool) -> None:
        """Only a request that holds nothing waits, so that no two wait for each other."""
        if size > max(self._held, _SMALL_BYTES):
            self._budget.take(size - self._held, wait and not self._held)
            self._held = size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._held:
            self._budget.give_back(self._held)
