"""What every task shares: the prompt split, the strategy frequencies and the parser."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256
from itertools import islice

import numpy as np

Problem = tuple[int, ...]  # the digits of a prompt
Trace = tuple[int, ...]  # tokens from 1 up

END = 0  # the token that closes a trace, and the decoder's first input
HELD_OUT = 256
BASE_SHARES = np.array([0.44, 0.24, 0.14, 0.08, 0.05, 0.03, 0.014, 0.006])
PROMPT_TILT = 0.5  # how far a prompt moves a strategy's log share, as a standard deviation


@dataclass(frozen=True)
class Task:
    name: str
    strategies: dict[str, Callable[[Problem], Trace]]  # the commonest first
    candidates: Callable[[], Iterable[Problem]]
    prompt: Callable[[Problem], str]
    render: Callable[[Problem, Trace], str]  # takes any tokens, however wrong
    vocabulary: int  # END included
    max_tokens: int  # END included
    training_steps: int = 4000

    def parser(self, problem: Problem) -> dict[Trace, str]:
        """Each valid trace with its strategy. A trace that is not here is invalid."""
        return {solve(problem): name for name, solve in self.strategies.items()}

    @cached_property
    def held_out(self) -> list[Problem]:
        return list(islice(self._problems(), HELD_OUT))

    def training(self) -> list[Problem]:
        return list(islice(self._problems(), HELD_OUT, None))

    def shares(self, problems: list[Problem]) -> np.ndarray:
        """Each strategy's chance in the training data, one row a problem.

        The digits tilt the shares along fixed arbitrary directions, so the router has
        something to learn from the prompt.
        """
        digits = (np.array(problems) - 5) / np.arange(1, 10).std()
        size = digits.shape[1]
        directions = np.random.default_rng(0).normal(size=(size, len(self.strategies)))
        weights = BASE_SHARES * np.exp(PROMPT_TILT * digits @ directions / np.sqrt(size))
        return weights / weights.sum(axis=1, keepdims=True)

    def _problems(self) -> Iterator[Problem]:
        """The problems on which no two strategies give the same trace, shuffled.

        A hash shuffles them, because the split must outlive changes to NumPy's generators.
        """
        for problem in sorted(self.candidates(), key=lambda p: sha256(bytes(p)).digest()):
            if len(self.parser(problem)) == len(self.strategies):
                yield problem
