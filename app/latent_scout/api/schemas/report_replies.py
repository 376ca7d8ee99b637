"""The shapes of reports and comparisons, for the OpenAPI document."""

from typing import Any, Generic, Literal, TypeVar

from pydantic import Field

from latent_scout.api.schemas.replies import Page, Reply

T = TypeVar("T")


class ListedStudy(Reply):
    name: str
    dim: int
    method: str | None = Field(description="Of its oldest session.")
    sessions: int
    labels_received: int = Field(description="In all rounds, those deleted since included.")
    created: float = Field(description="Unix time.")
    updated: float = Field(description="It may lag a draw by a minute.")


class StudyPage(Page):
    studies: list[ListedStudy]


class Estimate(Reply):
    mean: float
    low: float | None = Field(description="Of a 95% interval; null where none would hold.")
    high: float | None


class CurvePoint(Estimate):
    k: int
    sessions: int = Field(description="Those with at least k labels, which the mean is over.")
    common: bool = Field(description="Whether nine sessions in ten have k labels.")
    solved: float = Field(description="The share of prompts with a valid label by then.")


class ReportPoint(CurvePoint):
    fully_covered: float | None = Field(description="The share that was complete by k labels.")


class LabelFrequency(Reply):
    label: str
    count: int
    share: float = Field(description="Of the labelled samples, invalid ones included.")
    sessions: int


class Spellings(Reply):
    labels: list[str] = Field(description="The first is the one to keep.")
    counts: list[int]


class CalibrationBin(Reply):
    predicted: float
    observed: float
    count: int


class StudyReport(Reply):
    study: str
    dim: int
    sessions: int
    labelled_sessions: int
    declared_sessions: int = Field(description="Labelled sessions that declare their strategies.")
    rounds: dict[str, int] | None = Field(description="The `first` and `last` round reported.")
    issued: int
    labelled: int
    invalid: int
    pending: int = Field(description="Of all rounds, unless `round` is given.")
    failed: int
    invalid_rate: float | None
    fully_covered: float | None = Field(description="A share of `declared_sessions`.")
    solved: float | None = Field(description="The share of labelled sessions with a valid label.")
    methods: dict[str, int] = Field(description="The samples that each method issued.")
    common_k: int
    curve: list[ReportPoint]
    distinct: int = Field(description="Labels in the whole study.")
    labels: list[LabelFrequency] = Field(description="The commonest.")
    similar_labels: list[Spellings] = Field(description="But for case, spacing or punctuation.")
    suggested_relabel: dict[str, str] = Field(description="What `relabel` takes to merge them.")
    diagnosis: dict[str, Any]
    calibration: list[CalibrationBin] = Field(description="Of `p_new`, on held-out rounds.")
    notes: list[str]


class Both(Reply, Generic[T]):
    study: T
    baseline: T


class Saving(Reply):
    k: int | float
    coverage: float
    baseline_decodes: float
    value: float = Field(description="`baseline_decodes` ÷ k.")
    lower_bound: bool = Field(description="The baseline never reached this coverage.")
    low: float | None
    high: float | None = Field(description="Null where it lies past the baseline's last decode.")


class Tested(Reply):
    difference: Estimate
    p_value: float | None = Field(description="Two-sided; null where none would hold.")


class DifferenceTest(Tested):
    name: Literal["sign-flip", "Welch", "runs"]
    k: int


class Solved(Tested, Both[float]):
    k: int


class EqualTotal(Tested):
    decodes: float = Field(description="The mean a prompt, on each side.")
    sessions: Both[int]
    coverage: Both[float]
    saving: Saving | None


class ComparisonPoint(Reply):
    k: int
    coverage: float
    difference: Estimate | None
    saving: Saving | None


class Comparison(Reply):
    study: str = Field(description="Several names are joined by commas.")
    baseline: str
    studies: Both[list[str]]
    runs: Both[int] = Field(description="Studies that share a seed count once.")
    paired: bool
    sessions: Both[int] = Field(description="The prompts compared.")
    left_out: Both[int]
    stopped_early: bool = Field(description="Too many are left out for an interval to hold.")
    verdict: Literal["saving", "loss", "unclear"] | None
    no_interval: str | None = Field(description="Why there is none, and how to get one.")
    solved: Solved | None = Field(description="The share of prompts with a valid label by k.")
    equal_total: EqualTotal | None = Field(description="Where prompts got unequal budgets.")
    curves: Both[list[CurvePoint]]
    test: DifferenceTest | None
    saving: Saving | None
    by_k: list[ComparisonPoint]
    invalid_rate: Both[float | None]
    summary: str
    notes: list[str]


class LatentPoint(Reply):
    id: int
    x: float
    y: float
    label: str | None
    status: Literal["pending", "labelled", "invalid", "failed"]


class LatentPlane(Reply):
    round: int
    total: int
    axes: Literal["coordinates", "study", "session"] = Field(
        description="z itself, or the directions learned from the study's or the session's labels."
    )
    points: list[LatentPoint] = Field(description="The round's first thousand samples.")
