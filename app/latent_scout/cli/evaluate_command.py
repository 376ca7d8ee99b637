"""`latent-scout evaluate`."""

import argparse
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

from latent_scout.cli.experiments import (
    PLAN_OPTIONS,
    add_plan_option,
    arms_of,
    checked_plan,
    compare_and_print,
)
from latent_scout.cli.remote import connect
from latent_scout.cli.signals import unwind_on_signals
from latent_scout.errors import InvalidInput
from latent_scout.lab.evaluation.arms import DEFAULT_ARMS, EXTRA_ARMS
from latent_scout.lab.evaluation.subject import Subject, import_subject
from latent_scout.lab.sequences import DIMS, TASKS, load
from latent_scout_client import Client, NotFoundError, Study


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--methods",
        nargs="+",
        default=DEFAULT_ARMS,
        metavar="NAME",
        help="all, or any installed methods, with parameters as in kernel_reweighted:sigma=auto, "
        f"or {', '.join(arm.name for arm in EXTRA_ARMS)} (kernel_reweighted); iid always runs",
    )
    parser.add_argument("--task", nargs="+", choices=TASKS, help="shipped generators' tasks (all)")
    parser.add_argument("--dim", nargs="+", type=int, choices=DIMS, help="their latent sizes (all)")
    parser.add_argument("--generator", metavar="MODULE:OBJECT", help="your own generator instead")
    parser.add_argument(
        "--url",
        help="a running server, with its key in LATENT_SCOUT_API_KEY (none: it runs here)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("evaluation-results"),
        help="the folder for results.json, the figures and their numbers (%(default)s)",
    )
    for name in PLAN_OPTIONS:
        add_plan_option(parser, name)


def run(args: argparse.Namespace) -> None:
    plan = checked_plan(**{name: getattr(args, name) for name in PLAN_OPTIONS})
    _check_writable(args.out)
    subjects = _subjects(args)
    unwind_on_signals()
    with connect(args.url) as scout, _scratch_study(scout) as study:
        results = compare_and_print(study, subjects, arms_of(scout, args.methods), plan)
    from latent_scout.lab.evaluation.output import write_results  # Altair is slow to import

    args.out.mkdir(parents=True, exist_ok=True)
    write_results(args.out, plan, results)
    print(f"results.json, the figures (PNG, SVG, PDF) and their numbers (CSV) are in {args.out}")


@contextmanager
def _scratch_study(scout: Client) -> Iterator[Study]:
    """A study with a name that no other has, which is gone afterwards however the run ends."""
    scout.methods()  # a wrong address or key shows here, and not again in the clean-up
    study = scout.study(f"evaluate-{secrets.token_hex(8)}")
    try:
        yield study
    finally:
        with suppress(NotFoundError):
            study.delete()


def _subjects(args: argparse.Namespace) -> list[Subject]:
    if args.generator is not None:
        if args.task or args.dim:
            raise InvalidInput("replaces --task and --dim. Leave them out", "--generator")
        return [import_subject(args.generator)]
    threadpool_limits(1)  # the shipped networks are too small to gain from threads
    return [
        Subject(f"{task}_d{dim}", load(task, dim))
        for task in dict.fromkeys(args.task or TASKS)
        for dim in dict.fromkeys(args.dim or DIMS)
    ]


def _check_writable(folder: Path) -> None:
    """Before the decodes are spent, and without leaving an empty folder if the run fails."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InvalidInput(f"cannot write in {nearest}: {error.strerror}", "--out") from None
