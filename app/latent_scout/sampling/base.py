"""What every sampling method is given, and what it gives back."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from latent_scout.sampling.history import History
from latent_scout.sampling.router import Router
from latent_scout.sampling.stream import Stream

Labels = tuple[str, ...]  # what one decode was labelled; empty for an invalid decode
Diagnostics = dict[str, Any]

METHOD_NAME = r"^[a-z0-9_]{1,64}$"

# A Gaussian random number costs about as much as this many multiply-adds of a matrix product.
RANDOM_WORK = 100
_MAX_POOL_VALUES = 2**24


@dataclass(slots=True)
class Context:
    """One round of one prompt, as a method sees it. Row i of the history is sample first_id + i.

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
    model: Any = None  # what the method's learner has fitted; None before its first fit
    renames: Mapping[str, str] = field(default_factory=dict)  # the study's merges of labels

    @property
    def next_id(self) -> int:
        return self.first_id + len(self.history)

    def draft(self) -> "Context":
        """A copy whose history a method may add to, so that each pick sees the ones before it."""
        return replace(self, history=self.history.draft())


class Draws(NamedTuple):
    u: np.ndarray  # n × the router's rank; the latents are z = mu + L u
    diagnostics: Sequence[Diagnostics] = ()  # none, or one for each row
    notes: Sequence[str] = ()  # for the caller, in plain words


@dataclass(frozen=True)
class Evidence:
    """Labelled samples of one study, oldest first."""

    z: np.ndarray  # n × d, float32
    u: np.ndarray  # n × d, float32; zero-padded where a router is singular
    labels: Sequence[Labels]
    rounds: np.ndarray  # n integers, equal for the samples of one round of one session
    inherited: int = 0  # how many of the first rows are another study's, by `warm_from`


def _steady_growth(inherited: int) -> Iterator[int]:
    count = 0
    while True:
        yield count
        count += min(max((inherited + count) // 16, 16), 2048)


@dataclass(frozen=True, eq=False)
class Learner:
    """How a method learns from a study's labels. Fits run in the background."""

    # The same evidence must give the same model: a restart or a replica fits it again.
    fit: Callable[[Evidence], Any]
    # The rising label counts, from 0, at which a study that inherited so many is fitted.
    refit_counts: Callable[[int], Iterator[int]] = _steady_growth
    # p_new(model, labels, counts, strategies): the chance that a round's next draw is new.
    p_new: Callable[
        [Any, Mapping[int, Labels], Mapping[str, int], Sequence[str] | None], float | None
    ] = lambda model, labels, counts, strategies: None
    # How `p_new` has done: bins with `predicted`, `observed` and `count`.
    calibration: Callable[[Any], list[dict[str, float]]] = lambda model: []
    most_labels: int | None = None  # the latest ones that a fit uses; no more are read for it
    reads_latents: bool = True  # if not, the evidence's z and u have no columns


@dataclass(frozen=True)
class NoParams:
    pass


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    summary: str
    # draw(context, params, n) changes nothing, and takes its randomness from context.stream.
    draw: Callable[[Context, Any, int], Draws]
    params: type = NoParams  # a frozen dataclass whose fields come from `parameter`
    learner: Learner | None = None
    follows_router: bool = False  # each draw, taken alone, is distributed as the router
    # work(params, dim, history length): about how many multiply-adds one draw takes.
    work: Callable[[Any, int, int], float] = lambda params, dim, length: dim * RANDOM_WORK
    # The same for what the first draw must add to history.memo.
    setup_work: Callable[[Any, History], float] = lambda params, history: 0
    notes: Callable[[Any, int], list[str]] = lambda params, dim: []
    # What `draw` gives for each of several contexts with one model, where together is faster.
    draw_many: Callable[[Sequence[Context], Any, int], Iterable[Draws]] | None = None

    def __post_init__(self) -> None:
        if not re.fullmatch(METHOD_NAME, self.name):
            raise ValueError("a method's name is 1 to 64 lower-case letters, digits and '_'")
        self.params()  # every parameter has a default

    def draw_each(self, contexts: Sequence[Context], params: Any, n: int) -> Iterable[Draws]:
        if self.draw_many:
            return self.draw_many(contexts, params, n)
        return (self.draw(context, params, n) for context in contexts)


def pool_work(count: int, dim: int, work_each: float) -> float:
    """The work of drawing and scoring candidates; infinite for a pool too large to hold."""
    return count * (dim * RANDOM_WORK + work_each) if count * dim <= _MAX_POOL_VALUES else np.inf


def parameter(default: Any, description: str, **bounds: float) -> Any:
    """A field of a method's parameters. `bounds` are among gt, ge, lt and le."""
    return field(default=default, metadata={"description": description, **bounds})


def pool_size(description: str) -> Any:
    return parameter(64, description, ge=1, le=65_536)
