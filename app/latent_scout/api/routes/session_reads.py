"""The routes that read sessions."""

from typing import Annotated

from fastapi import Query, Request, Response

from latent_scout.api.routing import inspect, new_router, service_of
from latent_scout.api.schemas import fields, replies
from latent_scout.api.schemas.arrays import Dtype, Encoding, render
from latent_scout.api.schemas.fields import Limit, Offset, RoundQuery, SessionPath
from latent_scout.api.schemas.replies import Json
from latent_scout.engine import limits
from latent_scout.engine.steps.labelling import with_p_new
from latent_scout.engine.work import Work
from latent_scout.log import describing
from latent_scout.log.session import Session
from latent_scout.reports import best
from latent_scout.reports.listing import session_page
from latent_scout.store import reads

router = new_router("sessions")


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
        lambda db: Json(session_page(db, study, prompt, limit, offset))
    )


@router.get("/v1/sessions/{session_id}", response_model=replies.Session)
async def get_session(
    request: Request, session_id: SessionPath, round: RoundQuery = None
) -> Response:
    def look(work: Work, session: Session) -> Response:
        return Json(describing.describe_with_notes(session.row, work.round(session, round)))

    return await inspect(request, session_id, look)


@router.get("/v1/sessions/{session_id}/coverage", response_model=replies.Coverage)
async def get_coverage(
    request: Request, session_id: SessionPath, round: RoundQuery = None
) -> Response:
    """A round's coverage, with each label's count and the curve of distinct labels."""

    def look(work: Work, session: Session) -> Response:
        ledger = work.ledger(session, round)
        counts = dict(sorted(ledger.tally.counts.items(), key=lambda item: (-item[1], item[0])))
        summary = with_p_new(work, session, ledger, wait=True).summary()
        return Json(summary | {"counts": counts, "curve": ledger.tally.curve()})

    return await inspect(request, session_id, look)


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

    def look(work: Work, session: Session) -> Response:
        found = work.round(session, round)
        ids = found.ids[offset : offset + limit]
        limits.check_samples(work.settings, len(ids), session.row.dim, "limit")
        with work.read() as db:
            outputs = reads.outputs(db, [(session.row.key, ids.start, ids.stop - 1)])
        samples = describing.samples(found, ids, outputs)
        for sample in samples:
            sample.update({name: render(sample[name], encoding, dtype) for name in ("u", "z")})
        place = {"total": found.tally.issued, "limit": limit, "offset": offset}
        return Json({"round": found.number, **place, "samples": samples})

    return await inspect(request, session_id, look)


@router.get("/v1/sessions/{session_id}/outputs", response_model=replies.SessionOutputs)
async def list_outputs(
    request: Request,
    session_id: SessionPath,
    round: RoundQuery = None,
    limit: Annotated[int, Query(ge=1, le=100, description="For each label.")] = 5,
) -> Response:
    """What a round's decodes gave, for each of its 200 commonest labels, best first."""

    def look(work: Work, session: Session) -> Response:
        ledger = work.ledger(session, round)
        with work.read() as db:
            return Json({"round": ledger.number, "labels": best.by_label(db, ledger, limit)})

    return await inspect(request, session_id, look)
