"""`latent-scout export`."""

import argparse
import shutil
import sys
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from latent_scout.cli.remote import add_place_options, connect
from latent_scout.cli.signals import unwind_on_signals
from latent_scout.errors import InvalidInput
from latent_scout.store import backup, open_existing_store
from latent_scout_client import InvalidRequestError
from latent_scout_client._files import whole_file


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "study", nargs="?", metavar="STUDY", help="without it, all of --store is backed up"
    )
    add_place_options(parser)
    parser.add_argument("--format", choices=["jsonl", "csv"], help="by FILE's ending, or jsonl")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> None:
    unwind_on_signals()  # or a job's time limit would leave a partial file
    output = None if args.output == "-" else args.output
    if args.study is None:
        if args.store is None:
            raise InvalidInput("Name a study, or give --store alone to back up a whole store")
        if output is None or args.format == "csv":
            raise InvalidInput("a backup is JSON Lines, and needs -o FILE", "--store")
        _back_up(args.store, Path(output).expanduser())
        return
    with connect(args.url, args.store) as scout:
        study = scout.study(args.study)
        if output is not None:
            print(f"Wrote {study.export(output, args.format):,} samples to {output}")
            return
        with tempfile.TemporaryDirectory() as folder:  # so that a pipe gets all of it, or none
            study.export(whole := Path(folder, "export"), args.format or "jsonl")
            with whole.open("rb") as file, suppress(BrokenPipeError):  # as with `| head`
                shutil.copyfileobj(file, sys.stdout.buffer)


def _back_up(location: str, output: Path) -> None:
    source = Path(location).expanduser().resolve()
    if str(output.resolve()) in (f"{source}{ending}" for ending in ("", "-wal", "-shm")):
        raise InvalidInput("is the store itself. Give the backup another name", "-o")
    try:
        with closing(open_existing_store(location)) as store, whole_file(output) as file:
            counts = backup.back_up(store, file)
    except InvalidRequestError as error:
        raise InvalidInput(str(error), "-o") from error
    print(f"Wrote {output} (studies: {counts['studies']:,}, sessions: {counts['sessions']:,})")
