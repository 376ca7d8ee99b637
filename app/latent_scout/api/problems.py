"""Every error leaves in one shape (RFC 9457). It names the field, and never echoes the input."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from latent_scout.api.schemas.replies import Json
from latent_scout.errors import InvalidInput, ScoutError, TooMuchAtOnce, Unavailable

MEDIA_TYPE = "application/problem+json"
_LONGEST_NAME = 64
log = logging.getLogger(__name__)


def problem(
    status: int,
    detail: str,
    field: str | None = None,
    headers: Mapping[str, str] | None = None,
    kind: str = ScoutError.kind,
) -> Json:
    title = HTTPStatus(status).phrase
    body = {
        "type": kind,
        "title": title,
        "status": status,
        "detail": detail,
        "field": field,
    }
    retry = {"Retry-After": "1"} if status in (429, 503) else {}
    return Json(body, status, {**retry, **(headers or {})}, MEDIA_TYPE)


def _invalid(errors: Sequence[Mapping[str, Any]]) -> InvalidInput:
    """The first of pydantic's errors."""
    # A misspelt field explains a missing one.
    error = next((e for e in errors if e["type"] == "extra_forbidden"), errors[0])
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, InvalidInput):
        message = cause.message
    elif error["type"] == "extra_forbidden":
        message = "is not a field of this request. Check its spelling against /docs"
    else:
        message = error["msg"].removeprefix("Value error, ")
    parts = (f"[{p}]" if type(p) is int else f".{p[:_LONGEST_NAME]}" for p in error["loc"][1:])
    is_many = error["type"] == "too_long" and error["loc"][1:] in (("prompts",), ("sessions",))
    kind = TooMuchAtOnce if is_many else InvalidInput
    return kind(message, "".join(parts).removeprefix(".") or None)


def problem_for(error: Exception) -> Json:
    if isinstance(error, RequestValidationError):
        error = _invalid(error.errors())
    if isinstance(error, Unavailable):
        log.warning("%s (%s)", error, error.__cause__)
    if isinstance(error, ScoutError):
        return problem(error.status, str(error), error.field, kind=error.kind)
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, headers=error.headers)
    return problem(500, "The server failed unexpectedly. Its log has the cause")


def handle_errors(app: FastAPI) -> None:
    async def reply(request: Request, error: Exception) -> Json:
        return problem_for(error)

    for kind in (ScoutError, RequestValidationError, HTTPException, Exception):
        app.add_exception_handler(kind, reply)
