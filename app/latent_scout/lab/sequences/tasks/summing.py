"""Sum four digits. A trace is three additions, each written as left, right, result."""

from itertools import permutations

from latent_scout.lab.sequences.tasks.base import Problem, Task, Trace


def running(a: int, b: int, c: int, d: int) -> Trace:
    return (a, b, a + b, a + b, c, a + b + c, a + b + c, d, a + b + c + d)


def paired(a: int, b: int, c: int, d: int) -> Trace:
    return (a, b, a + b, c, d, c + d, a + b, c + d, a + b + c + d)


def render(problem: Problem, trace: Trace) -> str:
    signs = ("+", "=", ", ")
    return "".join(f"{number}{signs[i % 3]}" for i, number in enumerate(trace)).rstrip(", ")


SUMMING = Task(
    name="sum",
    strategies={
        "left_to_right": lambda p: running(*p),
        "neighbour_pairs": lambda p: paired(*p),
        "right_to_left": lambda p: running(*reversed(p)),
        "largest_first": lambda p: running(*sorted(p, reverse=True)),
        "smallest_first": lambda p: running(*sorted(p)),
        "outside_in": lambda p: paired(p[0], p[3], p[1], p[2]),
        "alternate_pairs": lambda p: paired(p[0], p[2], p[1], p[3]),
        "middle_out": lambda p: running(p[1], p[2], p[0], p[3]),
    },
    candidates=lambda: permutations(range(1, 10), 4),
    prompt=lambda p: f"Sum {list(p)}",
    render=render,
    vocabulary=31,
    max_tokens=10,
    training_steps=11000,  # arithmetic is slow to learn
)
