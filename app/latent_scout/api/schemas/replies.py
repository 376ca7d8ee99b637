"""The shapes of replies, for the OpenAPI document, and the response class that sends them."""

from typing import Annotated, Any, Literal

import orjson
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from latent_scout.api.schemas.arrays import array_schema

Prompt = str | int | list[dict[str, Any]] | None


def to_json(content: Any) -> bytes:
    return orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY)


class Json(JSONResponse):
    """Routes return this themselves, which skips FastAPI's slow generic encoder."""

    def render(self, content: Any) -> bytes:
        return to_json(content)


class Reply(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Problem(Reply):
    """RFC 9457."""

    type: str
    title: str
    status: int
    detail: str
    field: str | None = None


class Summary(Reply):
    round: int
    issued: int
    labelled: int = Field(description="Invalid decodes included.")
    invalid: int
    pending: int
    failed: int
    distinct: int
    entropy: float = Field(description="Of the valid labels, in nats.")
    missing_mass: float | None = Field(description="Good–Turing; for iid histories only.")
    chao1: float | None = Field(description="For iid histories only.")
    p_new: float | None = Field(
        None, description="The chance that the next draw finds a new label."
    )
    fraction: float | None = Field(None, description="This and the rest need declared strategies.")
    missing: list[str] | None = None
    samples_to_full: int | None = None
    unexpected: list[str] | None = None


class Coverage(Summary):
    counts: dict[str, int]
    curve: list[int] = Field(description="Entry k − 1: distinct labels in the first k labelled.")


class Imported(Summary):
    ids: list[int]


class Opened(Summary):
    session: str
    experience: int | None = Field(description="Labels to learn from; null if nothing learns.")


class ListedSession(Reply):
    id: str
    prompt: Prompt
    study: str | None
    dim: int
    round: int
    created: float = Field(description="Unix time.")
    method: str
    params: dict[str, Any]
    seed: int
    strategies: list[str] | None
    coverage: Summary


class Session(ListedSession):
    notes: list[str]


class Page(Reply):
    total: int
    limit: int
    offset: int


class SessionPage(Page):
    sessions: list[ListedSession]


class Diagnostics(Reply):
    """Methods add fields of their own."""

    attempts: int
    fallback: bool
    radius: float = Field(description="|u|.")


class _Drawn(Reply):
    u: Annotated[Any, array_schema(2, 3)]
    z: Annotated[Any, array_schema(2, 3)]
    method: str
    model_version: int | None = Field(description="Of the study's model, where one is used.")
    notes: list[str]


class Draw(_Drawn):
    ids: list[int]
    round: int
    diagnostics: list[Diagnostics]


class BulkDraw(_Drawn):
    sessions: list[str]
    ids: list[list[int]]
    rounds: list[int]


class Output(Reply):
    id: int
    output: str | None
    score: float | None


class LabelOutputs(Reply):
    label: str | None = Field(description="Null for the invalid decodes.")
    count: int
    outputs: list[Output]


class SessionOutputs(Reply):
    round: int
    labels: list[LabelOutputs]


class BestSample(Output):
    prompt: Prompt
    label: str
    session: str
    round: int


class BestPage(Reply):
    best: list[BestSample]
    next: str | None


class PendingPage(Reply):
    prompts: list[Prompt]
    sessions: list[str]
    rounds: list[int]
    ids: list[int]
    z: Annotated[Any, array_schema(2)]
    dim: int
    next: str | None


class Relabelled(Reply):
    renames: dict[str, str] = Field(description="All that are in force.")


class Sample(Output):
    status: Literal["pending", "labelled", "invalid", "failed"]
    label: str | list[str] | None
    original_label: str | list[str] | None = Field(description="Where a relabel changed it.")
    method: str
    worker: str | None
    u: Annotated[Any, array_schema(1)]
    z: Annotated[Any, array_schema(1)]
    diagnostics: Diagnostics


class SamplePage(Page):
    round: int
    samples: list[Sample]


class Credit(Reply):
    leave_one_out: list[int] = Field(description="The states that only this policy reached.")
    weights: list[list[float]]
    rewards: list[list[float]] | None
    support: int
    entropy: float
    overlap: float
    unique_fraction: float


class WorkerCredit(Credit):
    round: int
    workers: list[str | None]
    ids: list[list[int]] = Field(description="The sample that each step stands for.")


class MethodInfo(Reply):
    name: str
    summary: str
    follows_router: bool
    uses_labels: bool
    params: dict[str, Any] = Field(description="A JSON Schema.")


class Methods(Reply):
    default: str
    methods: list[MethodInfo]
