"""Ask before a deletion."""

import sys
from contextlib import suppress

from rich.prompt import Confirm

from latent_scout.errors import InvalidInput


def is_confirmed(deletion: str) -> bool:
    if not sys.stdin.isatty():
        raise InvalidInput("Nothing was deleted: there is no terminal to ask at. Add --yes")
    with suppress(EOFError):
        return Confirm.ask(f"{deletion} for good?", default=False)
    return False
