"""Grid worlds from text: `#` is a wall, `.` is floor and `S` is the start."""

from pathlib import Path
from textwrap import dedent

from latent_scout.errors import InvalidInput
from latent_scout.lab.pgpse.environments.table import Environment, tabulate

MOVES = [(0, -1), (1, 0), (0, 1), (-1, 0)]  # left, down, right, up
MAX_CELLS = 10_000
MAX_BYTES = 100_000
DEFAULT_HORIZON = 14

Cell = tuple[int, int]


def read_map(path: Path, slip: float) -> Environment:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise InvalidInput(f"is over {MAX_BYTES:,} bytes; use a smaller map", str(path))
    try:
        return grid_world(path.stem, data.decode("utf-8-sig"), DEFAULT_HORIZON, slip)
    except UnicodeDecodeError:
        raise InvalidInput("is not UTF-8 text; save it as UTF-8", str(path)) from None
    except InvalidInput as error:
        raise InvalidInput(error.message, str(path)) from None


def grid_world(name: str, text: str, horizon: int, slip: float) -> Environment:
    """A blocked move stays put. With chance `slip`, one of the other three moves happens."""
    cells = _parse(text)
    starts = [cell for cell, mark in cells.items() if mark == "S"]
    if len(starts) != 1:
        raise InvalidInput(f"has {len(starts)} starts; mark exactly one cell with S")
    chance = [1 - slip] + [slip / 3] * 3 if slip else [1.0]

    def move(cell: Cell, action: int) -> Cell:
        down, right = MOVES[action % len(MOVES)]
        ahead = (cell[0] + down, cell[1] + right)
        return cell if cells.get(ahead, "#") == "#" else ahead

    def outcomes(cell: Cell, action: int) -> list[Cell]:
        return [move(cell, action + turn) for turn in range(len(chance))]

    world = tabulate(name, horizon, starts, len(MOVES), chance, outcomes, lambda cell: cell)
    if world.size < 2:
        raise InvalidInput("has no floor next to S; put a . beside it")
    return world


def _parse(text: str) -> dict[Cell, str]:
    lines = dedent("\n".join(line.rstrip() for line in text.splitlines())).split("\n")
    drawn = [number for number, line in enumerate(lines) if line]
    if not drawn:
        raise InvalidInput("is empty; draw a map with # (wall), . (floor) and S (start)")
    top, width = drawn[0], len(lines[drawn[0]])
    cells = {}
    for row, line in enumerate(lines[top : drawn[-1] + 1]):
        where = f"line {top + row + 1}"
        for column, mark in enumerate(line):
            if mark not in "#.S":
                raise InvalidInput(f"{where} has {mark!r}; use # (wall), . (floor) and S (start)")
            cells[row, column] = mark
        if len(line) != width:
            raise InvalidInput(
                f"{where} has {len(line)} cells and line {top + 1} has {width}; "
                "make the map a rectangle, with no blank lines inside"
            )
    if len(cells) > MAX_CELLS:
        raise InvalidInput(f"has {len(cells):,} cells; the limit is {MAX_CELLS:,}")
    return cells
