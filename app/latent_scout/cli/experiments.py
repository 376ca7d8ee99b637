"""What `evaluate` and `demo` share: options, a progress bar and the tables."""

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from latent_scout.errors import InvalidInput
from latent_scout.lab.evaluation.arms import Arm, chosen_arms
from latent_scout.lab.evaluation.experiment import check_arms, count_decodes, evaluate
from latent_scout.lab.evaluation.subject import Subject
from latent_scout.lab.evaluation.tables import LEGEND, Result, report
from latent_scout.lab.evaluation.trial import Plan
from latent_scout_client import Client, Study

_TABLE_WIDTH = 100  # where no terminal sets one
# The fields of a Plan: their least and greatest values, and their meaning.
PLAN_OPTIONS = {
    "prompts": (1, 100_000, "prompts in each repeat, picked at random"),
    "budget": (1, 50_000, "decodes a prompt"),
    "batch": (1, 100_000, "latents a prompt between two reports of labels"),
    "together": (1, 32_768, "prompts in one call"),
    "repeats": (2, 1_000, "cold starts of each method; intervals are over these"),
    "reference": (1, 100_000, "iid decodes a prompt that savings are measured against"),
    "seed": (0, 2**63, "decides the prompts, the latents and the decoder's noise"),
}


def add_plan_option(parser: argparse.ArgumentParser, name: str) -> None:
    meaning = f"{PLAN_OPTIONS[name][-1]} (%(default)s)"
    parser.add_argument(
        f"--{name}", type=int, default=getattr(Plan, name), metavar="N", help=meaning
    )


def checked_plan(**options: int) -> Plan:
    for name, value in options.items():
        least, most, _ = PLAN_OPTIONS[name]
        if not least <= value <= most:
            raise InvalidInput(f"must be from {least} to {most:,}", f"--{name}")
    plan = Plan(**options)
    if plan.reference < 2 * plan.budget:
        raise InvalidInput(
            f"must be at least twice --budget, {2 * plan.budget}, to show a saving", "--reference"
        )
    return plan


def arms_of(scout: Client, wanted: Sequence[str]) -> list[Arm]:
    """The service knows which methods are installed."""
    return chosen_arms(wanted, [method["name"] for method in scout.methods()])


def compare_and_print(
    study: Study, subjects: Sequence[Subject], arms: Sequence[Arm], plan: Plan
) -> list[Result]:
    console = Console(width=None if sys.stdout.isatty() else _TABLE_WIDTH, highlight=False)
    check_arms(study, subjects[0], arms)
    results: list[Result] = []
    for number, subject in enumerate(subjects, start=1):
        title = f"{subject.name} ({number} of {len(subjects)})"
        with _progress(title, count_decodes(subject, arms, plan)) as advance:
            results.append(evaluate(study, subject, arms, plan, advance))
        console.print(report(results[-1]))
    console.print(LEGEND, style="dim")
    return results


@contextmanager
def _progress(title: str, totals: dict[str, int]) -> Iterator[Callable[[str, int], None]]:
    """A bar of decodes for each stage. A log keeps the finished bars; a terminal drops them."""
    console = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, transient=console.is_terminal) as bars:
        tasks = {stage: bars.add_task(f"{title}: {stage}", total=n) for stage, n in totals.items()}
        yield lambda stage, decodes: bars.advance(tasks[stage], decodes)
