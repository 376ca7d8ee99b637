"""`latent-scout report`."""

import argparse
import sys
import time
from contextlib import suppress
from typing import Any

from latent_scout.cli.remote import add_place_options, connect
from latent_scout.views.page import report_page
from latent_scout_client import Client, InvalidRequestError, NotFoundError
from latent_scout_client._files import whole_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", metavar="STUDY", help="the study to report on")
    parser.add_argument("--baseline", metavar="STUDY", help="a study to compare it with")
    parser.add_argument("--k", type=int, help="give the saving at this many decodes")
    parser.add_argument("--round", type=int, help="default: each session's latest with labels")
    parser.add_argument(
        "--sessions",
        type=int,
        default=25,
        metavar="N",
        help="include the pages of the first N sessions (%(default)s)",
    )
    add_place_options(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="default: STUDY.html; - is standard output"
    )


def run(args: argparse.Namespace) -> None:
    with connect(args.url, args.store) as scout:
        saved = _replies(scout, args)
        page = report_page(saved).encode()
        if args.output == "-":
            sys.stdout.buffer.write(page)
            return
        output = args.output or f"{args.study}.html"
        with whole_file(output) as file:
            file.write(page)
    if saved["comparison"]:
        print(saved["comparison"]["summary"])
    print(f"Wrote {output}")


def _replies(scout: Client, args: argparse.Namespace) -> dict[str, Any]:
    if not 0 <= args.sessions <= 1000:
        raise InvalidRequestError("--sessions: must be from 0 to 1,000")
    if args.k is not None and args.baseline is None:
        raise InvalidRequestError("--k: the saving needs --baseline")
    report, comparison = scout.study(args.study).report(args.round), None
    if args.baseline is not None:
        comparison = scout.compare(args.study, args.baseline, k=args.k, round=args.round)
    listed = scout.get("/v1/sessions", study=args.study, limit=max(args.sessions, 1))
    sessions = []
    for session in listed["sessions"][: args.sessions]:
        with suppress(NotFoundError):  # it lacks that round, or has just been deleted
            sessions.append(_session_replies(scout, f"/v1/sessions/{session['id']}", args.round))
    return {"time": time.time(), "report": report, "comparison": comparison, "sessions": sessions}


def _session_replies(scout: Client, path: str, round: int | None) -> dict[str, Any]:
    replies = {"session": scout.get(path, round=round)}
    for part in ("coverage", "latents", "credit"):
        try:
            replies[part] = scout.get(f"{path}/{part}", round=round)
        except InvalidRequestError as error:  # credit has limits that a session can be past
            replies[part] = {"problem": str(error)}
    return replies
