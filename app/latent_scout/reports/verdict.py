"""A comparison in plain words."""

import math
from typing import Any


def summary(comparison: dict[str, Any]) -> str:
    study, baseline, saving = (comparison[name] for name in ("study", "baseline", "saving"))
    if comparison["test"] is None:
        return f"{study} and {baseline} do not have enough labels to compare."
    if saving is None:
        return f"{study} has found no valid label."
    decodes = "decode" if saving["k"] == 1 else "decodes"
    found = f"{study} finds {saving['coverage']:.2f} labels a prompt in {saving['k']} {decodes}."
    needed, value = saving["baseline_decodes"], saving["value"]
    if saving["lower_bound"]:
        return (
            f"{found} {baseline} has not found as many after {needed:.0f}, "
            f"so the saving is at least {math.floor(10 * value) / 10}×."
        )
    return f"{found} {baseline} needs {needed:.1f} for as many: {value:.1f}× the decodes."


def notes(comparison: dict[str, Any]) -> list[str]:
    said = []
    study, baseline, saving = (comparison[name] for name in ("study", "baseline", "saving"))
    if comparison["test"] and not comparison["paired"]:
        said.append(
            "The studies share few prompts or none, so the comparison is unpaired: "
            "a difference may come from the prompts themselves."
        )
    if any((left_out := comparison["left_out"]).values()):
        said.append(
            f"Sessions left out: {left_out['study']:,} of {study} and {left_out['baseline']:,} of "
            f"{baseline}. They have too few labels"
            + (", or a prompt that the other study lacks." if comparison["paired"] else ".")
        )
    if saving and (saving["lower_bound"] or (saving["low"] and not saving["high"])):
        what = "The saving is a lower bound" if saving["lower_bound"] else "The interval is open"
        said.append(
            f"{what}, since nothing is extrapolated past the baseline's last decode. "
            f"Give {baseline} more decodes a prompt to measure it."
        )
    return said
