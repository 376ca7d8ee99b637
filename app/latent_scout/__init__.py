"""latent-scout: find more of a generator's strategies with fewer decodes."""

from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from latent_scout_client import Client

__all__ = ["local"]


def local(store: str | PathLike[str] | None = None) -> "Client":
    """A `Client` whose calls run in this process, with no server and no port.

    `store` is a SQLite file or a postgresql:// URL, which can be served later, or at the same
    time. With none, nothing is kept once the client is closed.
    """
    # Not at the top: the server must set BLAS's threads before anything imports NumPy.
    from latent_scout.errors import ScoutError
    from latent_scout.in_process.transport import InProcessTransport
    from latent_scout_client import Client, InvalidRequestError, ServerError

    try:
        transport = InProcessTransport(store)
    except ScoutError as error:  # callers know the client's errors, and not the service's
        kind = ServerError if error.status >= 500 else InvalidRequestError
        raise kind(str(error), error.status, error.field) from error
    return Client("http://localhost", api_key="", transport=transport)
