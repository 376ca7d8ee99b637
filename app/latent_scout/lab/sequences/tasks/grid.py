"""Walk between two cells of a 9×9 grid. A trace is the moves, by compass direction."""

from collections.abc import Callable, Iterator
from itertools import product, zip_longest

from latent_scout.lab.sequences.tasks.base import Problem, Task, Trace

Move = tuple[int, int]
Moves = list[Move]

COMPASS = {
    (0, 1): "N",
    (1, 1): "NE",
    (1, 0): "E",
    (1, -1): "SE",
    (0, -1): "S",
    (-1, -1): "SW",
    (-1, 0): "W",
    (-1, 1): "NW",
}
MOVES = list(COMPASS)
NEAREST, FARTHEST = 2, 5  # cells from start to goal, along each axis


def walking(arrange: Callable[[Moves, Moves], Moves]) -> Callable[[Problem], Trace]:
    """A strategy is a way to arrange the horizontal and the vertical moves that are needed."""

    def solve(problem: Problem) -> Trace:
        dx, dy = problem[2] - problem[0], problem[3] - problem[1]
        horizontal = [(dx // abs(dx), 0)] * abs(dx)
        vertical = [(0, dy // abs(dy))] * abs(dy)
        return tuple(MOVES.index(move) + 1 for move in arrange(horizontal, vertical))

    return solve


def staircase(first: Moves, second: Moves) -> Moves:
    return [move for pair in zip_longest(first, second) for move in pair if move]


def dogleg(outer: Moves, inner: Moves) -> Moves:
    half = len(outer) // 2
    return outer[:half] + inner + outer[half:]


def diagonal(horizontal: Moves, vertical: Moves) -> Moves:
    return [(h[0], v[1]) for h, v in zip_longest(horizontal, vertical, fillvalue=(0, 0))]


def candidates() -> Iterator[Problem]:
    for x, y, goal_x, goal_y in product(range(1, 10), repeat=4):
        if all(NEAREST <= abs(offset) <= FARTHEST for offset in (goal_x - x, goal_y - y)):
            yield x, y, goal_x, goal_y


GRID = Task(
    name="grid",
    strategies={
        "horizontal_first": walking(lambda h, v: h + v),
        "vertical_first": walking(lambda h, v: v + h),
        "diagonal_first": walking(diagonal),
        "horizontal_staircase": walking(staircase),
        "vertical_staircase": walking(lambda h, v: staircase(v, h)),
        "diagonal_last": walking(lambda h, v: diagonal(h, v)[::-1]),
        "horizontal_dogleg": walking(dogleg),
        "vertical_dogleg": walking(lambda h, v: dogleg(v, h)),
    },
    candidates=candidates,
    prompt=lambda p: f"Walk from {p[:2]} to {p[2:]}",
    render=lambda _, trace: " ".join(COMPASS[MOVES[token - 1]] for token in trace),
    vocabulary=len(MOVES) + 1,
    max_tokens=2 * FARTHEST + 1,
)
