"""Keep a worker's connections within its limit on open files, and leave some for the store.

Only a share of the connections may have a request in flight, so there is always an idle one to
close when a new one arrives.
"""

import asyncio
import sys
import time
from contextlib import suppress
from functools import cache
from typing import cast

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from latent_scout.api.middleware.admission import FULL
from latent_scout.api.problems import problem

_WANTED_FILES = 10_240  # the most that macOS always grants
_OWN_FILES = 96


@cache
def most_connections() -> int:
    """It first raises the process's limit, as far as it may."""
    if sys.platform == "win32":
        return _WANTED_FILES
    import resource

    files, hard = (n if n > 0 else 2**31 for n in resource.getrlimit(resource.RLIMIT_NOFILE))
    if files < (wanted := min(hard, _WANTED_FILES)):
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, wanted))
            files = wanted
    return files - min(_OWN_FILES, 2 * files // 3)


def most_requests() -> int:
    return 3 * most_connections() // 4


class BoundedProtocol(HttpToolsProtocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._idle_since = time.monotonic()
        if len(self.connections) > most_connections():
            idle = filter(BoundedProtocol._is_idle, cast(set[BoundedProtocol], self.connections))
            min(idle, key=lambda other: other._idle_since)._turn_away()

    def on_response_complete(self) -> None:
        self._idle_since = time.monotonic()
        super().on_response_complete()

    def _is_idle(self) -> bool:
        is_busy = self.cycle is not None and not self.cycle.response_complete
        return not (
            is_busy or self.transport.is_closing() or self.transport.get_write_buffer_size()
        )

    def _turn_away(self) -> None:
        """A request that is just on its way gets this as its answer."""
        reply = problem(429, FULL, headers={"Connection": "close"})
        headers = b"".join(b"%s: %s\r\n" % header for header in reply.raw_headers)
        self.transport.write(STATUS_LINE[429] + headers + b"\r\n" + reply.body)
        self.transport.close()
