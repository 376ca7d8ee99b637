"""A study's labels as arrays, so that everything after this is NumPy."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from latent_scout.sampling.base import Evidence

MOST_LABELS = 62
OTHER, INVALID = -2, -1  # the columns after those of the named labels


@dataclass(frozen=True)
class Table:
    """A mention is one label of one row. Mentions are in row order."""

    names: list[str]  # the labels that get a column: those found in the most rounds
    outcomes: np.ndarray  # rows × (names, any other label, invalid); each row sums to 1
    rounds: np.ndarray  # of each row, numbered from 0
    rows: np.ndarray  # of each mention
    codes: np.ndarray  # of each mention: its column, or more for a label that has none
    finds: np.ndarray  # of each mention: equal for one label within one round, numbered from 0
    firsts: np.ndarray  # of each find: its first mention

    @classmethod
    def of(cls, evidence: Evidence) -> "Table":
        count = len(evidence.labels)
        mentions = list(chain.from_iterable(evidence.labels))
        names = list(dict.fromkeys(reversed(mentions)))  # the latest first, to win ties
        code_of = dict(zip(names, range(len(names)), strict=True))
        codes = np.fromiter(map(code_of.__getitem__, mentions), np.intp, len(mentions))
        sizes = np.fromiter(map(len, evidence.labels), np.intp, count)
        rows = np.repeat(np.arange(count), sizes)
        rounds = np.unique(evidence.rounds, return_inverse=True)[1]
        _, firsts, finds = np.unique(
            rounds[rows] * len(names) + codes, return_index=True, return_inverse=True
        )
        order = np.argsort(-np.bincount(codes[firsts], minlength=len(names)), kind="stable")
        codes = np.argsort(order)[codes]
        named = min(len(names), MOST_LABELS)
        cells = rows * (named + 2) + codes.clip(max=named)
        shares = np.bincount(cells, 1 / sizes[rows], count * (named + 2))
        outcomes = shares.astype(np.float32).reshape(count, named + 2)
        outcomes[:, INVALID] = sizes == 0
        return cls([names[i] for i in order[:named]], outcomes, rounds, rows, codes, finds, firsts)

    @property
    def rarity(self) -> np.ndarray:
        """Each row's share of its round's distinct labels: 1 if found once, 0 if invalid."""
        shares = 1 / np.bincount(self.finds)[self.finds]
        return np.bincount(self.rows, shares, len(self.rounds)).clip(max=1)


class Rounds:
    """Sums within each round, for rows that are in time order and not grouped by round."""

    def __init__(self, rounds: np.ndarray) -> None:
        self.order = np.argsort(rounds, kind="stable")
        self._place = np.argsort(self.order)
        sizes = np.bincount(rounds)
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
        return self.order[np.maximum(self._place - lag, self._start)]

    def _running(self, values: np.ndarray) -> np.ndarray:
        running = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values[self.order], axis=0, dtype=float, out=running[1:])
        return running
