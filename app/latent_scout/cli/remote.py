"""How a command reaches its studies: through a server, or in a store that it opens itself."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

import httpx

import latent_scout
import latent_scout_client as client
from latent_scout.errors import InvalidInput, ScoutError

DEFAULT_URL = "http://127.0.0.1:8000"


def add_place_options(parser: argparse.ArgumentParser) -> None:
    """The options for `connect(args.url, args.store)`."""
    place = parser.add_mutually_exclusive_group()
    place.add_argument(
        "--url",
        default=DEFAULT_URL,
        help="the server (%(default)s); its key is read from LATENT_SCOUT_API_KEY",
    )
    place.add_argument("--store", help="a SQLite file or postgresql:// URL, in place of a server")


@contextmanager
def connect(
    url: str | None, store: str | None = None, create: bool = False
) -> Iterator[client.Client]:
    """A client whose errors leave the block as the kind that `main` prints in one line.

    Without `create`, a `store` must exist already, so that a mistyped one is not set up.
    With neither `url` nor `store`, the calls run in this process and nothing is kept.
    """
    try:
        is_here = url is None or store is not None
        with _to_store(store, create) if is_here else _to_server(url or "") as scout:
            yield scout
    except client.AuthenticationError as error:
        raise ScoutError(f"{url} refused: set LATENT_SCOUT_API_KEY to its key") from error
    except client.TransportError as error:
        raise ScoutError(
            f"{error}. Check --url, and that `latent-scout serve` runs, or give --store"
        ) from error
    except client.ScoutError as error:
        raise ScoutError(str(error).replace("GET /v1/studies", "`latent-scout studies`")) from error


def _to_server(url: str) -> client.Client:
    if not url.lower().startswith(("http://", "https://")):
        raise InvalidInput("must start with http:// or https://", "--url")
    try:
        return client.Client(url)
    except (httpx.InvalidURL, ImportError) as error:  # a SOCKS proxy needs a package of its own
        raise InvalidInput(str(error), "--url") from error


def _to_store(location: str | None, create: bool) -> client.Client:
    from latent_scout.store import open_existing_store  # slow, and often not needed

    if location is not None and not create:
        open_existing_store(location).close()
    return latent_scout.local(location)
