"""Check one row of an export, and take from it what an import needs."""

from contextlib import suppress
from typing import Any

import numpy as np

from latent_scout_client._export_cells import Row
from latent_scout_client._resaved import check_copy, is_missing, literal

_INTEGERS = ("row", "round", "id")
_NEEDED = (*_INTEGERS, "session", "status", "labels", "method", "u", "draw")
_NESTED = dict.fromkeys(("labels", "original_labels", "u"), list) | dict.fromkeys(
    ("draw", "result", "settings", "router", "next_router", "renames"), dict
)
_KNOWN = {*_NEEDED, *_NESTED, "study", "prompt", "label", "worker", "z", "total_rows", ""}


def parse_row(cells: Row) -> Row:
    """A ValueError says what is wrong with it."""
    if "latent_scout_backup" in cells:
        raise ValueError(
            "this is a backup of a whole store. Restore it with import --store, and no --study"
        )
    if missing := [name for name in _NEEDED if name not in cells]:
        raise ValueError(f"it lacks the columns {', '.join(missing)}. Keep an export's columns")
    if type(cells["row"]) in (dict, list):
        raise ValueError('it holds whole columns. Save it from pandas with orient="records"')
    row: Row = {name: _integer(name, cells[name]) for name in _INTEGERS}
    row |= {name: _nested(name, cells.get(name), kind) for name, kind in _NESTED.items()}
    row |= {name: str(cells[name]).strip().lower() for name in ("session", "status", "method")}
    if "total_rows" in cells:
        row["total_rows"] = _integer("total_rows", cells["total_rows"])
    row["u"], row["draw"], row["result"] = _vector(row["u"]), row["draw"] or {}, row["result"] or {}
    _restore_integers(row)
    labels = row["labels"]
    statuses = ["pending", "failed"] if labels is None else ["labelled" if labels else "invalid"]
    if row["status"] not in statuses:
        due, got = " or ".join(statuses), row["status"]
        raise ValueError(f"status must be {due}, to agree with labels; got {got!r:.40}")
    if unknown := row["result"].keys() - {"output", "score"}:
        raise ValueError(f"result takes output and score, and has {min(unknown)}")
    check_copy(cells, "label", "labels", labels[0] if len(labels or ()) == 1 else labels)
    check_copy(cells, "worker", "draw", row["draw"].get("worker"))
    if "result" in cells:
        check_copy(cells, "output", "result", row["result"].get("output"))
        check_copy(cells, "score", "result", row["result"].get("score"))
    if row["settings"]:
        check_copy(cells, "prompt", "settings", row["settings"].get("prompt"))
    return row


def unread_columns(cells: Row) -> set[str]:
    """Those that hold something in this row, and that an import has no place for."""
    extra = cells.keys() - _KNOWN - ({"output", "score"} if "result" in cells else set())
    return {name for name in extra if cells[name] not in (None, "")}


def _integer(name: str, cell: Any) -> int:
    with suppress(TypeError, ValueError, OverflowError):
        if (number := float(cell)).is_integer() and 0 <= number <= 2**53:
            return int(number)
    raise ValueError(f"{name} must be a whole number with no separators; got {cell!r:.40}")


def _restore_integers(row: Row) -> None:
    """Some tools write every number as a float."""
    for name in ("labels", "original_labels"):
        row[name] = _whole(name, row[name])
    for column, names in [
        ("settings", ("prompt", "seed", "strategies", "params")),
        ("draw", ("worker", "attempts", "model_version")),
        ("next_router", ("round",)),
    ]:
        for name in (row[column] or {}).keys() & names:
            row[column][name] = _whole(name, row[column][name])


def _whole(name: str, value: Any) -> Any:
    if type(value) is list:
        return [_whole(name, item) for item in value]
    if type(value) is dict and name == "params":
        return {key: _whole(name, item) for key, item in value.items()}
    if type(value) is not float or not value.is_integer():
        return value
    if abs(value) > 2**53 and name != "params":
        raise ValueError(f"{name} was saved as {value}, and lost digits. Import the original file")
    return int(value) if abs(value) <= 2**53 else value


def _nested(name: str, cell: Any, kind: type) -> Any:
    if type(cell) is not kind and is_missing(cell):
        return None
    if type(value := literal(cell)) is kind:
        return value
    raise ValueError(
        f"{name} must be a JSON {'list' if kind is list else 'object'}. "
        "Check it for edits, or for a spreadsheet's cut at 32,767 characters"
    )


def _vector(cell: list[Any] | None) -> np.ndarray:
    with suppress(TypeError, ValueError, OverflowError):
        if (u := np.array(cell, "<f8")).ndim == 1 and u.size and np.isfinite(u).all():
            return u
    raise ValueError("u must be a list of finite numbers")
