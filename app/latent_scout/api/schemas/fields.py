"""The types of fields that several routes share."""

import re
from typing import Annotated, Any

from fastapi import Path, Query
from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema

from latent_scout.coverage.tally import Labels
from latent_scout.errors import InvalidInput, NotFound
from latent_scout.log import labels
from latent_scout.sampling.methods import METHODS

_STUDY_NAME = r"^[A-Za-z0-9._-]{1,128}$"
_is_study_name = re.compile(_STUDY_NAME).fullmatch
_is_session_id = re.compile(r"[0-9a-f]{32}").fullmatch
LARGEST_ID = 2**53  # the largest integer that every JSON reader keeps whole


def checked_study(name: str) -> str:
    # URLs cannot carry "." or ".." as a path segment.
    if not _is_study_name(name) or name in (".", ".."):
        raise InvalidInput("must be 1 to 128 letters, digits, '.', '_' and '-'", "study")
    return name


def checked_session_id(text: str) -> str:
    if not _is_session_id(text):
        raise NotFound("There is no such session. Use the id that POST /v1/sessions returned")
    return text


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("cannot hold a NUL character")
    return text


def _method_name(name: str) -> str:
    if name not in METHODS:
        raise ValueError(f"must be one of {', '.join(METHODS)}")
    return name


def _parameter(value: Any) -> Any:
    if type(value) is int and abs(value) >= 2**63:
        raise ValueError("is too large")
    if type(value) not in (int, float, str) or (type(value) is str and len(value) > 64):
        raise ValueError("must be a number, or a word that the method takes")
    return value


def _worker(value: Any) -> str:
    if type(value) not in (int, str) or not 0 < len(str(value).strip()) <= 200:
        raise ValueError("must be an integer, or a name of 1 to 200 characters")
    return labels.name_of(value)


_NAME = {"type": ["string", "integer"]}
FailFast = Field(fail_fast=True)
Label = Annotated[
    Labels,
    PlainValidator(labels.normalise),
    WithJsonSchema({"anyOf": [_NAME, {"type": "array", "items": _NAME}, {"type": "null"}]}),
]
LabelList = Annotated[list[Label], FailFast]
Strategies = Annotated[
    list[Annotated[str, PlainValidator(labels.name_of), WithJsonSchema(_NAME)]],
    Field(min_length=1, max_length=4096, fail_fast=True),
]
Worker = Annotated[str, PlainValidator(_worker), WithJsonSchema(_NAME)]
Number = Annotated[int, Field(ge=0, le=LARGEST_ID)]
IdList = Annotated[list[Number], FailFast]
Seed = Annotated[int, Field(ge=0, lt=2**64)]
Prompt = Annotated[str, Field(max_length=200_000), AfterValidator(_without_nul)]
StudyName = Annotated[
    str, AfterValidator(checked_study), WithJsonSchema({"type": "string", "pattern": _STUDY_NAME})
]
MethodName = Annotated[str, AfterValidator(_method_name), WithJsonSchema({"enum": list(METHODS)})]
Params = Annotated[
    dict[
        Annotated[str, Field(max_length=64)],
        Annotated[Any, PlainValidator(_parameter), WithJsonSchema({"type": ["number", "string"]})],
    ],
    Field(max_length=32, fail_fast=True),
]

SessionPath = Annotated[str, Path(description="The `id` that opening the session returned.")]
StudyPath = Annotated[StudyName, Path(examples=["ckpt-1200"])]
RoundQuery = Annotated[Number | None, Query(description="Default: the current round.")]
# A URL is limited to 64 KiB, and a character can take 12 bytes there.
PromptQuery = Annotated[Annotated[Prompt, Field(max_length=4000)] | None, Query()]
Limit = Annotated[int, Query(ge=1, le=10_000)]
Offset = Annotated[Number, Query()]
