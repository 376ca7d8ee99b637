"""Requests, their retries and their replies."""

import functools
import io
import itertools
import json
import os
import random
import time
from typing import Any, BinaryIO

import httpx

from latent_scout_client._arrays import RAW, from_raw, to_json
from latent_scout_client._errors import InvalidRequestError, ScoutError, TransportError, error_of
from latent_scout_client._plans import Exchange, Plan
from latent_scout_client._pools import Pools

_WORTH_A_RETRY = frozenset({408, 429, 502, 503, 504})
_HOPELESS = (httpx.UnsupportedProtocol, httpx.LocalProtocolError)
_LONGEST_PAUSE = 5.0
_SPENT = httpx.ByteStream(b"")
_jitter = random.SystemRandom()  # the global generator is the experiment's, and must not move
Body = dict[str, Any] | bytes | None


class Connection:
    """What a client and its sessions and studies share."""

    def __init__(self, pools: Pools, api_key: str | None, retry_for: float) -> None:
        self.pools, self._api_key, self._retry_for = pools, api_key, retry_for
        self._has_answered = False
        self.limits: dict[str, int] = {}  # the server's, once a large step has asked
        self.unsent: dict[Any, Any] = {}  # what `explore` has decoded, until it is stored
        self.http = http = pools.first  # requests are built with it, and may be sent by another
        # httpx parses a URL and merges headers anew for each request, at a tenth of its cost.
        self._url = functools.lru_cache(4096)(lambda path: http.build_request("GET", path).url)
        http.headers["Accept"] = f"{RAW}, */*"
        key = os.environ.get("LATENT_SCOUT_API_KEY", "") if api_key is None else api_key
        if key := key.strip():
            http.headers["Authorization"] = f"Bearer {key}"
        self._headers = httpx.Request("GET", http.base_url, headers=http.headers).headers.raw
        self._extensions = {"timeout": http.timeout.as_dict()}

    def __reduce__(self) -> tuple[Any, ...]:
        """A key from the environment stays there: a pickle may end up in a shared checkpoint."""
        return Connection, (self.pools, self._api_key, self._retry_for)

    def call(self, method: str, path: str, body: Body = None, **query: Any) -> Plan[Any]:
        response = yield from self.send(method, path, body, reply := io.BytesIO(), **query)
        if response.headers.get("content-type") == RAW:
            return from_raw(reply)
        return json.loads(text) if (text := reply.getvalue().decode()) else None

    def send(
        self, method: str, path: str, body: Body, into: BinaryIO, **query: Any
    ) -> Plan[httpx.Response]:
        """Send until there is an answer. One key goes with every try, so a write happens once."""
        request = self._request(method, path, body, query)
        first_failure = None
        for attempt in itertools.count():
            pause = 0.02 * 2 ** min(attempt, 10)
            failure: ScoutError
            try:
                response = yield Exchange(request, into)
            except httpx.TransportError as error:
                address = self.http.base_url.copy_with(userinfo=b"")
                failure = TransportError(f"No answer from {address}: {error!r}")
                # A server that was never reached is more likely a wrong address than a restart.
                is_absent = isinstance(error, httpx.ConnectError) and not self._has_answered
                if isinstance(error, _HOPELESS) or (is_absent and attempt >= 7):
                    raise failure from error
            else:
                self._has_answered = True
                # It refers to itself through its stream, so its request would wait for the GC.
                response.stream = _SPENT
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

    def _request(self, method: str, path: str, body: Body, query: dict[str, Any]) -> httpx.Request:
        content, headers = to_json(body) if isinstance(body, dict) else body or b"", self._headers
        if method != "GET":
            headers = [
                *headers,
                (b"content-type", b"application/json"),
                (b"content-length", b"%d" % len(content)),
                (b"idempotency-key", os.urandom(16).hex().encode()),
            ]
        try:
            request = httpx.Request(
                method,
                self._url(path),
                params=(json.loads(to_json(query)) or None) if query else None,
                headers=headers,
                stream=httpx.ByteStream(
                    content
                ),  # given a stream, httpx takes the headers as whole
                extensions=self._extensions,
            )
        except (httpx.InvalidURL, UnicodeEncodeError) as error:
            raise InvalidRequestError(f"This cannot be sent in a URL: {error}") from None
        request.read()
        return request
