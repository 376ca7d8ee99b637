"""Rollouts as a flat list of visits, so that memory follows their length and nothing else.

A *slot* is one step of one policy. Slots are numbered policy by policy, in step order.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class Visits:
    """The visits of several teams whose rollouts have the same lengths."""

    lengths: np.ndarray  # policies: the steps of each
    slot: np.ndarray  # visits, in order: a slot may hold none, one or several
    state: np.ndarray  # visits × teams, each below `state_count`
    state_count: int

    @classmethod
    def of_paths(cls, paths: np.ndarray, state_count: int) -> "Visits":
        """From states as policies × steps × teams; the teams may span several axes."""
        policies, steps = paths.shape[:2]
        slots = policies * steps
        lengths = np.full(policies, steps)
        return cls(lengths, np.arange(slots), paths.reshape(slots, -1), state_count)

    @property
    def teams(self) -> int:
        return self.state.shape[1]

    @cached_property
    def first_slot(self) -> np.ndarray:
        return np.cumsum(self.lengths) - self.lengths

    @cached_property
    def slot_policy(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    @cached_property
    def slot_step(self) -> np.ndarray:
        return np.arange(len(self.slot_policy)) - self.first_slot[self.slot_policy]

    @cached_property
    def cells(self) -> np.ndarray:
        """Each visit as an index into a flattened table of teams × states."""
        return self.state + np.arange(self.teams) * self.state_count

    @cached_property
    def _per_slot(self) -> np.ndarray:
        return np.bincount(self.slot, minlength=len(self.slot_policy))

    def slot_sums(self, values: np.ndarray) -> np.ndarray:
        """From a flat value for each visit of each team, to slots × teams."""
        values = values.reshape(-1, self.teams)
        if (self._per_slot == 1).all():
            return values
        sums = np.zeros((len(self._per_slot), self.teams), values.dtype)
        np.add.at(sums, self.slot, values)
        return sums

    def slot_means(self, values: np.ndarray) -> np.ndarray:
        return self.slot_sums(values) / np.maximum(self._per_slot, 1, dtype=values.dtype)[:, None]

    def running_sum(self, values: np.ndarray, decay: float = 1.0) -> np.ndarray:
        """y_t = decay·y_{t−1} + x_t along each rollout, for slots × teams, in log(steps) passes."""
        total = values.copy()
        for doubling in range(int(self.lengths.max() - 1).bit_length()):
            gap = 1 << doubling
            carried = (decay**gap * (self.slot_step[gap:, None] >= gap)).astype(total.dtype)
            total[gap:] += carried * total[:-gap]
        return total
