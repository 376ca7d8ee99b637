"""`latent-scout evaluate`."""

import argparse
import secrets
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from threadpoolctl import threadpool_limits

from latent_scout.cli.experiments import compare_and_print, temporary_server, unwind_on_signals
from latent_scout.cli.remote import connect
from latent_scout.errors import InvalidInput
from latent_scout.lab.evaluation.arms import ARMS, DEFAULT_ARMS, chosen_arms
from latent_scout.lab.evaluation.subject import Subject, import_subject
from latent_scout.lab.evaluation.trial import Plan
from latent_scout.lab.sequences import DIMS, TASKS, load
from latent_scout_client import NotFoundError, Study

# The fields of a Plan: their least and greatest values, and their meaning.
_SIZES = {
    "prompts": (1, 100_000, "prompts in each repeat, picked at random"),
    "budget": (1, 100_000, "decodes a prompt"),
    "batch": (1, 100_000, "latents a prompt between two reports of labels"),
    "together": (1, 32_768, "prompts in one call"),
    "repeats": (2, 1_000, "cold starts of each method; intervals are over these"),
    "reference": (1, 100_000, "iid decodes a prompt that savings are measured against"),
    "seed": (0, 2**63, "decides the prompts, the latents and the decoder's noise"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--methods",
        nargs="+",
        choices=["all", *ARMS],
        default=DEFAULT_ARMS,
        metavar="NAME",
        help=f"all, or some of {', '.join(ARMS)} (kernel_reweighted); iid always runs",
    )
    parser.add_argument("--task", nargs="+", choices=TASKS, help="shipped generators' tasks (all)")
    parser.add_argument("--dim", nargs="+", type=int, choices=DIMS, help="their latent sizes (all)")
    parser.add_argument("--generator", metavar="MODULE:OBJECT", help="your own generator instead")
    parser.add_argument(
        "--url",
        help="a running server, with its key in LATENT_SCOUT_API_KEY (a temporary one is started)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("evaluation-results"),
        help="the folder for results.json and the figures (%(default)s)",
    )
    for name, (_, _, meaning) in _SIZES.items():
        default = getattr(Plan, name)
        parser.add_argument(
            f"--{name}", type=int, default=default, metavar="N", help=f"{meaning} ({default})"
        )


def run(args: argparse.Namespace) -> None:
    plan, subjects = _plan(args), _subjects(args)
    _check_writable(args.out)
    unwind_on_signals()
    with _on_temporary_server() if args.url is None else _on_running_server(args.url) as study:
        results = compare_and_print(study, subjects, chosen_arms(args.methods), plan)
    from latent_scout.lab.evaluation.output import write_results  # Altair is slow to import

    args.out.mkdir(parents=True, exist_ok=True)
    write_results(args.out, plan, results)
    print(f"results.json and the figures are in {args.out}")


@contextmanager
def _on_temporary_server() -> Iterator[Study]:
    with temporary_server() as server, connect(server.url) as scout:
        yield scout.study("evaluate")


@contextmanager
def _on_running_server(url: str) -> Iterator[Study]:
    """A study with a name that no other has, which is gone afterwards however the run ends."""
    with connect(url) as scout:
        scout.methods()  # a wrong address or key shows before any decode
        study = scout.study(f"evaluate-{secrets.token_hex(8)}")
        try:
            yield study
        finally:
            with suppress(NotFoundError):
                study.delete()


def _plan(args: argparse.Namespace) -> Plan:
    for name, (least, most, _) in _SIZES.items():
        if not least <= getattr(args, name) <= most:
            raise InvalidInput(f"must be from {least} to {most:,}", f"--{name}")
    if args.reference < 2 * args.budget:
        raise InvalidInput(
            f"must be at least twice --budget, {2 * args.budget}, to show a saving", "--reference"
        )
    return Plan(**{name: getattr(args, name) for name in _SIZES})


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
