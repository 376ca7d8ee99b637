"""Which prompts go into `explore`'s next batch, and how many rows each gets.

A batch is drawn before any of its labels are known. So while a study knows little, batches are
small, and they grow with its experience. Prompts are finished in order, each in a few visits, so
that a prompt's later draws use its own labels too.
"""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from latent_scout_client._errors import InvalidRequestError
from latent_scout_client._results import Prompt

FIRST_BATCH = 16
GROWTH = 0.15  # a batch, as a share of the labels that the study has
VISITS = 4
ROWS_BETWEEN_LOOKS = 4  # at a prompt's `p_new`, unless the caller allows more


@dataclass
class Task:
    """One prompt, as of the latest summary of its round."""

    prompt: Prompt
    round: int
    labelled: int
    distinct: int
    p_new: float | None


class Schedule:
    def __init__(self, budget: int, batch: int, n: int | None, stop_below: float | None) -> None:
        self.budget, self.batch = _count(budget, "budget"), _count(batch, "batch")
        if stop_below is not None and not (isinstance(stop_below, Real) and 0 <= stop_below <= 1):
            raise InvalidRequestError("stop_below: must be from 0 to 1", field="stop_below")
        self.stop_below = stop_below
        usual = ROWS_BETWEEN_LOOKS if stop_below else self.batch
        self._most_each = usual if n is None else _count(n, "n")

    def left(self, task: Task) -> int:
        if task.p_new is not None and task.p_new < (self.stop_below or 0):
            return 0
        return max(self.budget - task.labelled, 0)

    def size(self, experience: int | None) -> int:
        """Without `experience`, the method learns nothing, and waiting for labels gains nothing."""
        if experience is None:
            return self.batch
        return min(self.batch, max(FIRST_BATCH, int(GROWTH * experience)))

    def rows(self, waiting: list[Task], size: int) -> list[int]:
        """How many rows each of these unfinished tasks gets."""
        room = [min(self.left(task), self._most_each) for task in waiting]
        # Stopping early needs a look at `p_new` after as few rows as can be.
        visit = 1 if self.stop_below else math.ceil(min(self.budget, size) / VISITS)
        counts = [0] * len(waiting)
        while size and counts != room:  # where prompts are few, each gets more
            for index, most in enumerate(room):
                more = min(visit, most - counts[index], size)
                counts[index] += more
                size -= more
            visit = 1
        return counts


def _count(value: Any, field: str) -> int:
    if not isinstance(value, Integral) or int(value) < 1:
        raise InvalidRequestError(f"{field}: must be a whole number, 1 or more", field=field)
    return int(value)
