"""`latent-scout import`."""

import argparse
import warnings
from contextlib import closing
from pathlib import Path

from rich.console import Console

from latent_scout.cli.remote import add_place_options, connect
from latent_scout.errors import InvalidInput
from latent_scout.store import backup, open_store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="what `latent-scout export` wrote")
    parser.add_argument(
        "--study",
        help="add the samples to this study, new or not. "
        "Without it, FILE is a backup to restore into an empty --store",
    )
    add_place_options(parser)
    parser.add_argument(
        "--overwrite", action="store_true", help="with --study: replace labels that differ"
    )


def run(args: argparse.Namespace) -> None:
    with Console(stderr=True).status("Importing"):
        done = _into_store(args) if args.study is None else _into_study(args)
    print(done)


def _into_study(args: argparse.Namespace) -> str:
    with connect(args.url, args.store, create=True) as scout, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "These columns")  # they are printed below
        counts = scout.study(args.study).import_file(args.file, overwrite=args.overwrite)
    said = (
        f"Added {counts['added']:,} samples to {args.study}. It had {counts['present']:,} already"
    )
    if "overwritten" in counts:
        said += f", and {counts['overwritten']:,} of those were overwritten"
    if "merged" in counts:
        said += f"\nLabels that the file's merges renamed, across the study: {counts['merged']:,}"
    if "ignored_columns" in counts:
        said += f"\nThese columns were not imported: {', '.join(counts['ignored_columns'])}"
    return said


def _into_store(args: argparse.Namespace) -> str:
    if args.store is None:
        raise InvalidInput("Give --study for a study's export, or --store alone for a backup")
    if args.overwrite:
        raise InvalidInput("is for --study. A backup goes into an empty store", "--overwrite")
    with args.file.open("rb") as file:
        backup.verify(file)  # before the store is opened, which would create it
        file.seek(0)
        with closing(open_store(args.store)) as store:
            counts = backup.restore(store, file)
    return f"Restored (studies: {counts['studies']:,}, sessions: {counts['sessions']:,})"
