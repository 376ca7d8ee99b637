"""The types of fields that several routes share."""

import math
import re
import sys
from typing import Annotated, Any

import orjson
from fastapi import Path, Query
from pydantic import AfterValidator, Field, PlainValidator, WithJsonSchema

from latent_scout.coverage.tally import Labels
from latent_scout.errors import InvalidInput, NotFound
from latent_scout.log import labels
from latent_scout.log.renames import MOST_RENAMES
from latent_scout.log.session import Prompt as GivenPrompt
from latent_scout.sampling.methods import METHODS, why_missing

_STUDY_NAME = r"^[A-Za-z0-9._-]{1,128}$"
_is_study_name = re.compile(_STUDY_NAME).fullmatch
_is_session_id = re.compile(r"[0-9a-f]{32}").fullmatch
LONGEST_PROMPT, MOST_OUTPUT_BYTES = 200_000, 2**18
LARGEST_ID = 2**53  # the largest integer that every JSON reader keeps whole


def _checked_study(name: str) -> str:
    # URLs cannot carry "." or ".." as a path segment.
    if not _is_study_name(name) or name in (".", ".."):
        raise InvalidInput("must be 1 to 128 letters, digits, '.', '_' and '-'", "study")
    return name


def _checked_session_id(text: str) -> str:
    if not _is_session_id(text):
        raise NotFound("There is no such session. Use the id that POST /v1/sessions returned")
    return text


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("cannot hold a NUL character")
    return text


def storable(value: Any) -> Any:
    try:
        orjson.dumps([[[value]]])  # as deep as it will lie in an event or a reply
    except orjson.JSONEncodeError as error:
        raise ValueError(f"cannot be stored: {error}") from None
    return value


def _prompt(value: Any) -> GivenPrompt:
    if type(value) is str:
        prompt = GivenPrompt(_without_nul(value))
    elif type(value) is int or (type(value) is list and set(map(type, value)) == {dict}):
        prompt = GivenPrompt(
            orjson.dumps(storable(value), option=orjson.OPT_SORT_KEYS).decode(), True
        )
    else:
        raise ValueError("must be text, an integer, or a list of chat messages, which are objects")
    if len(prompt.text) > LONGEST_PROMPT:
        raise ValueError(f"is limited to {LONGEST_PROMPT} characters. Send its id or a hash")
    return prompt


def _output(text: Any) -> bytes:
    if type(text) is not str:
        raise ValueError("must be text, or null. Send anything else as JSON text")
    if len(data := text.encode()) > MOST_OUTPUT_BYTES:
        raise ValueError(f"an output is limited to {MOST_OUTPUT_BYTES} bytes. Send a part of it")
    return data


def _score(value: Any) -> float:
    if type(value) not in (int, float, bool) or not abs(value) <= sys.float_info.max:
        raise ValueError("must be a finite number. Send null where there is no score")
    return float(value)


def _method_name(name: str) -> str:
    if name not in METHODS:
        raise ValueError(f"must be one of {', '.join(METHODS)}; {why_missing(name[:64])}")
    return name


def _parameter(value: Any) -> Any:
    if type(value) is int and abs(value) >= 2**63:
        raise ValueError("is too large")
    if type(value) is float and not math.isfinite(value):  # it would be stored as null
        raise ValueError("must be finite, and is NaN or infinity")
    if type(value) in (list, dict) or (type(value) is str and len(value) > labels.LONGEST_LABEL):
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
LabelName = Annotated[str, PlainValidator(labels.name_of), WithJsonSchema(_NAME)]
Renames = Annotated[dict[LabelName, LabelName], Field(max_length=MOST_RENAMES)]
Strategies = Annotated[
    list[LabelName],
    Field(min_length=1, max_length=4096, fail_fast=True),
]
Worker = Annotated[str, PlainValidator(_worker), WithJsonSchema(_NAME)]
Number = Annotated[int, Field(ge=0, le=LARGEST_ID)]
IdList = Annotated[list[Number], FailFast]
Seed = Annotated[int, Field(ge=0, lt=2**64)]
Prompt = Annotated[
    GivenPrompt,
    PlainValidator(_prompt),
    WithJsonSchema({"anyOf": [_NAME, {"type": "array", "items": {"type": "object"}}]}),
]
SessionId = Annotated[str, AfterValidator(_checked_session_id)]
Output = Annotated[bytes, PlainValidator(_output), WithJsonSchema({"type": "string"})]
Score = Annotated[float, PlainValidator(_score), WithJsonSchema({"type": "number"})]
Outputs = Annotated[list[Output | None], FailFast]
Scores = Annotated[list[Score | None], FailFast]
StudyName = Annotated[
    str, AfterValidator(_checked_study), WithJsonSchema({"type": "string", "pattern": _STUDY_NAME})
]
MethodName = Annotated[str, AfterValidator(_method_name), WithJsonSchema({"enum": list(METHODS)})]
Params = Annotated[
    dict[
        Annotated[str, Field(max_length=64)],
        Annotated[
            Any,
            PlainValidator(_parameter),
            WithJsonSchema({"type": ["number", "string", "boolean", "null"]}),
        ],
    ],
    Field(max_length=32),
]

SessionPath = Annotated[SessionId, Path(description="The `id` that opening the session returned.")]
StudyPath = Annotated[StudyName, Path()]
RoundQuery = Annotated[Number | None, Query(description="Default: the current round.")]
# A URL is limited to 64 KiB, and a character can take 12 bytes there.
PromptQuery = Annotated[
    Annotated[str, Field(max_length=4000), AfterValidator(_without_nul)] | None, Query()
]
Limit = Annotated[int, Query(ge=1, le=10_000)]
Offset = Annotated[Number, Query()]
