"""Studies as the runs of two sides of a comparison."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any

import numpy as np

from latent_scout.coverage.comparison import SIDES, both, compare
from latent_scout.coverage.curves import Curves
from latent_scout.reports import verdict
from latent_scout.reports.survey import Survey

Runs = Mapping[str, Survey]  # by the study's name


def comparison(study: Runs, baseline: Runs, k: int | None) -> dict[str, Any]:
    sides = study, baseline
    numbers = [_run_numbers(side) for side in sides]
    own, other = (
        Curves.pooled([run.curves for run in side.values()], own_numbers)
        for side, own_numbers in zip(sides, numbers, strict=True)
    )
    result = {
        **both(", ".join(side) for side in sides),
        "studies": both(list(side) for side in sides),
        "invalid_rate": both(map(_invalid_rate, sides)),
        **compare(own, other, k),
    }
    no_interval = verdict.no_interval(result, both([own.linked, other.linked]))
    notes = [no_interval] if no_interval else []
    for name, side, own_numbers in zip(SIDES, sides, numbers, strict=True):
        notes += _notes_on_runs(name, side, own_numbers)
    first, *rest = (run.renames for side in sides for run in side.values())
    if any(renames != first for renames in rest):
        notes.append(
            "These studies have not merged the same labels, which alone can make one seem to find "
            "more. Give each the same relabel."
        )
    notes += verdict.notes(result)
    return result | {"summary": verdict.summary(result), "no_interval": no_interval, "notes": notes}


def _run_numbers(side: Runs) -> list[int]:
    """Studies that share their luck get the same number."""
    names, numbers = list(side), list(range(len(side)))
    for (i, first), (j, second) in combinations(enumerate(side.values()), 2):
        if numbers[i] != numbers[j] and (
            names[i] == second.warm_from
            or names[j] == first.warm_from
            or np.isin(first.streams, second.streams).any()
        ):
            numbers = [numbers[i] if number == numbers[j] else number for number in numbers]
    return numbers


def _invalid_rate(side: Runs) -> float | None:
    labelled = sum(run.figures["labelled"] for run in side.values())
    return sum(run.figures["invalid"] for run in side.values()) / labelled if labelled else None


def _notes_on_runs(name: str, side: Runs, numbers: list[int]) -> list[str]:
    notes = []
    for number in dict.fromkeys(numbers):
        names = [study for study, own in zip(side, numbers, strict=True) if own == number]
        if len(names) > 1:
            notes.append(
                f"{', '.join(names)} count as one run: they share a seed, or one was warmed "
                "from another."
            )
    methods = [set(run.figures["methods"]) for run in side.values() if run.figures["methods"]]
    if any(own != methods[0] for own in methods):
        every = ", ".join(sorted(set.union(*methods)))
        notes.append(f"The {name}'s runs are not all of one method: they mix {every}.")
    notes += [f"{study} has no labels." for study, run in side.items() if not run.curves]
    return notes
