"""Rounds of sessions as arrays, small enough to keep a whole study's in memory."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from latent_scout.coverage.curves import Curves

LONGEST_CURVE = 4096
ROW = np.dtype(
    [
        ("session", "i8"),  # its key
        ("round", "i8"),
        ("prompt", "i8"),  # a hash; a session with no prompt has its key, and pairs with none
        ("stream", "i8"),  # a hash of the seed and the prompt, which decide the draws
        ("labelled", "i4"),
        ("invalid", "i4"),
        ("pending", "i4"),
        ("failed", "i4"),
        ("distinct", "i4"),
        ("methods", "i4"),  # stands for how many samples each method drew
        ("strategies", "i4"),  # stands for those that it declares
        ("fraction", "f4"),  # of them, that it has found; NaN if it declares none
        ("to_full", "i4"),  # the labels that it took to find them all; 0 if it has not
    ]
)
# One label of one row. It was first found with the row's `at`-th label.
FIND = np.dtype([("label", "i4"), ("at", "i4"), ("count", "i4")])


@dataclass(frozen=True)
class Rounds:
    rows: np.ndarray
    finds: np.ndarray  # `distinct` of them for each row, in the rows' order

    @classmethod
    def merged(cls, parts: Sequence["Rounds"]) -> "Rounds":
        """By session and round. Of two rows for the same, the later part's stays."""
        every = cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.finds for part in parts]),
        )
        order = np.lexsort((every.rows["round"], every.rows["session"]))
        sessions, rounds = every.rows["session"][order], every.rows["round"][order]
        return every.take(order[(np.diff(sessions, append=-1) | np.diff(rounds, append=-1)) != 0])

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + self.finds.nbytes + 8 * len(self.finds)

    @cached_property
    def owners(self) -> np.ndarray:
        """The row of each find."""
        return np.repeat(np.arange(len(self.rows)), self.rows["distinct"])

    def take(self, indexes: np.ndarray) -> "Rounds":
        rows = self.rows.take(indexes)
        shifts = self.rows["distinct"].cumsum()[indexes] - rows["distinct"].cumsum()
        places = np.repeat(shifts, rows["distinct"])
        return Rounds(rows, self.finds.take(places + np.arange(len(places))))

    def where(self, kept: np.ndarray) -> "Rounds":
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def latest(self) -> "Rounds":
        """Each session's last round with labels, or else its last, with all its rounds' pending."""
        count = len(self.rows)
        starts = np.flatnonzero(np.diff(self.rows["session"], prepend=-1))
        ranks = np.arange(count) + count * (self.rows["labelled"] > 0)
        latest = self.take(np.maximum.reduceat(ranks, starts) % max(count, 1))
        latest.rows["pending"] = np.add.reduceat(self.rows["pending"], starts)
        return latest

    def found_by(self, k: int) -> np.ndarray:
        """Each row's number of distinct labels among its first k."""
        return np.bincount(self.owners[self.finds["at"] <= k], minlength=len(self.rows))

    def curves(self, linked: bool) -> Curves:
        """Every row must have labels."""
        lengths = np.minimum(self.rows["labelled"], LONGEST_CURVE).astype(int)
        starts = lengths.cumsum() - lengths
        places = (starts[self.owners] + self.finds["at"] - 1)[self.finds["at"] <= LONGEST_CURVE]
        steps = np.bincount(places, minlength=lengths.sum())
        steps[starts[1:]] -= self.found_by(LONGEST_CURVE)[:-1]  # each curve starts from zero
        prompts = self.rows["prompt"].copy()
        return Curves.of_run(steps.cumsum(dtype=np.int32), lengths, prompts, linked)
