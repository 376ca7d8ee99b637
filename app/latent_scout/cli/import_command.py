"""`latent-scout import`."""

import argparse
from contextlib import closing
from pathlib import Path

from rich.console import Console

from latent_scout.cli.remote import add_url_option, connect
from latent_scout.errors import InvalidInput
from latent_scout.store import backup, open_store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="what `latent-scout export` wrote")
    target = parser.add_mutually_exclusive_group(required=True)
    target.add_argument("--study", help="add a study's export to this study, new or not")
    target.add_argument("--store", help="restore a backup into this empty SQLite file or database")
    add_url_option(parser)
    parser.add_argument(
        "--overwrite", action="store_true", help="with --study: replace labels that differ"
    )


def run(args: argparse.Namespace) -> None:
    with Console(stderr=True).status("Importing"):
        done = _into_study(args) if args.store is None else _into_store(args)
    print(done)


def _into_study(args: argparse.Namespace) -> str:
    with connect(args.url) as scout:
        counts = scout.study(args.study).import_file(args.file, overwrite=args.overwrite)
    added, present = counts["added"], counts["present"]
    return f"Added {added:,} samples to {args.study}, and skipped {present:,} that it had already"


def _into_store(args: argparse.Namespace) -> str:
    if args.overwrite:
        raise InvalidInput("is for --study. A backup goes into an empty store", "--overwrite")
    with args.file.open("rb") as file:
        backup.verify(file)  # before the store is opened, which would create it
        file.seek(0)
        with closing(open_store(args.store)) as store:
            counts = backup.restore(store, file)
    return f"Restored (studies: {counts['studies']:,}, sessions: {counts['sessions']:,})"
