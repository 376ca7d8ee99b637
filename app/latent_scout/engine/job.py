"""A request's share of a transaction, and the ways in which it can ask to be run again."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any


class RunAlone(Exception):
    """The job turns out too slow to share a transaction with others."""


class WaitFor(Exception):
    """The job needs a study's model that is still being fitted."""

    def __init__(self, study_key: int, fit: Future) -> None:
        self.study_key, self.fit = study_key, fit


@dataclass(eq=False)
class Job:
    """`operation(work)` may run more than once; only the run that commits counts."""

    operation: Callable[[Any], Any]
    session_ids: frozenset[str]
    alone: bool = False
    retry_key: bytes | None = None
    awaited: dict[int, Future] = field(default_factory=dict)  # fits, by study key
    result: Any = None
    error: Exception | None = None
