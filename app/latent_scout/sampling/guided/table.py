"""A study's labels as arrays, so that everything after this is NumPy."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided.rounds import Rounds

_MOST_LABELS = 62
_MOST_LONE_LABELS = 10  # of those that only one round has found, which may never come again
OTHER, INVALID = -2, -1  # the columns after those of the named labels


@dataclass(frozen=True)
class Table:
    """A mention is one label of one row. Mentions are in row order."""

    names: tuple[str, ...]  # the labels that get a column: those found in the most rounds
    outcomes: np.ndarray  # rows × (names, any other label, invalid); each row sums to 1
    rounds: Rounds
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
        finders = np.bincount(codes[firsts], minlength=len(names))
        order = np.argsort(-finders, kind="stable")
        codes = np.argsort(order)[codes]
        named = min(len(names), _MOST_LABELS, int(np.sum(finders > 1)) + _MOST_LONE_LABELS)
        cells = rows * (named + 2) + codes.clip(max=named)
        shares = np.bincount(cells, 1 / sizes[rows], count * (named + 2))
        outcomes = shares.astype(np.float32).reshape(count, named + 2)
        outcomes[:, INVALID] = sizes == 0
        columns = tuple(names[i] for i in order[:named])
        return cls(columns, outcomes, Rounds(rounds), rows, codes, finds, firsts)

    def sum_of_finds(self, values: np.ndarray | None = None) -> np.ndarray:
        """For each row, the number of labels new to its round, or the sum of their `values`."""
        return np.bincount(self.rows[self.firsts], values, len(self.outcomes))

    @property
    def rarity(self) -> np.ndarray:
        """Each row's share of its round's distinct labels: 1 if found once, 0 if invalid."""
        shares = 1 / np.bincount(self.finds)[self.finds]
        return np.bincount(self.rows, shares, len(self.outcomes)).clip(max=1)

    @property
    def other_novelty(self) -> float:
        """How often a label without a column is new to its round."""
        other = self.codes >= len(self.names)
        return float((other[self.firsts].sum() + 1) / (other.sum() + 1))
