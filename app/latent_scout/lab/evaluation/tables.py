"""Results as text."""

import math
from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Group
from rich.table import Table
from rich.text import Text

Result = Mapping[str, Any]  # one generator's, from `evaluate`

LEGEND = (
    "Found: distinct valid labels a prompt. Saving: the iid decodes that find as many, "
    "divided by the decodes used. All found: the share of prompts with every strategy. "
    "Solved: the share with any valid label. Radius: the mean |u|. "
    "Invalid decodes are paid for; intervals are 95%, across whole runs."
)


def saving_text(saving: Mapping[str, Any] | None) -> str:
    if saving is None:
        return "none found"
    if saving["lower_bound"]:
        return f"> {math.floor(10 * saving['value']) / 10:g}×"
    places = 2 if saving["value"] < 2 else 1
    if saving["low"] is None:  # a single prompt
        return f"{saving['value']:.{places}f}×"
    high = "?" if saving["high"] is None else f"{saving['high']:.{places}f}"
    return f"{saving['value']:.{places}f}× ({saving['low']:.{places}f}–{high})"


def rows_of(result: Result) -> list[dict[str, str]]:
    """One row a method, at the full budget."""
    rows = []
    for name, method in result["methods"].items():
        last = method["by_k"][-1]
        row = {"Method": name, "Found": _estimate(last["coverage"], ".2f")}
        row["Saving"] = saving_text(last["saving"])
        if last["fully_covered"]:
            row["All found"] = _estimate(last["fully_covered"], ".0f", 100, "%")
        row["Solved"] = _estimate(last["solved"], ".0f", 100, "%")
        row["Invalid"] = _estimate(method["invalid"], ".0f", 100, "%")
        rows.append(row | {"Radius": _estimate(method["radius"], ".2f")})
    return rows


def verdicts(result: Result) -> dict[str, list[str]]:
    """The methods by whether their saving's interval is above 1, below it, or neither."""
    groups: dict[str, list[str]] = {"Better": [], "No clear difference": [], "Worse": []}
    for name, method in list(result["methods"].items())[1:]:
        saving, gain = (method["by_k"][-1][part] for part in ("saving", "gain_over_iid"))
        if saving and saving["low"]:
            is_better, is_worse = saving["low"] > 1, (saving["high"] or 1) < 1
        else:  # it found nothing, or there is one prompt
            is_better, is_worse = gain["low"] > 0, gain["high"] < 0
        groups["Better" if is_better else "Worse" if is_worse else "No clear difference"] += [name]
    return groups


def report(result: Result) -> Group:
    rows = rows_of(result)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1))
    for column in rows[0]:
        table.add_column(column, justify="left" if column == "Method" else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row.values()))
    budget = result["methods"]["iid"]["by_k"][-1]["k"]
    strategies = f", {len(result['strategies'])} strategies" if result["strategies"] else ""
    title = f"{result['name']}: d={result['dim']}{strategies}, {budget} decodes a prompt"
    sides = [f"{side}: {', '.join(names)}." for side, names in verdicts(result).items() if names]
    lines = [" ".join(["Against iid.", *sides])] if sides else []
    return Group(Text(title, "bold"), table, *map(Text, [*lines, *_notes(result), ""]))


def _notes(result: Result) -> list[str]:
    """A note that several methods share is given once."""
    owners: dict[str, list[str]] = {}
    for name, method in result["methods"].items():
        for note in method["notes"]:
            owners.setdefault(note, []).append(name)
    notes = [f"{', '.join(names)}: {note}" for note, names in owners.items()]
    savings = [method["by_k"][-1]["saving"] for method in result["methods"].values()]
    if any(saving and saving["low"] and not saving["high"] for saving in savings):
        notes.append("> and ?: iid had not clearly caught up where its curve ends or levels off.")
    return notes


def _estimate(value: Mapping[str, float], form: str, scale: float = 1, unit: str = "") -> str:
    margin = max(value["high"] - value["mean"], value["mean"] - value["low"])
    return f"{scale * value['mean']:{form}}±{scale * margin:{form}}{unit}"
