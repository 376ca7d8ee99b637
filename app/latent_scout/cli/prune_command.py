"""`latent-scout prune`."""

import argparse
import time
from contextlib import suppress

from latent_scout.cli.consent import is_confirmed
from latent_scout.cli.remote import add_place_options, connect
from latent_scout.errors import InvalidInput
from latent_scout_client import Client, NotFoundError

_DAY = 24 * 3600


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--older-than",
        metavar="DAYS",
        type=float,
        required=True,
        help="delete the studies with no draw, label or other change for this long",
    )
    add_place_options(parser)
    parser.add_argument("--dry-run", action="store_true", help="only list them")
    parser.add_argument("--yes", action="store_true", help="delete without asking")


def run(args: argparse.Namespace) -> None:
    if not args.older_than > 0:
        raise InvalidInput("must be a number of days above 0", "--older-than")
    with connect(args.url, args.store) as scout:
        idle = _idle_days(scout, args.older_than)
        for name, days in idle.items():
            print(f"{name}\tidle for {days:.1f} days")
        if args.dry_run or not idle or not (args.yes or is_confirmed("Delete these studies")):
            print(f"Idle studies: {len(idle)}. Nothing was deleted")
            return
        # A study may have come back into use while the question was open.
        names = idle.keys() & _idle_days(scout, args.older_than)
        for name in names:
            with suppress(NotFoundError):
                scout.study(name).delete()
        print(f"Idle studies: {len(idle)}. Deleted: {len(names)}")


def _idle_days(scout: Client, least: float) -> dict[str, float]:
    now = time.time()
    ages = {study["name"]: (now - study["updated"]) / _DAY for study in scout.studies()}
    return {name: days for name, days in ages.items() if days > least}
