"""The routes that read sessions."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Query, Request, Response

from latent_scout.api.routing import new_router, service_of
from latent_scout.api.schemas import fields, replies
from latent_scout.api.schemas.arrays import Dtype, Encoding, render
from latent_scout.api.schemas.fields import Limit, Offset, RoundQuery, SessionPath
from latent_scout.api.schemas.replies import Json
from latent_scout.engine import reading
from latent_scout.engine.drawing import check_request_size
from latent_scout.engine.work import Work
from latent_scout.log.round import Round
from latent_scout.log.session import Session, describe_with_notes

router = new_router("sessions")


async def look_at(
    request: Request,
    session_id: str,
    number: int | None,
    look: Callable[[Work, Session, Round], Any],
) -> Response:
    """Reply with what `look` makes of one round of a session."""
    id = fields.checked_session_id(session_id)

    def operation(work: Work) -> Response:
        session = work.session(id)
        return Json(look(work, session, work.round(session, number)))

    return await service_of(request).inspect([id], operation)


@router.get("/v1/sessions", response_model=replies.SessionPage)
async def list_sessions(
    request: Request,
    study: Annotated[fields.StudyName | None, Query()] = None,
    prompt: fields.PromptQuery = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Response:
    """Sessions, oldest first, each with the coverage of its current round."""
    return await service_of(request).query(
        lambda db: Json(reading.session_page(db, study, prompt, limit, offset))
    )


@router.get("/v1/sessions/{session_id}", response_model=replies.Session)
async def get_session(
    request: Request, session_id: SessionPath, round: RoundQuery = None
) -> Response:
    return await look_at(
        request, session_id, round, lambda work, session, found: describe_with_notes(session, found)
    )


@router.get("/v1/sessions/{session_id}/coverage", response_model=replies.Coverage)
async def get_coverage(
    request: Request, session_id: SessionPath, round: RoundQuery = None
) -> Response:
    """A round's coverage, with each label's count and the curve of distinct labels."""
    return await look_at(request, session_id, round, reading.coverage)


@router.get("/v1/sessions/{session_id}/samples", response_model=replies.SamplePage)
async def list_samples(
    request: Request,
    session_id: SessionPath,
    round: RoundQuery = None,
    limit: Limit = 100,
    offset: Offset = 0,
    encoding: Encoding = "json",
    dtype: Dtype = "float64",
) -> Response:
    """A round's samples, by id."""

    def page(work: Work, session: Session, found: Round) -> dict[str, Any]:
        ids = range(found.first_id, found.next_id)[offset : offset + limit]
        check_request_size(work, len(ids), session.row.dim, "limit")
        samples = reading.samples(found, ids)
        for sample in samples:
            sample.update({name: render(sample[name], encoding, dtype) for name in ("u", "z")})
        place = {"total": found.tally.issued, "limit": limit, "offset": offset}
        return {"round": found.number, **place, "samples": samples}

    return await look_at(request, session_id, round, page)
