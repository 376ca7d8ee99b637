"""The body of an import: the rows of an export, grouped by round."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from latent_scout.api.schemas import fields
from latent_scout.api.schemas.arrays import Matrices, Vectors
from latent_scout.api.schemas.bodies import MOST_PROMPTS, Body, WarmFrom, _Settings, example
from latent_scout.engine.steps import importing
from latent_scout.errors import InvalidInput
from latent_scout.log.round import IMPORTED
from latent_scout.sampling.base import METHOD_NAME
from latent_scout.sampling.router import Router

Name = Annotated[str, Field(pattern=METHOD_NAME)]
Note = Annotated[str, Field(max_length=1000)]
Diagnostics = Annotated[dict[str, Any], AfterValidator(fields.storable)]


class ExportedRouter(Body):
    mu: Vectors
    L: Vectors = Field(description="The factor, or only its diagonal. Columns may be zero.")
    notes: list[Note] = Field([], max_length=8, fail_fast=True)


class ExportedSample(Body):
    status: Literal["labelled", "invalid", "pending", "failed"]
    label: fields.Label = Field((), description="Only where the status is labelled.")
    output: fields.Output | None = None
    score: fields.Score | None = None
    method: Name = IMPORTED
    worker: fields.Worker | None = None
    diagnostics: Diagnostics = Field({}, description="What happened in its draw.")

    def sample(self) -> importing.Sample:
        if bool(self.label) != (self.status == "labelled"):
            raise InvalidInput("must be labelled where there is a label, and only there", "status")
        labels = self.label if self.status in ("labelled", "invalid") else None
        failed, result = self.status == "failed", (self.output, self.score)
        if labels is None and result != (None, None):
            raise InvalidInput("must be labelled or invalid, to have an output or score", "status")
        return importing.Sample(labels, failed, result, self.method, self.worker, self.diagnostics)


class ExportedPart(_Settings):
    """Consecutive samples of one round, with their session's settings."""

    session: Name = Field(description="Its id in the export.")
    prompt: fields.Prompt | None = None
    round: fields.Number = 0
    router: ExportedRouter | None = Field(None, description="Required where a round starts.")
    first_id: fields.Number = 0
    u: Matrices | None = Field(None, description="A row for each sample.")
    samples: list[ExportedSample] = Field([], fail_fast=True)

    def part(self) -> importing.Part:
        given = self.router
        if given and (given.mu.ndim != 1 or given.L.ndim > 2 or not given.L.size):
            raise InvalidInput("must have a vector mu, and a matrix L or its diagonal", "router")
        router = (Router(given.mu, given.L), given.notes) if given else None
        samples = [sample.sample() for sample in self.samples]
        session = self.session, self.prompt, self.stated()
        return importing.Part(*session, self.round, router, self.first_id, self.u, samples)


class StudyImportBody(Body):
    model_config = example(
        parts=[
            {
                "session": "first",
                "prompt": "HumanEval/0",
                "router": {"mu": [0, 0], "L": [1, 1]},
                "u": [[0.3, -1.2], [1.5, 0.4]],
                "samples": [{"status": "labelled", "label": "loop"}, {"status": "pending"}],
            }
        ]
    )

    parts: list[ExportedPart] = Field(min_length=1, max_length=MOST_PROMPTS, fail_fast=True)
    renames: fields.Renames | None = Field(None, description="The exported study's relabels.")
    warm_from: WarmFrom = None
    overwrite: bool = Field(False, description="Replace labels that differ from those here.")
