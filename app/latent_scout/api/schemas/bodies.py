"""Request bodies."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from latent_scout.api.schemas import fields
from latent_scout.api.schemas.arrays import Dtype, Encoding, Matrices, Spreads, Vectors
from latent_scout.engine.steps.drawing import DrawOptions
from latent_scout.engine.steps.opening import Opening
from latent_scout.engine.steps.verdicts import Verdicts
from latent_scout.errors import InvalidInput
from latent_scout.log.config import Stated
from latent_scout.log.session import session_id
from latent_scout.sampling.router_forms import FORMS, RouterForm

MOST_PROMPTS = 32_768
_A_ROW_EACH = Field(min_length=1, max_length=MOST_PROMPTS, fail_fast=True)
Prompts = Annotated[list[fields.Prompt], _A_ROW_EACH]
WarmFrom = Annotated[
    fields.StudyName | None, Field(description="A study whose experience a new study starts from.")
]


def example(**body: Any) -> ConfigDict:
    return ConfigDict(json_schema_extra={"examples": [body]})


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Router(Body):
    mu: Vectors | None = Field(None, description="The router's mean.")
    L: Matrices | None = Field(None, description="An invertible factor of its covariance, L Lᵀ.")
    cov: Matrices | None = Field(None, description="Its covariance, which may be singular.")
    std: Spreads | None = Field(None, description="Its standard deviations, or one for all.")
    logvar: Spreads | None = Field(None, description="The logarithms of its variances.")

    @property
    def has_router(self) -> bool:
        return any(getattr(self, name) is not None for name in ("mu", *FORMS))

    def router_form(self, count: int = 1) -> RouterForm:
        given = [name for name in FORMS if getattr(self, name) is not None]
        if self.mu is None:
            raise InvalidInput("is required, with one of L, cov, std or logvar", "mu")
        if len(given) != 1:
            got = " and ".join(given) or "none"
            raise InvalidInput(
                f"must come with exactly one of L, cov, std or logvar; got {got}", "mu"
            )
        return RouterForm.of(self.mu, given[0], getattr(self, given[0]), count)


class _Method(Body):
    method: fields.MethodName | None = Field(None, description="See GET /v1/methods.")
    params: fields.Params | None = Field(None, description="The method's parameters.")


class _Settings(_Method):
    seed: fields.Seed | None = Field(None, description="Default: a random one.")
    strategies: fields.Strategies | None = Field(None, description="The labels you expect.")

    def stated(self) -> Stated:
        strategies = tuple(dict.fromkeys(self.strategies)) if self.strategies else None
        return Stated(self.method, self.params, self.seed, strategies)


class DrawBody(_Method):
    model_config = example(n=4)

    n: int = Field(1, ge=1, le=2**31, description="How many latents, for each session.")
    worker: fields.Worker | None = Field(None, description="Who decodes them, for credit.")
    encoding: Encoding = "json"
    dtype: Dtype = "float64"

    def options(self) -> DrawOptions:
        return DrawOptions(self.n, self.method, self.params, self.worker)


class OpenBody(_Settings, _Router):
    model_config = example(prompt="HumanEval/0", study="ckpt-1200", mu=[0, 0], std=[1, 1])

    mu: Vectors = Field(description="The router's mean.")
    prompt: fields.Prompt | None = Field(None, description="Without it, the session is always new.")
    study: fields.StudyName | None = Field(None, description="Its sessions learn from each other.")
    warm_from: WarmFrom = None

    def opening(self) -> Opening:
        id = session_id(self.study, self.prompt.text if self.prompt else None)
        form, stated = self.router_form(), self.stated()
        return Opening(self.study, [id], [self.prompt], form, stated, None, self.warm_from)


class RouterBody(_Router):
    model_config = example(mu=[0.1, -0.2], logvar=[0, -0.5])

    mu: Vectors = Field(description="The router's mean.")
    round: fields.Number | None = Field(None, description="Default: the current round plus one.")


class LabelsBody(Body):
    model_config = example(ids=[0, 1, 2], labels=["recursion", "loop", None], failed=[3])

    ids: fields.IdList = []
    labels: fields.LabelList = Field([], description="One for each id; null is an invalid decode.")
    failed: fields.IdList | None = Field(None, description="Ids that were never decoded.")
    outputs: fields.Outputs | None = Field(None, description="Each decode's text.")
    scores: fields.Scores | None = Field(None, description="Each decode's score: higher is better.")
    overwrite: bool = False

    def verdicts(self) -> Verdicts:
        return Verdicts.of(self.ids, self.labels, self.failed, self.outputs, self.scores)


class ImportBody(Body):
    model_config = example(z=[[0.3, -1.2], [1.5, 0.4]], labels=["loop", None])

    z: Matrices = Field(description="n × d latents that were drawn elsewhere.")
    labels: fields.LabelList | None = Field(None, description="Without them, they are pending.")
    outputs: fields.Outputs | None = None
    scores: fields.Scores | None = None
    worker: fields.Worker | None = None


class BulkOpenBody(_Settings, _Router):
    model_config = example(prompts=["a", "b"], mu=[[0, 0], [1, 0]], std=[[1, 1], [1, 2]])

    prompts: Prompts = Field(description="The router is one for all, or has a row for each.")
    round: fields.Number | None = Field(None, description="Such as the training step.")
    warm_from: WarmFrom = None

    def opening(self, study: str) -> Opening:
        ids = [session_id(study, prompt.text) for prompt in self.prompts]
        form = self.router_form(len(ids)) if self.has_router else None
        return Opening(study, ids, self.prompts, form, self.stated(), self.round, self.warm_from)


class BulkDrawBody(DrawBody, BulkOpenBody):
    model_config = example(prompts=["a", "b"], mu=[[0, 0], [1, 0]], std=[[1, 1], [1, 2]], n=2)


class BulkLabelsBody(Body):
    model_config = example(
        prompts=["a", "b"], ids=[[0, 1], [0, 1]], labels=[["x", "y"], ["x", None]]
    )

    prompts: Prompts | None = None
    sessions: Annotated[list[fields.SessionId], _A_ROW_EACH] | None = Field(
        None, description="Their ids, in place of prompts."
    )
    ids: Annotated[list[fields.IdList], fields.FailFast]
    labels: Annotated[list[fields.LabelList], fields.FailFast]
    failed: Annotated[list[fields.IdList], fields.FailFast] | None = None
    outputs: Annotated[list[fields.Outputs | None], fields.FailFast] | None = None
    scores: Annotated[list[fields.Scores | None], fields.FailFast] | None = None
    overwrite: bool = False

    def session_ids(self, study: str) -> list[str]:
        if (self.prompts is None) == (self.sessions is None):
            raise InvalidInput("is required, or else sessions, and not both", "prompts")
        return self.sessions or [session_id(study, prompt.text) for prompt in self.prompts or ()]

    def verdicts(self, count: int) -> list[Verdicts]:
        tables = {name: getattr(self, name) for name in ("ids", "labels")}
        tables |= {n: getattr(self, n) or [None] * count for n in ("failed", "outputs", "scores")}
        for name, rows in tables.items():
            if len(rows) != count:
                raise InvalidInput(
                    f"must have a row for each of {count} prompts; got {len(rows)}", name
                )
        return list(map(Verdicts.of, *tables.values()))


class RelabelBody(Body):
    model_config = example(labels={"For Loop": "loop"})

    labels: fields.Renames = Field(description="From each old name to its new one.")


Reward = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class CreditBody(Body):
    model_config = example(states=[["a", "b", "c"], ["a", "b"]], rewards=[[1, 1, 1], [1, 1]])

    states: list[fields.LabelList] = Field(description="Policies × steps.", fail_fast=True)
    rewards: Annotated[list[Annotated[list[Reward], fields.FailFast]], fields.FailFast] | None = (
        None
    )
