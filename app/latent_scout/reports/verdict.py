"""A comparison in plain words."""

import math
from typing import Any

from latent_scout.coverage.comparison import SIDES

REPEAT_IT = (
    "For an interval, repeat it in new studies with other seeds, and compare them together: "
    "five runs are usually enough."
)
WHY_LINKED = "its prompts share their luck, as they do when a method learns"


def summary(comparison: dict[str, Any]) -> str:
    study, baseline = (_name(comparison, side) for side in SIDES)
    if comparison["test"] is None:
        return f"{study} and {baseline} do not have enough labels to compare."
    opening = "A loss: " if comparison["verdict"] == "loss" else ""
    if (saving := comparison["saving"]) is None:
        return f"{opening}{study} has found no valid label."
    decodes = "decode" if saving["k"] == 1 else "decodes"
    said = [
        f"{opening}{study} finds {saving['coverage']:.2f} labels a prompt in {saving['k']} "
        f"{decodes}.",
        f"{baseline} {_needs(saving)}.",
    ]
    if equal := comparison["equal_total"]:
        found = equal["coverage"]
        said.append(
            f"Budgets were unequal: at the same total, {equal['decodes']:.1f} decodes a prompt, "
            f"they find {found['study']:.2f} and {found['baseline']:.2f}."
        )
    return " ".join(said)


def no_interval(comparison: dict[str, Any], linked: dict[str, bool]) -> str | None:
    """Why the test has no p-value, and how to get one."""
    if comparison["test"] is None or comparison["test"]["p_value"] is not None:
        return None
    opening = "There is no interval or p-value"
    alone = [_name(comparison, s) for s in SIDES if linked[s] and comparison["runs"][s] < 2]
    if alone:
        names = " and ".join(alone) + (" is" if len(alone) == 1 else " are each")
        return f"{opening}: {names} one run, and {WHY_LINKED}. {REPEAT_IT}"
    if comparison["stopped_early"]:
        return (
            f"{opening} at this budget: too many prompts stopped before it, and they may be the "
            "lucky ones. The comparison at the same total of decodes keeps every prompt."
        )
    return f"{opening}: that takes at least two prompts a side."


def notes(comparison: dict[str, Any]) -> list[str]:
    said = []
    study, baseline = (_name(comparison, side) for side in SIDES)
    if comparison["test"] and not comparison["paired"]:
        said.append(
            "The studies share few prompts or none, so the comparison is unpaired: "
            "a difference may come from the prompts themselves."
        )
    if any((left_out := comparison["left_out"]).values()):
        said.append(
            f"Sessions left out: {left_out['study']:,} of {study} and {left_out['baseline']:,} of "
            f"{baseline}. They have too few labels"
            + (", or a prompt that the other side lacks." if comparison["paired"] else ".")
        )
    saving = comparison["saving"]
    if saving and (saving["lower_bound"] or (saving["low"] and not saving["high"])):
        what = "The saving is a lower bound" if saving["lower_bound"] else "The interval is open"
        said.append(
            f"{what}, since nothing is extrapolated past the baseline's last decode. "
            f"Give {baseline} more decodes a prompt to measure it."
        )
    return said


def _name(comparison: dict[str, Any], side: str) -> str:
    first, *others = comparison["studies"][side]
    return f"{first} (with {len(others)} more)" if others else first


def _needs(saving: dict[str, Any]) -> str:
    needed, value = saving["baseline_decodes"], saving["value"]
    if saving["lower_bound"]:
        least = math.floor(10 * value) / 10
        return f"has not found as many after {needed:.0f}, so the saving is at least {least}×"
    return f"needs {needed:.1f} for as many: {value:.{1 if value >= 1 else 2}f}× the decodes"
