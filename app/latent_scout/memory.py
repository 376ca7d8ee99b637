"""A cache with a budget in bytes."""

from collections import OrderedDict
from typing import Any, Generic, TypeVar

Key = TypeVar("Key")
Item = TypeVar("Item")


class SizedCache(Generic[Key, Item]):
    """Items have `nbytes`. The least recently used go first, and the newest always stays.

    Every request passes through one, so it is leaner than a general-purpose cache.
    """

    def __init__(self, max_bytes: int) -> None:
        self._room = max_bytes
        self._entries: OrderedDict[Key, tuple[Any, int]] = OrderedDict()

    def get(self, key: Key) -> Item | None:
        if key not in self._entries:
            return None
        self._entries.move_to_end(key)
        return self._entries[key][0]

    def pop(self, key: Key) -> Item | None:
        item, size = self._entries.pop(key, (None, 0))
        self._room += size
        return item

    def __setitem__(self, key: Key, item: Any) -> None:
        self.pop(key)
        self._entries[key] = item, (size := item.nbytes)
        self._room -= size
        while self._room < 0 and len(self._entries) > 1:
            self._room += self._entries.popitem(last=False)[1][1]
