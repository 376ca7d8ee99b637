"""From latents, or from a temperature, to tested and labelled solutions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from problems import Problem
from runner import passing

Labellers = dict[str, Callable[[str], str]]


@dataclass(frozen=True)
class Solution:
    program: str
    tokens: list[int]
    labels: dict[str, str | None]  # by labeller; None for a program that fails its tests


class Solver:
    def __init__(self, model: Any, labellers: Labellers) -> None:
        self.model, self.labellers = model, labellers

    def solve(
        self, problems: Sequence[Problem], hints: Sequence[str] = (), **decoding: Any
    ) -> list[Solution]:
        """One solution a row. `decoding` is the model's `steering` and `temperature`."""
        prompts = list(map(Problem.prompt, problems, hints or [""] * len(problems)))
        answers = self.model.decode(prompts, **decoding)
        programs = list(map(Problem.program, problems, map(self.model.text, answers)))
        verdicts = passing(list(zip(programs, (p.tests for p in problems), strict=True)))
        return list(map(self._solution, programs, answers, verdicts))

    def _solution(self, program: str, tokens: list[int], passed: bool) -> Solution:
        labels = {
            name: label(program) if passed else None for name, label in self.labellers.items()
        }
        return Solution(program, tokens, labels)
