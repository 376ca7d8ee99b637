"""How requests reach endpoints.

A route that takes a body reads it here, with limits, and calls its endpoint directly. That is
several times cheaper than FastAPI's dependency solver, and the signature still feeds /docs.
"""

import asyncio
import hashlib
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, TypeVar, get_type_hints

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from latent_scout.api.problems import invalid
from latent_scout.api.schemas.fields import checked_session_id, checked_study
from latent_scout.engine.retries import Change, Retry
from latent_scout.engine.service import Service
from latent_scout.errors import InvalidInput, TooLarge
from latent_scout.log.session import Outcome

T = TypeVar("T")
_PATH_CHECKS = {"session_id": checked_session_id, "study": checked_study}
_INLINE_BYTES = 2**16  # larger bodies are parsed off the event loop
_BYTES_A_VALUE = 12  # a parsed value takes tens of bytes, so their number is limited too
_MOST_FIELDS = 64
_USE_BASE64 = "Send arrays as base64 float32, which is five times smaller, or send fewer at once"


class BodyRoute(APIRoute):
    """For endpoints with a `body`. They take `request`, `body` and path parameters only."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        endpoint, model = self.endpoint, get_type_hints(self.endpoint).get("body")
        if model is None:
            return super().get_route_handler()

        async def handle(request: Request) -> Response:
            path = {name: _PATH_CHECKS[name](text) for name, text in request.path_params.items()}
            raw = await _read_json(request)
            arguments = raw, model, "idempotency-key" in request.headers
            if len(raw) > _INLINE_BYTES:
                body, fingerprint = await asyncio.to_thread(_parse, *arguments)
            else:
                body, fingerprint = _parse(*arguments)
            request.scope["fingerprint"] = fingerprint
            return await endpoint(request=request, body=body, **path)

        return handle


def new_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=BodyRoute)


def service_of(request: Request) -> Service:
    return request.scope["state"]["service"]


def retry_of(request: Request) -> Retry | None:
    key = request.headers.get("idempotency-key")
    if key is None:
        return None
    if not 0 < len(key) <= 255:
        raise InvalidInput("must have 1 to 255 characters", "Idempotency-Key")
    scoped = f"{request.method} {request.scope['path']} {key}"
    return Retry(_digest(scoped.encode()), request.scope.get("fingerprint", b""))


async def write(
    request: Request,
    session_ids: Iterable[str],
    change: Change,
    reply: Callable[[list[Outcome]], T],
    alone: bool = False,
) -> T:
    return await service_of(request).write(session_ids, change, reply, retry_of(request), alone)


async def _read_json(request: Request) -> bytes:
    limit = service_of(request).settings.max_body_bytes
    parts, size = [], 0
    try:
        if int(request.headers.get("content-length", 0)) <= limit:
            async for part in request.stream():
                parts.append(part)
                if (size := size + len(part)) > limit:
                    break
        else:
            size = limit + 1
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut off") from None
    if size > limit:
        raise TooLarge(f"The body is over the limit of {limit} bytes. {_USE_BASE64}")
    if not size:
        return b"{}"
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type != "application/json" and not media_type.endswith("+json"):
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json")
    raw, most = b"".join(parts), max(limit // _BYTES_A_VALUE, 2**20)
    if size > most and raw.count(b",") + raw.count(b"[") + raw.count(b"{") > most:
        raise TooLarge(f"The body has more than {most} JSON values. {_USE_BASE64}")
    return raw


def _parse(raw: bytes, model: type[BaseModel], fingerprint: bool) -> tuple[Any, bytes]:
    try:
        data = from_json(raw.removeprefix(b"\xef\xbb\xbf"))  # Windows tools add that mark
    except ValueError as error:
        raise InvalidInput(
            f"The body is not well-formed JSON in UTF-8, without lone surrogates: {error}"
        ) from None
    if type(data) is not dict or len(data) > _MOST_FIELDS:
        raise InvalidInput("The body must be a JSON object with the fields that /docs lists")
    try:
        body = model.model_validate(data)
    except ValidationError as error:
        raise invalid(error.errors(include_input=False, include_url=False)) from None
    # Spacing and the order of fields are no part of what a request says.
    return body, _digest(to_json(_in_order(data))) if fingerprint else b""


def _in_order(value: Any) -> Any:
    return {k: _in_order(value[k]) for k in sorted(value)} if type(value) is dict else value


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]
