"""`latent-scout studies`."""

import argparse
import json
import time
from typing import Any

from latent_scout.cli.remote import add_place_options, connect


def configure(parser: argparse.ArgumentParser) -> None:
    add_place_options(parser)
    parser.add_argument("--json", action="store_true", help="print them as JSON, for a script")


def run(args: argparse.Namespace) -> None:
    with connect(args.url, args.store) as scout:
        studies = scout.studies()
    if args.json:
        print(json.dumps(studies))
    elif studies:
        print_studies(studies)
    else:
        print("There are no studies yet")


def print_studies(studies: list[dict[str, Any]]) -> None:
    """Names are never cut or wrapped, so that they can be copied."""
    width = max(len("study"), *(len(study["name"]) for study in studies))
    print(f"{'study':{width}}  {'prompts':>9}  {'labels':>11}  {'d':>6}  last used")
    for study in studies:
        used = time.strftime("%Y-%m-%d %H:%M", time.localtime(study["updated"]))
        sizes = f"{study['sessions']:9,}  {study['labels_received']:11,}  {study['dim']:6,}"
        print(f"{study['name']:{width}}  {sizes}  {used}")
