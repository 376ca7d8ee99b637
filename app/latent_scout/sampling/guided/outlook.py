"""What each outcome of the next decode would be worth to one session."""

from collections.abc import Sequence

import numpy as np

from latent_scout.sampling.base import Context

MEMORY = 128  # how many of the latest samples a draw looks at, which bounds its cost
_REPEAT = 0.02  # a valid label that the session has, beside 1 for one that it lacks
_UNDECLARED = 0.1  # a new label that is not among the declared strategies
_PATIENCE = 24  # labels with nothing new, after which hope has halved


class Outlook:
    def __init__(self, context: Context) -> None:
        self._counts = context.counts
        self._declared = None if context.strategies is None else set(context.strategies)
        recent = range(max(context.first_id, context.next_id - MEMORY), context.next_id)
        ids = [i for i in recent if i in context.labels or i not in context.failed]
        self.u = context.history.u[np.array(ids, np.intp) - context.first_id]
        self.pending = np.array([i not in context.labels for i in ids], bool)
        # 1 / the count of each sample's rarest label; 0 if it is invalid or pending.
        self.rarity = np.array(
            [
                max([1 / self._counts[y] for y in context.labels.get(i, ())], default=0.0)
                for i in ids
            ]
        )
        self.repeat_worth = _repeat_worth(self.rarity) * (self.rarity > 0)
        # Hope of a label that nobody has located fades as the session goes on finding none.
        singles = np.flatnonzero(self.rarity[~self.pending] == 1)
        dry = np.count_nonzero(~self.pending) - (singles[-1] + 1 if len(singles) else 0)
        self.hope = float(1 / (1 + (dry / _PATIENCE) ** 2))
        if self._declared is not None:
            # Unless the user has said whether anything is left.
            complete = all(label in self._counts for label in self._declared)
            self.hope = self.hope * _UNDECLARED if complete else self.hope**0.25

    def worth(self, labels: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """Of finding each label: as a repeat, and what its being new adds to that."""
        counts = np.array([self._counts.get(label, 0) for label in labels])
        new = (counts == 0).astype(float)
        if self._declared is not None:
            new *= [1 if label in self._declared else _UNDECLARED for label in labels]
        return _repeat_worth(1 / counts.clip(min=1)), new

    def worth_of_unnamed(self, known: Sequence[str]) -> float:
        """Of a new label outside `known`."""
        wanted = self._declared is None or self._declared.difference(known, self._counts)
        return 1 if wanted else _UNDECLARED


def _repeat_worth(rarity: np.ndarray) -> np.ndarray:
    return _REPEAT * (0.5 + 0.5 * np.sqrt(rarity))
