"""What every sampling method is given, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from latent_scout.sampling.history import History
from latent_scout.sampling.router import Router
from latent_scout.sampling.stream import Stream

Labels = tuple[str, ...]  # what one decode was labelled; empty for an invalid decode
Diagnostics = dict[str, Any]


@dataclass(slots=True)
class Context:
    """One round of one prompt, as a sampler sees it. Row i of the history is sample first_id + i.

    A sample that is in neither `labels` nor `failed` is pending.
    """

    router: Router
    stream: Stream
    history: History
    first_id: int = 0
    labels: Mapping[int, Labels] = field(default_factory=dict)  # by sample id
    failed: Set[int] = frozenset()
    counts: Mapping[str, int] = field(default_factory=dict)  # samples with each label
    strategies: Sequence[str] | None = None  # the labels that the user expects, if declared
    model: Any = None  # what the study has learned, for the methods that use labels

    @property
    def next_id(self) -> int:
        return self.first_id + len(self.history)


@dataclass(frozen=True)
class Evidence:
    """Labelled samples of one study, oldest first."""

    z: np.ndarray  # n × d, float32
    u: np.ndarray  # n × d, float32; zero-padded where a router is singular
    labels: Sequence[Labels]
    rounds: np.ndarray  # n integers, equal for the samples of one round of one session


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    params: type  # a frozen dataclass whose fields come from `parameter`
    # draw(context, params, n) appends n rows to context.history and describes each of them.
    draw: Callable[[Context, Any, int], list[Diagnostics]]
    # work(params, dim, history length): about how many multiply-adds one draw takes.
    work: Callable[[Any, int, int], float]
    # The same for what the first draw must add to history.memo.
    setup_work: Callable[[Any, History], float] = lambda params, history: 0
    is_loaded: Callable[[], bool] = lambda: True  # False until its slow imports are done
    follows_router: bool = False  # each draw, taken alone, is distributed as the router
    uses_labels: bool = False
    notes: Callable[[Any, int], list[str]] = lambda params, dim: []


# A Gaussian random number costs about as much as this many multiply-adds of a matrix product.
RANDOM_WORK = 100
_MAX_POOL_VALUES = 2**24


def pool_work(count: int, dim: int, work_each: float) -> float:
    """The work of drawing and scoring candidates; infinite for a pool too large to hold."""
    return count * (dim * RANDOM_WORK + work_each) if count * dim <= _MAX_POOL_VALUES else np.inf


def parameter(default: Any, description: str, **bounds: float) -> Any:
    """A field of a method's parameters. `bounds` are among gt, ge, lt and le."""
    return field(default=default, metadata={"description": description, **bounds})


def pool_size(description: str) -> Any:
    return parameter(64, description, ge=1, le=65_536)


@dataclass(frozen=True)
class NoParams:
    pass
