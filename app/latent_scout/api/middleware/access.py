"""Who may call: holders of the API key or, where there is none, this machine alone."""

import hmac
import ipaddress
from functools import lru_cache
from urllib.parse import urlsplit

from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from latent_scout.api.problems import problem

# Pages and probes that carry no data. A browser or an orchestrator reaches them without the key.
_OPEN_PATHS = frozenset({"/", "/docs", "/openapi.json", "/healthz", "/readyz"})
_OPEN_PREFIX = "/static/"


def is_open(path: str) -> bool:
    return path in _OPEN_PATHS or path.startswith(_OPEN_PREFIX)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"


class Access:
    def __init__(self, app: ASGIApp, api_key: str | None) -> None:
        self._app = app
        self._key = api_key.encode() if api_key else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = dict(scope["headers"])
        if self._key is None:
            # A web page can reach loopback from the user's browser, under a name of its own.
            origin = headers.get(b"origin")
            if _is_local(b"//" + headers.get(b"host", b"")) and (not origin or _is_local(origin)):
                return None
            return problem(
                403,
                "Without an API key, this server answers only to localhost or a loopback address "
                "in the Host and Origin headers. Set LATENT_SCOUT_API_KEY to serve other names",
            )
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        if is_open(scope["path"]) or (
            scheme.lower() == b"bearer" and hmac.compare_digest(token.strip(), self._key)
        ):
            return None
        return problem(
            401,
            "Send this server's API key in the header Authorization: Bearer KEY",
            headers={"WWW-Authenticate": "Bearer"},
        )


@lru_cache(maxsize=64)
def _is_local(url: bytes) -> bool:
    try:
        return is_loopback(urlsplit(url.decode()).hostname or "")
    except ValueError:
        return False
