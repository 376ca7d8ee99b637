"""The shapes of a study's table of sessions and of its trend, for the OpenAPI document."""

from typing import Any

from pydantic import Field

from latent_scout.api.schemas.replies import Page, Reply


class TableRow(Reply):
    id: str
    prompt: str | int | list[dict[str, Any]] | None
    excerpt: str | None = Field(description="The prompt's start, after any shared preamble.")
    method: str
    round: int
    labelled: int
    invalid: int
    invalid_rate: float | None
    pending: int = Field(description="Of all its rounds, unless `round` is given.")
    failed: int
    distinct: int
    declared: int | None = Field(description="How many strategies it declares.")
    missing: list[str] | None = Field(description="Those that it has not found.")


class SessionTable(Page):
    sessions: list[TableRow]


class TrendPoint(Reply):
    round: int
    last_round: int = Field(description="Past 500 rounds, neighbours share a point.")
    sessions: int = Field(description="Those with k labels. `coverage` and `solved` are of these.")
    common: bool = Field(description="Whether they are nine in ten of those with any label.")
    coverage: float | None
    solved: float | None
    labelled: int
    invalid_rate: float | None
    pending: int


class Trend(Reply):
    study: str
    k: int
    rounds: list[TrendPoint]
