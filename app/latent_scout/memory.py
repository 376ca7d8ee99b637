"""Caches with a budget in bytes."""

from cachetools import LRUCache


def sized_cache(max_bytes: int) -> LRUCache:
    """For items with `nbytes`. One that is larger than the whole budget is kept by itself."""
    return LRUCache(max_bytes, getsizeof=lambda item: min(item.nbytes, max_bytes))
