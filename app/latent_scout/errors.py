"""Errors whose message is meant for the user: it names the cause and the fix."""


class ScoutError(Exception):
    """The API answers with `status`; the command line prints the message and exits."""

    status = 500
    kind = "about:blank"  # the problem's `type`

    def __init__(self, message: str, field: str | None = None) -> None:
        super().__init__(f"{field}: {message}" if field else message)
        self.message = message
        self.field = field


class InvalidInput(ScoutError, ValueError):
    status = 422


class TooMuchAtOnce(InvalidInput):
    """Past a limit on one request. The client then splits it."""

    kind = "urn:latent-scout:too-large"


class NotFound(ScoutError):
    status = 404


class Conflict(ScoutError):
    status = 409


class TooLarge(ScoutError):
    status = 413


class MethodFailed(ScoutError):
    """A sampling method raised an error, or returned something other than latents."""

    status = 424


class Unavailable(ScoutError):
    """The store failed or the server is full. The same request may work later."""

    status = 503
