"""Open connections belong to one process and one event loop, so each gets its own httpx client.

Two processes that shared a socket would read each other's replies.
"""

import asyncio
import copy
import ipaddress
import os
import socket
import ssl
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any

import httpx

# These cannot be copied, and need not be: closing one only drops its connections.
_SHARED_BY_COPIES = (ssl.SSLContext, httpx.HTTPTransport, httpx.AsyncHTTPTransport)


class _NoCookies(httpx.Cookies):
    """None are ever sent, and looking for them in a reply takes a third of a call's time."""

    def extract_cookies(self, response: httpx.Response) -> None:
        pass


class Http(httpx.Client):
    cookies: Any = _NoCookies()


class AsyncHttp(httpx.AsyncClient):
    cookies: Any = _NoCookies()


class Pools:
    """A pickle or a deep copy takes the options along, and no connection."""

    def __init__(self, kind: Any, options: dict[str, Any]) -> None:
        self._kind, self._options = kind, options
        self.first = self._open()
        self._by_process = {os.getpid(): self.first}
        self._by_loop: dict[asyncio.AbstractEventLoop, tuple[httpx.AsyncClient, Any]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Pools, (self._kind, self._options)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Pools":
        memo |= {id(v): v for v in self._options.values() if isinstance(v, _SHARED_BY_COPIES)}
        return Pools(self._kind, copy.deepcopy(self._options, memo))

    def of_this_process(self) -> httpx.Client:
        if (pid := os.getpid()) not in self._by_process:
            given = self._options.get("transport"), *(self._options.get("mounts") or {}).values()
            for transport in given:
                if isinstance(transport, httpx.HTTPTransport):
                    transport.close()  # only this process's handles on the parent's sockets
            self._by_process[pid] = self._open()
        return self._by_process[pid]

    async def of_this_loop(self) -> httpx.AsyncClient:
        if (loop := asyncio.get_running_loop()) not in self._by_loop:
            http = self._by_process.pop(os.getpid(), None) or self._open()
            self._by_loop[loop] = http, (closer := self._close_with(loop, http))
            await anext(closer)
        return self._by_loop[loop][0]

    async def _close_with(
        self, loop: asyncio.AbstractEventLoop, http: httpx.AsyncClient
    ) -> AsyncGenerator[None, None]:
        """`asyncio.run` ends a loop's generators while the loop can still close sockets."""
        try:
            yield
        finally:
            del self._by_loop[loop]
            await http.aclose()

    def _open(self) -> Any:
        options, url = self._options, httpx.URL(self._options["base_url"])
        if _is_loopback(url.host):  # a proxy would see the prompts and the key, and miss the server
            options = {"trust_env": False} | options
            if url.scheme == "https" and options.get("verify", True) is True:
                options["verify"] = httpx.create_ssl_context()  # which still reads SSL_CERT_FILE
        return self._kind(**options)


def _is_loopback(host: str) -> bool:
    """A server that listens on 0.0.0.0 prints that address, and it too means this machine."""
    with suppress(OSError):
        host = socket.inet_ntoa(socket.inet_aton(host))  # such as 127.1
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        address = getattr(address, "ipv4_mapped", None) or address
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"
