"""`latent-scout export`."""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from latent_scout.api.export_formats import FORMATS
from latent_scout.cli.remote import add_place_options, connect
from latent_scout.cli.signals import unwind_on_signals
from latent_scout.errors import InvalidInput
from latent_scout.store import backup, open_existing_store
from latent_scout_client import Client, InvalidRequestError
from latent_scout_client._files import whole_file
from latent_scout_client._study import BEST_A_PAGE
from latent_scout_client._transfers import format_of

_BEST_COLUMNS = ("prompt", "label", "output", "score", "session", "round", "id")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "study", nargs="?", metavar="STUDY", help="without it, all of --store is backed up"
    )
    add_place_options(parser)
    parser.add_argument(
        "--best", action="store_true", help="only the best sample of each prompt and label"
    )
    parser.add_argument("--round", type=int, help="with --best: of this round, not of all")
    parser.add_argument("--format", choices=["jsonl", "csv"], help="by FILE's ending, or jsonl")
    parser.add_argument("-o", "--output", metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> None:
    unwind_on_signals()  # or a job's time limit would leave a partial file
    output = None if args.output in (None, "-") else Path(args.output).expanduser()
    if args.round is not None and not args.best:
        raise InvalidInput("is for --best. A whole export has every round", "--round")
    if args.store and output:
        source = Path(args.store).expanduser().resolve()
        if str(output.resolve()) in (f"{source}{ending}" for ending in ("", "-wal", "-shm")):
            raise InvalidInput("is the store itself. Give the file another name", "-o")
    if args.study is None:
        _back_up(args, output)
        return
    with connect(args.url, args.store) as scout:
        if output is not None:
            print(f"Wrote {_export(scout, args, output):,} samples to {args.output}")
            return
        with tempfile.TemporaryDirectory() as folder:  # so that a pipe gets all of it, or none
            _export(scout, args, whole := Path(folder, "export.jsonl"))
            with whole.open("rb") as file, suppress(BrokenPipeError):  # as with `| head`
                shutil.copyfileobj(file, sys.stdout.buffer)


def _export(scout: Client, args: argparse.Namespace, path: Path) -> int:
    study, count = scout.study(args.study), 0
    if not args.best:
        return study.export(path, args.format)

    def rows() -> Iterator[dict[str, Any]]:
        """A page at a time, since `study.best()` would hold every output at once."""
        nonlocal count
        query = {"round": args.round, "limit": BEST_A_PAGE}
        while True:
            page = scout.get(f"{study._path}/best", **query)
            count += len(page["best"])
            yield from ({name: row[name] for name in _BEST_COLUMNS} for row in page["best"])
            if page["next"] is None:
                return
            query["after"] = page["next"]

    with whole_file(path) as file:
        file.writelines(FORMATS[format_of(path, args.format)].chunks(rows(), _BEST_COLUMNS))
    return count


def _back_up(args: argparse.Namespace, output: Path | None) -> None:
    if args.store is None or args.best:
        raise InvalidInput("Name a study, or give --store alone to back up a whole store")
    if output is None or args.format == "csv":
        raise InvalidInput("a backup is JSON Lines, and needs -o FILE", "--store")
    try:
        with closing(open_existing_store(args.store)) as store, whole_file(output) as file:
            counts = backup.back_up(store, file)
    except InvalidRequestError as error:
        raise InvalidInput(str(error), "-o") from error
    print(f"Wrote {output} (studies: {counts['studies']:,}, sessions: {counts['sessions']:,})")
