"""`latent-scout delete`."""

import argparse

from latent_scout.cli.consent import is_confirmed
from latent_scout.cli.remote import add_place_options, connect
from latent_scout.cli.studies_command import print_studies
from latent_scout.errors import NotFound


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("studies", nargs="+", metavar="STUDY", help="with all of its samples")
    add_place_options(parser)
    parser.add_argument("--yes", action="store_true", help="delete without asking")


def run(args: argparse.Namespace) -> None:
    names = list(dict.fromkeys(args.studies))
    with connect(args.url, args.store) as scout:
        known = {study["name"]: study for study in scout.studies()}
        if missing := [name for name in names if name not in known]:
            raise NotFound(
                f"There is no study {', '.join(missing)}, so nothing was deleted. "
                "`latent-scout studies` lists them"
            )
        if not args.yes:
            print_studies([known[name] for name in names])
            if not is_confirmed(f"Delete {', '.join(names)}"):
                print("Nothing was deleted")
                return
        for name in names:
            scout.study(name).delete()
            print(f"Deleted {name}")
