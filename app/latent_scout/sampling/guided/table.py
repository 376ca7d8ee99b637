"""A study's labels as arrays, so that everything after this is NumPy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from latent_scout.sampling.base import Labels
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.rounds import Rounds

OTHER, INVALID = -2, -1  # the columns after those of the named labels


@dataclass(frozen=True)
class Table:
    """A mention is one label of one row, in row order. A find is one label of one round."""

    names: tuple[str, ...]  # the labels that get a column: those found in the most rounds
    rounds: Rounds
    rows: np.ndarray  # of each mention
    codes: np.ndarray  # of each mention: its column, or more for a label that has none
    finds: np.ndarray  # of each mention, numbered from 0
    firsts: np.ndarray  # of each find: its first mention

    @classmethod
    def of(cls, labels: Sequence[Labels], rounds: Rounds) -> "Table":
        mentions = list(chain.from_iterable(labels))
        names = list(dict.fromkeys(reversed(mentions)))  # the latest first, to win ties
        code_of = dict(zip(names, range(len(names)), strict=True))
        codes = np.fromiter(map(code_of.__getitem__, mentions), np.intp, len(mentions))
        rows = np.repeat(np.arange(len(labels)), np.fromiter(map(len, labels), np.intp))
        _, firsts, finds = np.unique(
            rounds.of_row[rows] * len(names) + codes, return_index=True, return_inverse=True
        )
        finders = np.bincount(codes[firsts], minlength=len(names))
        order = np.argsort(-finders, kind="stable")
        # A label that one round alone has found may never come again, so few of those get a column.
        named = min(tuning.NAMES, int(np.sum(finders > 1)) + tuning.KINDS)
        columns = tuple(names[i] for i in order[:named])
        return cls(columns, rounds, rows, np.argsort(order)[codes], finds, firsts)

    def __len__(self) -> int:
        return len(self.rounds.of_row)

    @cached_property
    def valid(self) -> np.ndarray:
        return np.bincount(self.rows, minlength=len(self)) > 0

    @cached_property
    def outcomes(self) -> np.ndarray:
        """rows × (names, any other label, invalid). Each row sums to 1."""
        width = len(self.names) + 2
        cells = self.rows * width + self.codes.clip(max=len(self.names))
        shares = np.bincount(cells, 1 / np.bincount(self.rows)[self.rows], len(self) * width)
        outcomes = shares.astype(np.float32).reshape(-1, width)
        outcomes[:, INVALID] = ~self.valid
        return outcomes

    @cached_property
    def own_finds(self) -> np.ndarray:
        """Of each row: 1 + its rarest find, or 0 if it is invalid."""
        rarest_last = np.argsort(-np.bincount(self.finds)[self.finds], kind="stable")
        own = np.zeros(len(self), np.intp)
        own[self.rows[rarest_last]] = 1 + self.finds[rarest_last]
        return own

    @cached_property
    def groups(self) -> np.ndarray:
        """Of each row: the same number for rows known to be alike, by name or within a round."""
        codes = np.append(-1, self.codes[self.firsts])[self.own_finds]
        groups = np.where(codes < len(self.names), codes, len(self.names) + self.own_finds)
        return np.unique(groups, return_inverse=True)[1]

    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """rounds × rows × rows: which two samples are both valid, and which share a label too."""
        finds = self.rounds.grid(self.own_finds)[:, :, None]
        both = (finds > 0) & (finds.mT > 0) & ~np.eye(finds.shape[1], dtype=bool)
        return both, both & (finds == finds.mT)

    def sum_of_finds(self, values: np.ndarray | None = None) -> np.ndarray:
        """For each row, the number of labels new to its round, or the sum of their `values`."""
        return np.bincount(self.rows[self.firsts], values, len(self))

    @cached_property
    def rarity(self) -> np.ndarray:
        """Each row's share of its round's distinct labels: 1 if found once, 0 if invalid."""
        shares = 1 / np.bincount(self.finds)[self.finds]
        return np.bincount(self.rows, shares, len(self)).clip(max=1)

    @property
    def other_novelty(self) -> float:
        """How often a label without a column is new to its round."""
        other = self.codes >= len(self.names)
        return float((other[self.firsts].sum() + 1) / (other.sum() + 1))
