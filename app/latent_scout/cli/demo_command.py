"""`latent-scout demo`."""

import argparse
import socket
from contextlib import ExitStack, suppress
from dataclasses import replace
from urllib.parse import urlencode

import httpx
from threadpoolctl import threadpool_limits

from latent_scout.cli.experiments import (
    add_plan_option,
    checked_plan,
    compare_and_print,
)
from latent_scout.cli.remote import connect
from latent_scout.cli.signals import unwind_on_signals
from latent_scout.errors import InvalidInput, Unavailable
from latent_scout.lab.evaluation.arms import (
    BASELINE,
    DEMO_DIM,
    DEMO_TASK,
    HEADLINE_ARMS,
    Arm,
    chosen_arms,
)
from latent_scout.lab.evaluation.sources import ServiceSource
from latent_scout.lab.evaluation.subject import Subject
from latent_scout.lab.evaluation.trial import Plan, run_trial
from latent_scout.lab.local_server import LocalServer, free_port
from latent_scout.lab.sequences import DIMS, TASKS, load
from latent_scout_client import Client

_BASELINE_BUDGET = 256  # the dashboard reads its saving off the iid study's own curve
_RUNS = 5  # of guided on the dashboard, since one alone has no interval


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--task", choices=TASKS, default=DEMO_TASK, help="the task (%(default)s)")
    parser.add_argument(
        "--dim", type=int, choices=DIMS, default=DEMO_DIM, help="the latent size (%(default)s)"
    )
    parser.add_argument(
        "--port", type=int, default=8000, help="the port, if it is free (%(default)s)"
    )
    add_plan_option(parser, "repeats")
    parser.add_argument(
        "--exit", action="store_true", help="exit after the comparison, with no dashboard"
    )


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.port <= 65535:
        raise InvalidInput("must be from 0 to 65535", "--port")
    plan = checked_plan(repeats=args.repeats)
    unwind_on_signals()
    threadpool_limits(1)
    subject = Subject(f"{args.task}_d{args.dim}", load(args.task, args.dim))
    arms = chosen_arms(HEADLINE_ARMS, methods=HEADLINE_ARMS)
    print(
        f"A small trained model solves prompts such as {subject.prompts[0]!r} by one of "
        f"{len(subject.strategies or ())} strategies, some rare.\nEach method starts from nothing "
        f"and picks the latents for {plan.prompts} held-out prompts, {plan.repeats} times over.\n",
        flush=True,
    )
    with connect(None) as scout:
        compare_and_print(scout.study("demo-trial"), [subject], arms, plan)
    if args.exit:
        return
    with ExitStack() as stack:
        # Pushed before it starts, so that a signal during the start leaves nothing behind.
        server = stack.push(LocalServer(port=_usable(args.port))).start()
        with connect(server.url) as scout:
            link = _leave_studies(scout, subject, arms, plan)
        # It is built on first use.
        httpx.get(f"{server.url}/static/charts.js", timeout=60, trust_env=False)
        _serve_until_stopped(server, link)


def _usable(port: int) -> int:
    with suppress(OSError), socket.create_server(("127.0.0.1", port)) as probe:
        return probe.getsockname()[1]
    return free_port()


def _leave_studies(scout: Client, subject: Subject, arms: list[Arm], plan: Plan) -> str:
    """Studies that stay, on the first repeat's prompts, and the address of their comparison."""
    repeats, by_name = plan.repeats_of(subject.prompts)[:_RUNS], {arm.name: arm for arm in arms}
    guided = by_name.pop("guided")
    first_seed, prompts = repeats[0]

    def run(name: str, arm: Arm, seed: int) -> None:
        budget = _BASELINE_BUDGET if arm.name == BASELINE else None
        own = replace(plan, budget=budget, batch=budget) if budget else plan
        source = ServiceSource(scout.study(name), subject, arm, seed)
        run_trial(subject, source, prompts, own, seed, lambda decodes: None)

    for arm in by_name.values():
        run(f"demo-{arm.name}", arm, first_seed)
    names = ["demo-guided", *(f"demo-guided-{n}" for n in range(2, len(repeats) + 1))]
    for name, (seed, _) in zip(names, repeats, strict=True):
        run(name, guided, seed)
    return urlencode({"study": names, "baseline": f"demo-{BASELINE}"}, doseq=True)


def _serve_until_stopped(server: LocalServer, link: str) -> None:
    with suppress(KeyboardInterrupt, SystemExit):
        print(
            f"\nDashboard: {server.url}/#{link}"
            "\nCtrl-C stops the server and deletes its temporary store.",
            flush=True,
        )
        server.process.wait()
        raise Unavailable(f"The server stopped:\n{server.log.read_text()}")
