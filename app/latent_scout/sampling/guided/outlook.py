"""Where some sessions stand. They have the same rank, and as many samples in view."""

from collections.abc import Sequence

import numpy as np

from latent_scout.sampling.base import Context
from latent_scout.sampling.guided import tuning


def in_view(context: Context) -> list[int]:
    """The ids of the latest samples, but for those that failed."""
    recent = range(max(context.first_id, context.next_id - tuning.MEMORY), context.next_id)
    return [i for i in recent if i in context.labels or i not in context.failed]


class Outlook:
    """Each array has a row for each session."""

    def __init__(self, contexts: Sequence[Context]) -> None:
        self.contexts = contexts
        views = [(context, in_view(context)) for context in contexts]
        self.u = np.array([c.history.u[np.array(ids, int) - c.first_id] for c, ids in views])
        self.pending = np.array([[i not in c.labels for i in ids] for c, ids in views], bool)
        # 1 / the count of each sample's rarest label; 0 if it is invalid or pending.
        self.rarity = np.array([[_rarity(c, i) for i in ids] for c, ids in views])
        # Hope of a label that nobody has located fades as a session goes on finding none.
        since_single = np.logical_and.accumulate(self.rarity[:, ::-1] < 1, axis=1)
        dry = (since_single & ~self.pending[:, ::-1]).sum(axis=1)
        self.hope = 1 / (1 + (dry / tuning.PATIENCE) ** 2)
        for row, context in enumerate(contexts):
            if context.strategies is not None:  # the user has said whether anything is left
                is_done = all(label in context.counts for label in context.strategies)
                self.hope[row] = tuning.UNDECLARED if is_done else np.sqrt(self.hope[row])

    def worth(self, names: Sequence[str]) -> np.ndarray:
        """Of finding each name, and last of finding a new label that is none of them."""
        return np.array([_worth(context, names) for context in self.contexts], np.float32)


def _rarity(context: Context, sample_id: int) -> float:
    return max([1 / context.counts[y] for y in context.labels.get(sample_id, ())], default=0.0)


def _worth(context: Context, names: Sequence[str]) -> list[float]:
    lacks = [float(name not in context.counts) for name in names]
    if context.strategies is None:
        return [*lacks, 1]
    wanted = set(context.strategies).difference(context.counts)
    declared = [*(name in wanted for name in names), bool(wanted.difference(names))]
    return [w if d else w * tuning.UNDECLARED for w, d in zip([*lacks, 1], declared, strict=True)]
