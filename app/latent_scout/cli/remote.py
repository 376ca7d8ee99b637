"""What the commands that talk to a server share."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

import latent_scout_client as client
from latent_scout.errors import InvalidInput, ScoutError

DEFAULT_URL = "http://127.0.0.1:8000"


def add_url_option(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--url",
        default=DEFAULT_URL,
        help="the server (%(default)s); its key is read from LATENT_SCOUT_API_KEY",
    )


@contextmanager
def connect(url: str) -> Iterator[client.Client]:
    """A client whose errors leave the block as the kind that `main` prints in one line."""
    if not url.lower().startswith(("http://", "https://")):
        raise InvalidInput("must start with http:// or https://", "--url")
    try:
        with client.Client(url) as scout:
            yield scout
    except httpx.InvalidURL as error:
        raise InvalidInput(str(error), "--url") from error
    except client.AuthenticationError as error:
        raise ScoutError(f"{url} refused: set LATENT_SCOUT_API_KEY to its key") from error
    except client.TransportError as error:
        raise ScoutError(f"{error}. Check --url, and that `latent-scout serve` runs") from error
    except client.ScoutError as error:
        raise ScoutError(str(error)) from error
