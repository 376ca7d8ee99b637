"""`latent-scout report`."""

import argparse
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from latent_scout.cli.remote import add_place_options, connect
from latent_scout.errors import InvalidInput
from latent_scout.views.page import report_page
from latent_scout_client import Client, InvalidRequestError, NotFoundError
from latent_scout_client._files import whole_file

_MOST_SESSIONS = 1000
# For each order of the session table, whether its worst sessions have the highest values.
_DESCENDING = {"oldest": False, "coverage": False, "invalid_rate": True, "pending": True}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("study", nargs="+", metavar="STUDY", help="the study; more are further runs to compare")
    add("--baseline", action="append", metavar="STUDY", help="a study to compare with; may repeat")
    add("--k", type=int, help="give the saving at this many decodes")
    add("--round", type=int, help="default: each session's latest with labels")
    add("--baseline-round", type=int, metavar="ROUND", help="default: --round")
    add("--sessions", type=int, default=25, metavar="N", help="how many to include (%(default)s)")
    add("--sort", choices=_DESCENDING, default="oldest", help="include the worst by this instead")
    add_place_options(parser)
    add("-o", "--output", metavar="FILE", help="default: STUDY.html; - is standard output")


def run(args: argparse.Namespace) -> None:
    output = args.output or f"{args.study[0]}.html"
    _check(args, output)
    with connect(args.url, args.store) as scout:
        saved = _replies(scout, args)
        page = report_page(saved).encode()
        if output == "-":
            sys.stdout.buffer.write(page)
            return
        with whole_file(output) as file:
            file.write(page)
    if saved["comparison"]:
        print(saved["comparison"]["summary"])
    print(f"Wrote {output}")


def _check(args: argparse.Namespace, output: str) -> None:
    if Path(output).suffix.lower() not in ("", ".html", ".htm"):
        raise InvalidInput(
            "a report is HTML, so its name must end in .html or .htm. "
            "For a PDF, print the report from a browser",
            "--output",
        )
    if not 0 <= args.sessions <= _MOST_SESSIONS:
        raise InvalidInput(f"must be from 0 to {_MOST_SESSIONS:,}", "--sessions")
    comparing = {
        "--k": args.k is not None,
        "--baseline-round": args.baseline_round is not None,
        "A second study": len(args.study) > 1,
    }
    for option, is_given in comparing.items():
        if is_given and not args.baseline:
            raise InvalidInput(f"{option} is for a comparison, which needs --baseline")


def _replies(scout: Client, args: argparse.Namespace) -> dict[str, Any]:
    study, path = scout.study(args.study[0]), f"/v1/studies/{args.study[0]}"
    rounds = {"round": args.round, "baseline_round": args.baseline_round}
    report, comparison = study.report(args.round), None
    if args.baseline:
        comparison = scout.compare(args.study, args.baseline, k=args.k, **rounds)
    order = {"sort": args.sort, "descending": _DESCENDING[args.sort]}
    table = scout.get(f"{path}/sessions", round=args.round, limit=max(args.sessions, 1), **order)
    sessions = []
    for row in table["sessions"][: args.sessions]:
        with suppress(NotFoundError):  # it has just been deleted
            sessions.append(_session_replies(scout, row))
    return {
        "time": time.time(),
        **rounds,
        "report": report,
        "comparison": comparison,
        "trend": scout.get(f"{path}/trend"),
        "order": order,
        "total": table["total"],
        "sessions": sessions,
    }


def _session_replies(scout: Client, row: dict[str, Any]) -> dict[str, Any]:
    """Of the round that the session's row in the table is of."""
    path = f"/v1/sessions/{row['id']}"
    replies = {"row": row, "session": scout.get(path, round=row["round"])}
    for part in ("coverage", "latents", "outputs", "credit"):
        try:
            replies[part] = scout.get(f"{path}/{part}", round=row["round"])
        except InvalidRequestError as error:  # credit has limits that a session can be past
            replies[part] = {"problem": {"reason": str(error)}}
    return replies
