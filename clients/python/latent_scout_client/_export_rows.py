"""Read the rows of an export, also after pandas or a spreadsheet has saved it again."""

import ast
import csv
import json
import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any, TextIO

import numpy as np

Row = dict[str, Any]
_INTEGERS = ("row", "round", "id")
_NEEDED = (*_INTEGERS, "session", "status", "labels", "method", "u", "draw")
_NESTED = {"labels": list, "u": list} | dict.fromkeys(
    ("draw", "settings", "router", "next_router"), dict
)
_READ_AS_MISSING = {"na", "n/a", "#na", "#n/a", "#n/an/a", "<na>", "nan", "-nan", "none", "null"}


def cells_of(file: TextIO) -> Iterator[tuple[int, Row]]:
    """Each row that is not blank, with the line on which it ends."""
    lines = enumerate(file, 1)
    number, first = next(((number, line) for number, line in lines if line.strip()), (0, ""))
    if first.lstrip().startswith("{"):
        for number, line in chain([(1, first)], lines):
            if line.strip():
                yield number, _json_row(number, line)
    elif first:
        yield from _csv_rows(file, first, number)


def parse_row(cells: Row) -> Row:
    """What an import needs of a row, checked. A ValueError says what is wrong with it."""
    if "latent_scout_backup" in cells:
        raise ValueError("this is a backup of a whole store. Restore it with import --store")
    if missing := [name for name in _NEEDED if name not in cells]:
        raise ValueError(f"it lacks the columns {', '.join(missing)}. Keep an export's columns")
    row: Row = {name: _integer(name, cells[name]) for name in _INTEGERS}
    row |= {name: _nested(name, cells.get(name), kind) for name, kind in _NESTED.items()}
    row |= {name: str(cells[name]).strip().lower() for name in ("session", "status", "method")}
    if "total_rows" in cells:
        row["total_rows"] = _integer("total_rows", cells["total_rows"])
    row["u"], row["draw"] = _vector(row["u"]), row["draw"] or {}
    labels = row["labels"]
    statuses = ["pending", "failed"] if labels is None else ["labelled" if labels else "invalid"]
    if row["status"] not in statuses:
        raise ValueError(f"status must be {' or '.join(statuses)}, to agree with labels")
    _check_copy(cells, "label", "labels", labels[0] if len(labels or ()) == 1 else labels)
    _check_copy(cells, "worker", "draw", row["draw"].get("worker"))
    if row["settings"]:
        _check_copy(cells, "prompt", "settings", row["settings"].get("prompt"))
    return row


def _json_row(number: int, line: str) -> Row:
    with suppress(ValueError, RecursionError):
        if type(row := json.loads(line)) is dict:
            return row
    raise ValueError(
        f"line {number} is not one whole JSON object. If it was cut short, export again"
    )


def _csv_rows(file: TextIO, header: str, header_line: int) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(2**31 - 1)  # a dense router is one cell
    delimiter = max(",;\t", key=header.count)
    reader = csv.reader(chain([header], file), delimiter=delimiter, skipinitialspace=True)
    names = ["_".join(name.lower().split()) for name in next(reader)]
    if "session" not in names:
        raise ValueError(
            f"line {header_line} is neither a JSON object nor the header of an export. "
            "Save it as JSON Lines, or as CSV with the column names on the first line"
        )
    for cells in reader:
        number = header_line + reader.line_num - 1
        if not any(cells):
            continue
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise ValueError(
                f"line {number} has {len(cells)} cells for {len(names)} columns. "
                "If it was cut short, export again"
            )
        yield number, dict(zip(names, cells, strict=False))


def _integer(name: str, cell: Any) -> int:
    with suppress(TypeError, ValueError):
        if (number := float(cell)).is_integer() and 0 <= number <= 2**53:
            return int(number)
    raise ValueError(f"{name} must be a whole number")


def _nested(name: str, cell: Any, kind: type) -> Any:
    if isinstance(cell, str):
        cell = _literal(cell.strip()) if cell.strip() else None
    if cell is None or type(cell) is kind:
        return cell
    raise ValueError(
        f"{name} must be a JSON {'list' if kind is list else 'object'}. "
        "Check it for edits, or for a spreadsheet's cut at 32,767 characters"
    )


def _literal(text: str) -> Any:
    """pandas writes the lists and objects of JSON Lines to CSV in Python's spelling."""
    for parse in (json.loads, lambda text: json.loads(json.dumps(ast.literal_eval(text)))):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return parse(text)
    return text


def _vector(cell: list[Any] | None) -> np.ndarray:
    with suppress(TypeError, ValueError, OverflowError):
        if (u := np.array(cell, "<f8")).ndim == 1 and u.size and np.isfinite(u).all():
            return u
    raise ValueError("u must be a list of finite numbers")


def _check_copy(cells: Row, column: str, source: str, exact: Any) -> None:
    """An edit of a column that the import does not read must not be lost in silence."""
    if column in cells and cells[column] != exact and not _stands_for(cells[column], exact):
        raise ValueError(
            f"{column} differs from its exact copy in {source}, which is what is imported. "
            f"Change {source} to match, or drop the column {column}"
        )


def _stands_for(cell: Any, exact: Any) -> bool:
    """Whether a table tool could have made this cell of that value."""
    if isinstance(exact, list) and exact:
        return (_literal(cell) if isinstance(cell, str) else cell) == exact
    shown, meant = ("" if v in (None, []) else _folded(str(v)) for v in (cell, exact))
    with suppress(ValueError):
        if math.isclose(float(shown.replace(",", ".")), float(meant), rel_tol=1e-5):
            return True
    return shown == meant or {shown, meant} <= {"", *_READ_AS_MISSING}


def _folded(text: str) -> str:
    return "".join(text.split()).lstrip("'").casefold()
