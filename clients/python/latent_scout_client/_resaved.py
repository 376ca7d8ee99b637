"""What table tools do to a cell that nobody edited."""

import ast
import json
import math
import re
from contextlib import suppress
from typing import Any

_READ_AS_MISSING = {
    "",
    "na",
    "n/a",
    "#na",
    "#n/a",
    "#n/a n/a",
    "<na>",
    "nan",
    "-nan",
    "none",
    "null",
}
_GUARD = re.compile(r"^'+|'+(?=[-=+@－＝＋＠])")  # what keeps a CSV's text from being a formula
_SPACE = re.compile(r"[ \t]*\r*\n|[\s\x00-\x1f]")  # any line end is one; indentation counts
_WHOLE = re.compile(r"[-+]?\d{1,15}")  # a spreadsheet keeps so many digits


def is_missing(cell: Any) -> bool:
    return cell is None or str(cell).strip().lower() in _READ_AS_MISSING


def literal(cell: Any) -> Any:
    """pandas writes the lists and objects of JSON Lines to CSV in Python's spelling."""
    if isinstance(cell, str):
        for parse in (json.loads, lambda text: json.loads(json.dumps(ast.literal_eval(text)))):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell.strip())
    return cell


def check_copy(cells: dict[str, Any], column: str, source: str, exact: Any) -> None:
    """An edit of a column that the import does not read must not be lost in silence."""
    if column in cells and cells[column] != exact and not _stands_for(cells[column], exact):
        raise ValueError(
            f"{column} differs from its exact copy in {source}, which is what is imported. "
            f"If you edited it, change {source} to match. If a spreadsheet did, as by making a "
            f"date of it, drop the column {column}"
        )


def _stands_for(cell: Any, exact: Any) -> bool:
    if isinstance(exact, list):
        return literal(cell) == exact if exact else is_missing(cell)
    shown, meant = _tidied(cell), _tidied(exact)
    if _WHOLE.fullmatch(shown) and _WHOLE.fullmatch(meant):
        return int(shown) == int(meant)
    with suppress(ValueError):
        if math.isclose(float(shown.replace(",", ".")), float(meant), rel_tol=1e-5, abs_tol=1e-9):
            return True
    if meant.lower() in ("true", "false"):
        return shown.lower() == meant.lower()
    return shown == meant or (is_missing(shown) and is_missing(meant))


def _tidied(value: Any) -> str:
    return _GUARD.sub("", _SPACE.sub(" ", _GUARD.sub("", str(value))).strip())
