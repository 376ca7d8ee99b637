"""`latent-scout pgpse`: train parallel explorers, and compare the methods on matched seeds."""

import argparse
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from rich.console import Console
from rich.progress import Progress
from threadpoolctl import threadpool_limits

from latent_scout.errors import InvalidInput
from latent_scout.lab.pgpse.environments import GROUPS, MAPS, Environment, load_environment
from latent_scout.lab.pgpse.learner import Rates, Setup
from latent_scout.lab.pgpse.methods import FAMILIES, METHODS
from latent_scout.lab.pgpse.protocol import compare, planned_updates
from latent_scout.lab.pgpse.scores import Record, score_comparison, score_suite
from latent_scout.lab.pgpse.tables import comparison_tables, suite_table

MAX_STEPS_AN_UPDATE = 1_000_000


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    maps = ", ".join(MAPS)
    add(
        "--env",
        nargs="+",
        default=["bottleneck"],
        help=f"{maps}, a public task's id, a map file, or a group: {', '.join(GROUPS)} "
        "(default: bottleneck)",
    )
    families = "; ".join(f"{name} ({', '.join(family)})" for name, family in FAMILIES.items())
    add(
        "--methods",
        nargs="+",
        default=["paper", "ours"],
        choices=[*FAMILIES, *METHODS],
        metavar="METHOD",
        help=f"methods or groups: {families} (default: paper ours)",
    )
    add(
        "--against",
        default="entropy",
        choices=METHODS,
        metavar="METHOD",
        help="the method that gains are measured over (default: entropy)",
    )
    estimator = parser.add_mutually_exclusive_group()
    estimator.add_argument(
        "--learning-rate",
        type=_between(0.0, 1000.0),
        default=Rates().learning_rate,
        help="of the original estimator (default: %(default)s)",
    )
    estimator.add_argument(
        "--tuned",
        action="store_true",
        help="in place of the original estimator, use a baseline and Adam, and tune each method "
        "on separate seeds first",
    )
    usual = Setup()
    batch_help = f"team rollouts an update; one comparison for each (default: {usual.batch})"
    add("--batch", nargs="+", type=_between(1, 1024), default=[usual.batch], help=batch_help)
    add("--policies", type=_between(2, 32), default=usual.policies, help="(default: %(default)s)")
    add(
        "--updates", type=_between(1, 100_000), default=usual.updates, help="(default: %(default)s)"
    )
    add("--seeds", type=_between(1, 100), default=8, help="use seeds 0 to SEEDS − 1 (default: 8)")
    add("--horizon", type=_between(1, 200), help="steps a rollout (default: the environment's)")
    add("--slip", type=_between(0.0, 1.0), help="a map's chance of a wrong move (default: its own)")
    add("--out", type=Path, metavar="FOLDER", help="write results.json, curves and visit maps here")


def run(args: argparse.Namespace) -> None:
    envs = _environments(args)
    names = _expand([args.against, *args.methods], FAMILIES)
    setups = _setups(args, envs)
    rates, seeds = Rates(args.learning_rate), range(args.seeds)
    if args.out:
        args.out.mkdir(parents=True, exist_ok=True)
    console = Console()
    results: dict[str, list[Record]] = {"comparisons": [], "suites": []}
    for setup in setups:
        comparisons = []
        for env in envs:
            with _progress() as progress, threadpool_limits(1):
                task = progress.add_task("Training", total=planned_updates(names, setup, seeds))
                advance = partial(progress.advance, task)
                comparison = compare(env, names, setup, rates, seeds, advance)
            comparisons.append(comparison)
            results["comparisons"].append(score_comparison(comparison, args.against))
            console.print(*comparison_tables(results["comparisons"][-1]))
            if args.out:
                from latent_scout.lab.pgpse.pictures import save_pictures

                save_pictures(comparison, args.out)
        if len(envs) > 1 and len(names) > 1:
            results["suites"].append(score_suite(comparisons, args.against))
            console.print(suite_table(results["suites"][-1]))
    if args.out:
        (args.out / "results.json").write_text(json.dumps(results, allow_nan=False) + "\n")
        print(f"Wrote results.json, learning curves and visit maps to {args.out}")
    else:
        print("Add --out FOLDER for JSON, learning curves and visit maps.")


def _environments(args: argparse.Namespace) -> list[Environment]:
    envs = [load_environment(name, args.slip) for name in _expand(args.env, GROUPS)]
    if len({env.name for env in envs}) < len(envs):
        raise InvalidInput("two environments have the same name; rename a map file", "--env")
    return [replace(env, horizon=args.horizon or env.horizon) for env in envs]


def _setups(args: argparse.Namespace, envs: list[Environment]) -> list[Setup]:
    if args.tuned and min(args.batch) < 2:
        raise InvalidInput("the baseline of --tuned needs a batch of 2 or more", "--batch")
    steps = max(args.batch) * args.policies * max(env.horizon for env in envs)
    if steps > MAX_STEPS_AN_UPDATE:
        raise InvalidInput(
            f"batch × policies × horizon is {steps:,}; keep it to {MAX_STEPS_AN_UPDATE:,}"
        )
    batches = dict.fromkeys(args.batch)
    return [Setup(args.policies, batch, args.updates, args.tuned) for batch in batches]


def _expand(names: list[str], groups: Mapping[str, Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(member for name in names for member in groups.get(name, [name])))


def _progress() -> Progress:
    console = Console(stderr=True)
    return Progress(console=console, transient=True, disable=not console.is_terminal)


def _between(low: float, high: float) -> Callable[[str], float]:
    """An argparse type for numbers of the same kind as the limits."""

    def number(text: str) -> float:
        value = type(low)(text)
        if not low <= value <= high:
            raise argparse.ArgumentTypeError(f"must be from {low:,} to {high:,}")
        return value

    return number
