"""Each call is written once, as a plan: a generator that yields requests and gets their replies.

`blocking` and `awaitable` turn a plan into a method of the sync or of the async client.
"""

import asyncio
import functools
import itertools
import json
import random
import secrets
import time
from collections.abc import Callable, Coroutine, Generator
from contextlib import aclosing, closing
from typing import Any, BinaryIO, NamedTuple, ParamSpec, TypeVar

import httpx

from latent_scout_client._arrays import RAW, from_raw, to_json
from latent_scout_client._errors import InvalidRequestError, ScoutError, TransportError, error_of

P = ParamSpec("P")
T = TypeVar("T")
# A plan yields an httpx.Request to send, seconds to wait, a Download, or a slow function to call.
Plan = Generator[Any, Any, T]

_WORTH_A_RETRY = frozenset({408, 429, 502, 503, 504})
_HOPELESS = (httpx.UnsupportedProtocol, httpx.LocalProtocolError)
_LONGEST_PAUSE = 5.0


class Download(NamedTuple):
    """A request whose reply, if it is a success, replaces what the file holds."""

    request: httpx.Request
    file: BinaryIO


class Connection:
    """What a client and its sessions and studies share."""

    def __init__(self, http: Any, retry_for: float) -> None:
        self.http = http  # an httpx.Client or an httpx.AsyncClient
        self._retry_for = retry_for
        self._has_answered = False
        # httpx parses a URL and merges headers anew for each request, at a tenth of its cost.
        self._url = functools.lru_cache(4096)(lambda path: http.build_request("GET", path).url)
        http.headers["Accept"] = f"{RAW}, */*"
        self._headers = http.headers.raw
        self._extensions = {"timeout": http.timeout.as_dict()}

    def call(
        self, method: str, path: str, body: dict[str, Any] | None = None, **query: Any
    ) -> Plan[Any]:
        response = yield from self.send(method, path, body, **query)
        if response.headers.get("content-type") == RAW:
            return from_raw(response.content)
        return response.json() if response.content else None

    def send(
        self,
        method: str,
        path: str,
        body: dict[str, Any] | None = None,
        into: BinaryIO | None = None,
        **query: Any,
    ) -> Plan[httpx.Response]:
        """Send until there is an answer. One key goes with every try, so a write happens once."""
        headers = self._headers
        if method != "GET":
            key = secrets.token_hex(16).encode()
            headers = [*headers, (b"content-type", b"application/json"), (b"idempotency-key", key)]
        try:
            request = httpx.Request(
                method,
                self._url(path),
                params=(json.loads(to_json(query)) or None) if query else None,
                headers=headers,
                content=None if body is None else to_json(body),
                extensions=self._extensions,
            )
        except (httpx.InvalidURL, UnicodeEncodeError) as error:
            raise InvalidRequestError(f"This cannot be sent in a URL: {error}") from None
        first_failure = None
        for attempt in itertools.count():
            pause = 0.02 * 2 ** min(attempt, 10)
            failure: ScoutError
            try:
                response = yield request if into is None else Download(request, into)
            except httpx.TransportError as error:
                failure = TransportError(f"No answer from {self.http.base_url}: {error!r}")
                # A server that was never reached is more likely a wrong address than a restart.
                is_absent = isinstance(error, httpx.ConnectError) and not self._has_answered
                if isinstance(error, _HOPELESS) or (is_absent and attempt >= 7):
                    raise failure from error
            else:
                self._has_answered = True
                if response.is_success:
                    break
                failure = error_of(response)
                if response.status_code not in _WORTH_A_RETRY:
                    raise failure
                asked = response.headers.get("retry-after", "")
                pause = max(pause, int(asked) if asked.isdecimal() else 0)
            first_failure = first_failure or time.monotonic()
            if time.monotonic() - first_failure >= self._retry_for:
                raise failure
            yield min(pause, _LONGEST_PAUSE) * _jitter.uniform(1, 1.5)
        return response


_jitter = random.SystemRandom()  # the global generator is the experiment's, and must not move


def blocking(plan_of: Callable[P, Plan[T]]) -> Callable[P, T]:
    @functools.wraps(plan_of)
    def method(*args: P.args, **kwargs: P.kwargs) -> T:
        plan, http = plan_of(*args, **kwargs), _http_of(args[0])
        try:
            step = next(plan)
            while True:
                try:
                    reply = _act(http, step)
                except httpx.TransportError as error:
                    step = plan.throw(error)
                else:
                    step = plan.send(reply)
        except StopIteration as done:
            return done.value
        finally:
            plan.close()

    return method


def awaitable(plan_of: Callable[P, Plan[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    @functools.wraps(plan_of)
    async def method(*args: P.args, **kwargs: P.kwargs) -> T:
        plan, http = plan_of(*args, **kwargs), _http_of(args[0])
        try:
            step = next(plan)
            while True:
                try:
                    reply = await _act_async(http, step)
                except httpx.TransportError as error:
                    step = plan.throw(error)
                else:
                    step = plan.send(reply)
        except StopIteration as done:
            return done.value
        finally:
            plan.close()

    return method


def _act(http: httpx.Client, step: Any) -> Any:
    if isinstance(step, httpx.Request):
        return http.send(step)
    if not isinstance(step, Download):
        return step() if callable(step) else time.sleep(step)
    with closing(http.send(step.request, stream=True)) as response:
        if not response.is_success:
            response.read()
            return response
        step.file.truncate(step.file.seek(0))
        step.file.writelines(response.iter_bytes())
    return response


async def _act_async(http: httpx.AsyncClient, step: Any) -> Any:
    if isinstance(step, httpx.Request):
        return await http.send(step)
    if not isinstance(step, Download):
        return await (asyncio.to_thread(step) if callable(step) else asyncio.sleep(step))
    async with aclosing(await http.send(step.request, stream=True)) as response:
        if not response.is_success:
            await response.aread()
            return response
        step.file.truncate(step.file.seek(0))
        async for chunk in response.aiter_bytes():
            step.file.write(chunk)
    return response


def _http_of(owner: Any) -> Any:
    return owner._connection.http
