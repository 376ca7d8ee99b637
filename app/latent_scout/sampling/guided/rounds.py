"""Sums within each round, over rows that are in time order and not grouped by round."""

import numpy as np

FEWEST_TO_COMPARE = 8


class Rounds:
    def __init__(self, rounds: np.ndarray) -> None:
        """`rounds` gives the round of each row, numbered from 0."""
        self.of_row = rounds
        self._order = np.argsort(rounds, kind="stable")
        self._place = np.argsort(self._order)
        sizes = np.bincount(rounds)
        self.count = len(sizes)
        self._start = (np.cumsum(sizes) - sizes)[rounds]
        self.earlier = self._place - self._start  # how many rows of its round precede each row
        self.later = sizes[rounds] - self.earlier - 1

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

    def folds(self, count: int) -> np.ndarray:
        """A fold for each row. A round stays whole, unless there are too few rounds for that."""
        stretch = self.earlier // 16 if self.count < FEWEST_TO_COMPARE else 0
        return (self.of_row + stretch) % count

    def _running(self, values: np.ndarray) -> np.ndarray:
        running = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values[self._order], axis=0, dtype=float, out=running[1:])
        return running
