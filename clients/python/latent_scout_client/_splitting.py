"""Send a step whole if it fits in one request, and in parts if it does not."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from latent_scout_client._arrays import to_json
from latent_scout_client._connection import Connection
from latent_scout_client._errors import APIError, NotFoundError, ScoutError, TooLargeError
from latent_scout_client._plans import Plan

_SMALL = 2**20  # bytes or numbers. Less than this is sent without asking for the limits


def in_parts(
    connection: Connection,
    path: str,
    count: int,
    body_of: Callable[[slice], dict[str, Any]],
    each: Mapping[str, int] = {},
) -> Plan[list[Any]]:
    """The replies, in order. `each` has what one of the `count` rows takes of some limits.

    Only the server can judge its other limits, so a part that it finds too large is halved.
    """
    replies: list[Any] = []
    start, rows = 0, count
    if count * max(each.values(), default=0) > _SMALL:
        limits = yield from _limits(connection)
        fitting = (limits[name] // size for name, size in each.items() if size and name in limits)
        rows = max(min([count, *fitting]), 1)
    while start < count or not replies:
        rows = min(rows, count - start)
        try:
            content = to_json(body_of(slice(start, start + rows)))
            # A server need not read a body that is too large, and its refusal may then be lost.
            if rows > 1 and len(content) > _SMALL:
                most = (yield from _limits(connection)).get("max_body_bytes", len(content))
                if len(content) > most:
                    rows = max(int(0.9 * rows * most / len(content)), 1)
                    continue
            replies.append((yield from connection.call("POST", path, content)))
            start += rows
        except ScoutError as error:
            if not (isinstance(error, TooLargeError) and rows > 1):
                raise _after(start, error) from None
            rows = (rows + 1) // 2
    return replies


def _limits(connection: Connection) -> Plan[dict[str, int]]:
    if not connection.limits:
        with suppress(NotFoundError):  # an older server
            connection.limits = yield from connection.call("GET", "/v1/limits")
    return connection.limits


def _after(done: int, error: ScoutError) -> ScoutError:
    """The server counts rows from the start of its part."""
    if done:
        message = str(error)
        if isinstance(error, APIError):
            row = r"\b(prompts|sessions|ids|labels|outputs|scores|failed)\[(\d+)\]"
            message = re.sub(row, lambda at: f"{at[1]}[{int(at[2]) + done}]", message)
        error.args = (f"{message}. The step went in parts, and its first {done} rows are stored",)
    return error
