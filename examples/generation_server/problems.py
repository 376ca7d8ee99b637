"""The task: write the body of a Python function, so that its tests pass."""

import re
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

FIT = Path(__file__).parent / "problems" / "fit.jsonl"
MEASURE = FIT.with_name("measure.jsonl")

# A body ends after its outermost `return`, or where a line is no longer indented.
_END = re.compile(r"\n    return\b.*(?=\n)|(?=\n\S)")

HINTS = (
    "Use a for loop.",
    "Use a list comprehension.",
    "Use a for loop over the indices.",
    "Use a while loop.",
    "Use a generator expression.",
    "Use map, filter or reduce.",
    "Use built-in functions and no loop.",
    "Use recursion.",
)


class Problem(BaseModel, frozen=True):
    signature: str
    task: str
    tests: tuple[str, ...] = Field(min_length=1)  # expressions that must be true

    def prompt(self, hint: str = "") -> tuple[str, str]:
        """What the user asks, and the start of the model's answer."""
        task = f"{self.task} {hint}".strip()
        return (
            f"Write a Python function. {task}",
            f'```python\ndef {self.signature}:\n    """{task}"""',
        )

    def program(self, text: str) -> str:
        """The function that the model's text completes."""
        end = _END.search(text)
        return f"def {self.signature}:{text[: end.end()] if end else text}".rstrip()


def is_finished(text: str) -> bool:
    return _END.search(text) is not None


def load(*paths: Path) -> list[Problem]:
    """Each line of each file is a JSON object with the fields of a Problem."""
    known: dict[str, Problem] = {}
    for path in paths:
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            if not line.strip():
                continue
            try:
                problem = Problem.model_validate_json(line)
            except ValidationError as error:
                raise SystemExit(f"{path}, line {number}: {error}") from None
            if known.setdefault(problem.signature, problem) != problem:
                raise SystemExit(f"{path}, line {number}: another problem is {problem.signature}")
    return list(known.values())
