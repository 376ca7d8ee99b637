"""Read a JSON body within the limits, for FastAPI to validate."""

import hashlib
from contextlib import suppress
from typing import Any

from fastapi import Request
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json, to_json
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from latent_scout.api.service import Service
from latent_scout.errors import InvalidInput, TooLarge

_INLINE_BYTES = 2**16  # larger bodies are parsed off the event loop
_BYTES_A_VALUE = 12  # a parsed value takes tens of bytes, so their number is limited too
_MOST_FIELDS = 64


class JsonRequest(Request):
    fingerprint = b""  # of what the body says, where the request has an Idempotency-Key
    _raw: bytes
    _parsed: Any

    @classmethod
    async def read(cls, plain: Request, model: type[BaseModel], service: Service) -> "JsonRequest":
        raw = await _read(plain, service.settings.max_body_bytes)
        if not raw:
            raw, MutableHeaders(scope=plain.scope)["content-type"] = b"{}", "application/json"
        request = cls(plain.scope, plain.receive)
        request._raw = raw
        if len(raw) > _INLINE_BYTES:
            await service.call("read", lambda: request._parse(model))
        else:
            request._parse(None)
        return request

    async def body(self) -> bytes:
        return self._raw

    async def json(self) -> Any:
        return self._parsed

    def _parse(self, model: type[BaseModel] | None) -> None:
        """With a `model`, FastAPI gets an instance, which it need not validate on the loop."""
        try:
            data = from_json(self._raw.removeprefix(b"\xef\xbb\xbf"))  # Windows tools add that mark
        except ValueError as error:
            raise InvalidInput(
                f"The body is not well-formed JSON in UTF-8, without lone surrogates: {error}"
            ) from None
        if type(data) is not dict or len(data) > _MOST_FIELDS:
            raise InvalidInput("The body must be a JSON object with the fields that /docs lists")
        if "idempotency-key" in self.headers:
            self.fingerprint = digest(to_json(_in_order(data)))
        self._parsed = data
        with suppress(ValidationError):  # FastAPI reports it, after the route's dependencies
            self._parsed = model.model_validate(data) if model else data


def digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


async def _read(request: Request, limit: int) -> bytes:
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
        raise TooLarge(f"The body is over the limit of {limit} bytes. Send fewer prompts at once")
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if size and media_type != "application/json" and not media_type.endswith("+json"):
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json")
    raw, most = b"".join(parts), max(limit // _BYTES_A_VALUE, 2**20)
    if size > most and raw.count(b",") + raw.count(b"[") + raw.count(b"{") > most:
        packing = "" if b'"shape"' in raw else ", or send arrays as base64"
        raise TooLarge(f"The body has more than {most} JSON values. Send fewer at once{packing}")
    return raw


def _in_order(value: Any) -> Any:
    """Spacing and the order of fields are no part of what a request says."""
    return {k: _in_order(value[k]) for k in sorted(value)} if type(value) is dict else value
