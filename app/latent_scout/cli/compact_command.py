"""`latent-scout compact`."""

import argparse
from contextlib import closing

from latent_scout.engine.janitor import tidy
from latent_scout.store import open_existing_store, open_store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--store",
        required=True,
        help="a SQLite file or postgresql:// URL; its servers' writes wait meanwhile",
    )


def run(args: argparse.Namespace) -> None:
    open_existing_store(args.store).close()  # so that a mistyped one is not set up
    with closing(open_store(args.store)) as store:
        tidy(store)
        store.compact()
    print(f"Compacted {store.name}")
