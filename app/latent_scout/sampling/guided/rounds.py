"""Sums within each round, over rows that are in time order and not grouped by round."""

import numpy as np
from scipy.sparse import csr_array

FEWEST_TO_COMPARE = 8


def group_sums(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each of the groups 0, 1, …, the sum of its rows' values."""
    starts = np.append(0, np.bincount(groups).cumsum())
    members = np.ones(len(groups), np.float32), np.argsort(groups, kind="stable"), starts
    return csr_array(members) @ values


class Rounds:
    def __init__(self, rounds: np.ndarray) -> None:
        """`rounds` has a number for each row, the same within a round."""
        self.of_row = np.unique(rounds, return_inverse=True)[1]
        self._order = np.argsort(self.of_row, kind="stable")
        self._place = np.argsort(self._order)
        self.sizes = np.bincount(self.of_row)
        self.count = len(self.sizes)
        self._start = (np.cumsum(self.sizes) - self.sizes)[self.of_row]
        self.earlier = self._place - self._start  # how many rows of its round precede each row
        self.later = self.sizes[self.of_row] - self.earlier - 1

    def cut(self, size: int) -> "Rounds":
        """Each stretch of so many rows, as a round of its own."""
        return Rounds(self._place - self.earlier % size)

    def before(self, values: np.ndarray) -> np.ndarray:
        """For each row, the sum of the values of its round's earlier rows."""
        running = self._running(values)
        return running[self._place] - running[self._start]

    def after(self, values: np.ndarray) -> np.ndarray:
        running = self._running(values)
        return running[self._place + self.later + 1] - running[self._place + 1]

    def previous(self, lag: int = 1) -> np.ndarray:
        """The row that is `lag` before each in its round, or the round's first row."""
        return self._order[np.maximum(self._place - lag, self._start)]

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Less what is particular to each round. A short round keeps more, being less sure."""
        means = group_sums(self.of_row, values) / (self.sizes[:, None] + 1).astype(np.float32)
        return values - means[self.of_row]

    def grid(self, values: np.ndarray) -> np.ndarray:
        """rounds × the longest round × …, padded with zeros."""
        cells = np.zeros((self.count, self.sizes.max(), *values.shape[1:]), values.dtype)
        cells[self.of_row, self.earlier] = values
        return cells

    def rows(self, grid: np.ndarray) -> np.ndarray:
        """The inverse of `grid`."""
        return grid[self.of_row, self.earlier]

    def folds(self, count: int) -> np.ndarray:
        """A fold for each row. A round stays whole, unless there are too few rounds for that."""
        part = self.earlier // 4 if self.count < FEWEST_TO_COMPARE else 0
        return (self.of_row + part) % count

    def _running(self, values: np.ndarray) -> np.ndarray:
        running = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values[self._order], axis=0, dtype=float, out=running[1:])
        return running
