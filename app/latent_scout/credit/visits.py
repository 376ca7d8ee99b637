"""Rollouts as a flat list of visits, so that memory follows their length and nothing else."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np


class Layout:
    """Where visits stand. A *slot* is one step of one policy, numbered policy by policy."""

    def __init__(self, lengths: np.ndarray, slot: np.ndarray) -> None:
        self.lengths = lengths  # the steps of each policy
        self.slot = slot  # of each visit, in order: a slot may hold none, one or several
        self.longest = int(lengths.max())
        self.first_slot = np.cumsum(lengths) - lengths
        slot_policy = np.repeat(np.arange(len(lengths)), lengths)
        slot_step = np.arange(len(slot_policy)) - self.first_slot[slot_policy]
        self.policy = slot_policy[slot]  # of each visit
        self.step = slot_step[slot].astype(np.min_scalar_type(self.longest))
        self._per_slot = np.bincount(slot, minlength=len(slot_policy))[:, None]
        self._one_each = bool(np.all(self._per_slot == 1))
        gaps = [1 << doubling for doubling in range((self.longest - 1).bit_length())]
        self._reaches_back = {gap: slot_step[gap:, None] >= gap for gap in gaps}

    def per_slot(self, values: np.ndarray, mean: bool = False) -> np.ndarray:
        """Sums or means, from visits × teams to slots × teams."""
        if self._one_each:
            return values
        sums = np.zeros((len(self._per_slot), values.shape[1]), values.dtype)
        np.add.at(sums, self.slot, values)
        return sums / np.maximum(self._per_slot, 1) if mean else sums

    def accumulate(self, values: np.ndarray, decay: float = 1.0) -> np.ndarray:
        """y_t = decay·y_{t−1} + x_t along each rollout, in place, in log(steps) passes."""
        for gap, same_rollout in self._reaches_back.items():
            values[gap:] += same_rollout * values.dtype.type(decay**gap) * values[:-gap]
        return values


@dataclass(frozen=True)
class Visits:
    """The visits of several teams that share a layout."""

    layout: Layout
    state: np.ndarray  # visits × teams, each below `state_count`
    state_count: int

    @classmethod
    def of_paths(cls, paths: np.ndarray, state_count: int) -> "Visits":
        """From states as policies × steps × teams; the teams may span several axes."""
        policies, steps = paths.shape[:2]
        return cls(_rectangle(policies, steps), paths.reshape(policies * steps, -1), state_count)

    @property
    def teams(self) -> int:
        return self.state.shape[1]

    @cached_property
    def cells(self) -> np.ndarray:
        """Each visit as an index into a flattened table of teams × states."""
        return self.state + np.arange(self.teams) * self.state_count


@lru_cache(maxsize=8)
def _rectangle(policies: int, steps: int) -> Layout:
    return Layout(np.full(policies, steps), np.arange(policies * steps))
