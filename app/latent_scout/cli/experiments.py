"""What `evaluate` and `demo` share: a temporary server, a progress bar and the tables."""

import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from urllib.request import getproxies

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from latent_scout.lab.evaluation.arms import Arm
from latent_scout.lab.evaluation.experiment import count_decodes, evaluate
from latent_scout.lab.evaluation.subject import Subject
from latent_scout.lab.evaluation.tables import LEGEND, Result, report
from latent_scout.lab.evaluation.trial import Plan
from latent_scout.lab.local_server import LocalServer
from latent_scout_client import Study

_TABLE_WIDTH = 100  # where no terminal sets one


def unwind_on_signals() -> None:
    """Being told to end runs the same clean-up as Ctrl-C."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, lambda number, frame: sys.exit(128 + number))


@contextmanager
def temporary_server(**settings: int) -> Iterator[LocalServer]:
    # No proxy can reach it.
    os.environ["no_proxy"] = ",".join(filter(None, [getproxies().get("no"), "127.0.0.1"]))
    with ExitStack() as stack:
        # Pushed before it starts, so that a signal during the start leaves nothing behind.
        yield stack.push(LocalServer(**settings)).start()


def compare_and_print(
    study: Study, subjects: Sequence[Subject], arms: Sequence[Arm], plan: Plan
) -> list[Result]:
    console = Console(width=None if sys.stdout.isatty() else _TABLE_WIDTH, highlight=False)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    results: list[Result] = []
    total = sum(count_decodes(subject, arms, plan) for subject in subjects)
    progress = Progress(*columns, console=Console(stderr=True), transient=True)
    task = progress.add_task("Decodes", total=total)
    for subject in subjects:
        with progress:
            results.append(evaluate(study, subject, arms, plan, partial(progress.advance, task)))
        console.print(report(results[-1]))
    console.print(LEGEND, style="dim")
    return results
