"""Find the rows in an export's file, also after pandas, a spreadsheet or an editor has saved it."""

import csv
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TextIO

Row = dict[str, Any]
Placed = tuple[str, Row]  # such as ("line 7", cells)
_LINES_ABOVE_HEADER = 50
_starts_object = re.compile(r'\s*\{\s*("|$)').match
_starts_array = re.compile(r"\s*\[\s*(\{|\]|$)").match


def cells_of(file: TextIO) -> Iterator[Placed]:
    """Each row that is not blank. A title, or Excel's `sep=;`, may stand above the first."""
    is_blank = True
    for number, line in enumerate(islice(file, _LINES_ABOVE_HEADER), 1):
        if _starts_object(line):
            return _json_lines(enumerate(chain([line], file), number))
        if _starts_array(line):
            return _json_array(line + file.read())
        delimiter = max(",;\t|", key=line.count)
        if len({"session", "round", "id", "status"} & {*map(_name, line.split(delimiter))}) > 1:
            return _csv_rows(chain([line], file), delimiter, number)
        is_blank = is_blank and not line.strip()
    if is_blank:
        return iter(())
    raise ValueError(
        "it has neither JSON objects nor a line with an export's column names. "
        "Save it as JSON Lines, or as CSV with the column names above the rows"
    )


def _json_lines(lines: Iterator[tuple[int, str]]) -> Iterator[Placed]:
    for number, line in lines:
        if line.strip():
            yield f"line {number}", _json_row(number, line)


def _json_row(number: int, line: str) -> Row:
    with suppress(ValueError, RecursionError):
        if type(row := json.loads(line)) is dict:
            return row
    raise ValueError(
        f"line {number} is not one whole JSON object. "
        "Check it for edits, and keep each row on one line. If it was cut short, export again"
    )


def _json_array(text: str) -> Iterator[Placed]:
    try:
        rows = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"it is not one whole JSON array ({error}). If it was cut short, export again"
        ) from None
    for number, row in enumerate(rows, 1):
        if type(row) is not dict:
            raise ValueError(f"item {number} is not a JSON object")
        yield f"item {number}", row


def _csv_rows(lines: Iterator[str], delimiter: str, header_line: int) -> Iterator[Placed]:
    csv.field_size_limit(2**31 - 1)  # a dense router is one cell
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    names = list(map(_name, next(reader)))
    while len(names) > 1 and not names[-1]:
        names.pop()
    if len(names) == 1:
        raise ValueError(
            f"line {header_line} has all the column names in one cell: a spreadsheet opened the "
            "file with another separator. Open the original, and choose the comma"
        )
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise ValueError(f"line {header_line} has the column {twice[0]} twice. Drop one")
    for cells in reader:
        place = f"line {header_line + reader.line_num - 1}"
        if not any(map(str.strip, cells)):
            continue
        if len(cells) < len(names) or any(cells[len(names) :]):
            raise ValueError(
                f"{place} has {len(cells)} cells for {len(names)} columns. "
                "If it is no sample, delete it. If the file was cut short, export again"
            )
        yield place, dict(zip(names, cells, strict=False))


def _name(cell: str) -> str:
    return "_".join(cell.strip().strip('"').lower().split())
