"""The routes that report on studies."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response

from latent_scout.api.routing import new_router, service_of
from latent_scout.api.schemas import fields, report_replies, table_replies
from latent_scout.api.schemas.fields import Limit, Offset, RoundQuery, SessionPath, StudyPath
from latent_scout.api.schemas.replies import Json
from latent_scout.reports.listing import study_page
from latent_scout.reports.plane import session_plane
from latent_scout.reports.reports import Reports, Side
from latent_scout.reports.rounds import LONGEST_CURVE
from latent_scout.reports.table import Sort, View
from latent_scout.store.base import Database

router = new_router("studies")
Runs = Annotated[
    list[fields.StudyName],
    Query(max_length=32, description="A study. Repeat it for several runs of one method."),
]
ReportRound = Annotated[
    fields.Number | None, Query(description="Default: each session's latest round with labels.")
]


async def _in_turn(request: Request, look: Callable[[Reports, Database], Any]) -> Response:
    return await service_of(request).report(lambda reports, db: Json(look(reports, db)))


@router.get("/v1/studies", response_model=report_replies.StudyPage)
async def list_studies(
    request: Request,
    order: Literal["oldest", "newest"] = "oldest",
    limit: Limit = 100,
    offset: Offset = 0,
) -> Response:
    """Studies, by when they were made."""
    page = partial(study_page, limit=limit, offset=offset, newest_first=order == "newest")
    return await service_of(request).query(lambda db: Json(page(db)))


@router.get("/v1/studies/{study}", response_model=report_replies.StudyReport)
async def report_on_study(
    request: Request, study: StudyPath, round: ReportRound = None
) -> Response:
    """Mean coverage with intervals, label frequencies, the diagnosis, and how `p_new` does."""
    return await _in_turn(request, lambda reports, db: reports.report(db, Side(study, round)))


@router.get("/v1/studies/{study}/sessions", response_model=table_replies.SessionTable)
async def tabulate_sessions(
    request: Request,
    study: StudyPath,
    round: ReportRound = None,
    search: Annotated[
        str, Query(max_length=500, description="Words that a prompt must have, in any case.")
    ] = "",
    sort: Sort = "oldest",
    descending: bool = False,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Response:
    """Each session's figures in one round, with the declared strategies that it lacks."""
    view = View(round, sort, descending, limit, offset)
    return await _in_turn(request, lambda reports, db: reports.table(db, study, view, search))


@router.get("/v1/studies/{study}/trend", response_model=table_replies.Trend)
async def follow_rounds(
    request: Request,
    study: StudyPath,
    k: Annotated[
        int | None, Query(ge=1, le=LONGEST_CURVE, description="Default: what nine in ten reach.")
    ] = None,
) -> Response:
    """Coverage, `solved` and the invalid rate of every round, each at the same k."""
    return await _in_turn(request, lambda reports, db: reports.trend(db, study, k))


@router.get("/v1/compare", response_model=report_replies.Comparison)
async def compare_studies(
    request: Request,
    study: Runs,
    baseline: Runs,
    k: Annotated[
        int | None, Query(ge=1, le=LONGEST_CURVE, description="The budget of `test` and `saving`.")
    ] = None,
    round: ReportRound = None,
    baseline_round: Annotated[fields.Number | None, Query(description="Default: `round`.")] = None,
) -> Response:
    """How many decodes a study saves over a baseline, paired by prompt where they share prompts."""
    own = [Side(name, round) for name in study]
    other = [Side(name, round if baseline_round is None else baseline_round) for name in baseline]
    return await _in_turn(request, lambda reports, db: reports.comparison(db, own, other, k))


@router.get("/v1/sessions/{session_id}/latents", response_model=report_replies.LatentPlane)
async def project_latents(
    request: Request, session_id: SessionPath, round: RoundQuery = None
) -> Response:
    """A round's latents, on the two directions that best separate the labels."""
    return await _in_turn(
        request,
        lambda reports, db: session_plane(db, session_id, round, partial(reports.directions, db)),
    )
