"""What the engine is asked to do."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from latent_scout.memory import Share

T = TypeVar("T")


class Retry(NamedTuple):
    key: bytes  # a hash of the route and the Idempotency-Key
    fingerprint: bytes  # a hash of the body


@dataclass(slots=True, eq=False)
class Job(Generic[T]):
    """`step` and `reply` may run more than once. Only the run that commits counts."""

    ids: Collection[str]  # of every session that it may read, change or open
    step: Callable[[Any], Any]  # takes a `Work`; that of a write gives a list of `Outcome`
    reply: Callable[[Any], T]  # runs while the sessions are held, and copies what could change
    study: str | None = None  # where the request names it
    needs_latents: bool = False  # for its reply
    retry: Retry | None = None
    share: Share | None = None  # of the memory, from a caller that holds on to a large reply
