"""The whitened latents of one round, in the order issued."""

from typing import Any

import numpy as np


class History:
    def __init__(self, dim: int) -> None:
        self.dim = dim
        self._rows = np.empty((0, dim))
        self._count = 0
        # What methods work out from the rows, by a key of their own. It is never stored, so
        # a method must be able to rebuild it, and to catch up with rows that others added.
        self.memo: dict[str, Any] = {}

    def __len__(self) -> int:
        return self._count

    @property
    def u(self) -> np.ndarray:
        rows = self._rows[: self._count]
        rows.flags.writeable = False
        return rows

    @property
    def nbytes(self) -> int:
        return self._rows.nbytes + sum(getattr(item, "nbytes", 0) for item in self.memo.values())

    def draft(self) -> "History":
        """A copy at no cost: what is added to it lands past the end of this one."""
        draft = History(self.dim)
        draft._rows, draft._count, draft.memo = self._rows, self._count, self.memo
        return draft

    def extend(self, rows: np.ndarray) -> None:
        end = self._count + len(rows)
        if not self._count and not rows.flags.writeable:  # an event's own bytes need no copy
            self._rows = rows
        elif len(rows):
            self.reserve(end)
            self._rows[self._count : end] = rows
        self._count = end

    def append(self, row: np.ndarray) -> None:
        self.reserve(self._count + 1)
        self._rows[self._count] = row
        self._count += 1

    def reserve(self, size: int) -> None:
        if size > len(self._rows):
            grown = np.empty((max(size, len(self._rows) * 3 // 2), self.dim))
            grown[: self._count] = self.u
            self._rows = grown
