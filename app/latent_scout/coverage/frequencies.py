"""How often each label occurs across prompts, in bounded memory."""

import heapq
from collections.abc import Mapping
from typing import Any

MOST_TRACKED = 50_000


class Frequencies:
    """Exact up to `most` distinct labels. Past that, the rarer half is forgotten each time."""

    def __init__(self, most: int = MOST_TRACKED) -> None:
        self.exact = True
        self.distinct = 0  # a lower bound, once not exact
        self._most = most
        self._seen: dict[str, list[int]] = {}  # label → samples, prompts

    def add(self, counts: Mapping[str, int]) -> None:
        """The counts of one prompt."""
        for label, count in counts.items():
            seen = self._seen.setdefault(label, [0, 0])
            seen[0] += count
            seen[1] += 1
        self.distinct = max(self.distinct, len(self._seen))
        if len(self._seen) > self._most:
            self._seen, self.exact = dict(self._commonest(self._most // 2)), False

    def top(self, size: int) -> list[dict[str, Any]]:
        return [
            {"label": label, "count": count, "sessions": prompts}
            for label, (count, prompts) in self._commonest(size)
        ]

    def _commonest(self, size: int) -> list[tuple[str, list[int]]]:
        return heapq.nsmallest(size, self._seen.items(), key=lambda item: (-item[1][0], item[0]))
