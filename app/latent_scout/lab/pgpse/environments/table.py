"""An environment as a transition table, so that thousands of copies step in one array operation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Environment:
    """A *transition* is an index into the flattened `successor`."""

    name: str
    horizon: int
    states: list[Any]  # what each state number stands for; the starts come first
    start_count: int  # starts are equally likely
    successor: np.ndarray  # outcomes × actions × states
    chance: np.ndarray  # of each outcome
    position: np.ndarray  # states × (row, column), for visit maps

    @property
    def size(self) -> int:
        return len(self.states)

    @property
    def actions(self) -> int:
        return self.successor.shape[1]


def tabulate(
    name: str,
    horizon: int,
    starts: Sequence[Any],
    actions: int,
    chance: Sequence[float],
    outcomes: Callable[[Any, int], Sequence[Any]],
    position: Callable[[Any], tuple[int, int]],
) -> Environment:
    """Number the states that can be reached from the starts, nearest first."""
    states = list(starts)
    numbers = {state: number for number, state in enumerate(states)}
    table = []
    for state in states:  # grows as new states turn up
        for action in range(actions):
            for reached in outcomes(state, action):
                if reached not in numbers:
                    numbers[reached] = len(states)
                    states.append(reached)
                table.append(numbers[reached])
    successor = np.reshape(table, (len(states), actions, len(chance))).T.copy()
    positions = np.array([position(state) for state in states])
    return Environment(name, horizon, states, len(starts), successor, np.array(chance), positions)
