"""The outermost middleware: it names, admits, counts and logs each request.

They are one layer, since every layer adds to the cost of the smallest request.
"""

import asyncio
import itertools
import logging
import re
import secrets
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from latent_scout.api import logs, metrics
from latent_scout.api.middleware.admission import FULL, Capacity, Ticket
from latent_scout.api.problems import problem, problem_for
from latent_scout.settings import Settings

_PROBES = frozenset({"/healthz", "/readyz", "/metrics"})  # a full server must still answer them
_REQUEST_ID = re.compile(rb"[\w.:=/+-]{1,128}")
_LONGEST_PATH = 200
log = logging.getLogger(__name__)


class Front:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._capacity = Capacity(settings)
        self._id_prefix, self._id_numbers = secrets.token_hex(6).encode(), itertools.count()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status, failure = time.perf_counter(), 0, None
        headers = dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if request_id is None or not _REQUEST_ID.fullmatch(request_id):
            request_id = b"%s-%x" % (self._id_prefix, next(self._id_numbers))
        token = logs.request_id.set(request_id.decode())

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if not status:
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", request_id)]
            await send(message)

        try:
            await self._serve(scope, receive, send_with_id, int(headers.get(b"content-length", 0)))
        except asyncio.CancelledError:  # the time allowed for a clean stop has run out
            if status:
                raise
            stopping = problem(503, "The server is stopping. The request can be retried")
            await stopping(scope, receive, send_with_id)
        except Exception as error:
            failure = error
            if not status:
                await problem_for(error)(scope, receive, send_with_id)
        finally:
            self._record(scope, status, time.perf_counter() - started, failure)
            logs.request_id.reset(token)

    async def _serve(self, scope: Scope, receive: Receive, send: Send, declared_bytes: int) -> None:
        ticket = Ticket(self._capacity, receive)
        if scope["path"] in _PROBES:
            await self._app(scope, receive, send)
        elif ticket.admit(declared_bytes):
            metrics.IN_FLIGHT.set(self._capacity.requests)
            try:
                await self._app(scope, ticket.receive, send)
            finally:
                ticket.release()
                metrics.IN_FLIGHT.set(self._capacity.requests)
        else:
            await problem(429, FULL)(scope, receive, send)

    def _record(self, scope: Scope, status: int, seconds: float, failure: Exception | None) -> None:
        route = getattr(scope.get("route"), "path", "other")
        metrics.observe(scope["method"], route, status, seconds)
        if failure or status >= 500:
            level, message = logging.ERROR, "request failed"
        elif status >= 400:
            level, message = logging.INFO, "request refused"
        elif seconds >= self._settings.slow_seconds:
            level, message = logging.WARNING, "slow request"
        elif self._settings.log_requests:
            level, message = logging.INFO, "request"
        else:
            return
        fields = {
            "method": scope["method"],
            "path": scope["path"][:_LONGEST_PATH],
            "status": status,
            "ms": round(1000 * seconds, 1),
        }
        log.log(level, message, exc_info=failure, extra={"fields": fields})
