"""Sort five digits. A trace is the swaps made, one token for each pair of positions."""

from collections.abc import Callable
from itertools import combinations, permutations

from latent_scout.lab.sequences.tasks.base import Problem, Task, Trace

SIZE = 5
PAIRS = list(combinations(range(SIZE), 2))
TOKENS = {pair: token for token, pair in enumerate(PAIRS, start=1)}


def comparing(pairs: list[tuple[int, int]]) -> Callable[[Problem], Trace]:
    """Go over the pairs of positions, swapping those out of order, until the list is sorted."""

    def solve(problem: Problem) -> Trace:
        values, swaps = list(problem), []
        while values != sorted(values):
            for i, j in pairs:
                if values[i] > values[j]:
                    values[i], values[j] = values[j], values[i]
                    swaps.append(TOKENS[i, j])
        return tuple(swaps)

    return solve


def selecting(positions: list[int]) -> Callable[[Problem], Trace]:
    """Swap into each position in turn the value that belongs there."""

    def solve(problem: Problem) -> Trace:
        values, swaps = list(problem), []
        for i in positions:
            j = values.index(sorted(problem)[i])
            if i != j:
                values[i], values[j] = values[j], values[i]
                swaps.append(TOKENS[min(i, j), max(i, j)])
        return tuple(swaps)

    return solve


def gapped(*gaps: int) -> list[tuple[int, int]]:
    return [(i, i + gap) for gap in gaps for i in range(SIZE - gap)]


def render(problem: Problem, trace: Trace) -> str:
    values, states = list(problem), [problem]
    for token in trace:
        i, j = PAIRS[token - 1]
        values[i], values[j] = values[j], values[i]
        states.append(tuple(values))
    return " → ".join("".join(map(str, state)) for state in states)


SORTING = Task(
    name="sort",
    strategies={
        "bubble": comparing(gapped(1)),
        "select_smallest": selecting([0, 1, 2, 3]),
        "insertion": comparing([(i - 1, i) for top in range(SIZE) for i in range(top, 0, -1)]),
        "select_largest": selecting([4, 3, 2, 1]),
        "bubble_from_right": comparing(gapped(1)[::-1]),
        "exchange": comparing(PAIRS),
        "comb": comparing(gapped(3, 2, 1, 1)),
        "odd_even": comparing([(1, 2), (3, 4), (0, 1), (2, 3)]),
    },
    candidates=lambda: permutations(range(1, 10), SIZE),
    prompt=lambda p: f"Sort {list(p)}",
    render=render,
    vocabulary=len(PAIRS) + 1,
    max_tokens=len(PAIRS) + 1,
)
