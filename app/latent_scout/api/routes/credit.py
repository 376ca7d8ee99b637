"""Marginal coverage credit, for a session's workers or for anyone's rollouts."""

from fastapi import Request, Response

from latent_scout.api.routing import inspect, new_router, service_of
from latent_scout.api.schemas import bodies, replies
from latent_scout.api.schemas.fields import RoundQuery, SessionPath
from latent_scout.api.schemas.replies import Json
from latent_scout.credit import team_credit
from latent_scout.reports.workers import worker_credit

router = new_router("credit")


@router.get("/v1/sessions/{session_id}/credit", response_model=replies.WorkerCredit)
async def session_credit(
    request: Request, session_id: SessionPath, round: RoundQuery = None
) -> Response:
    """Which of a session's workers add coverage, and which only repeat the others."""
    return await inspect(
        request, session_id, lambda work, session: Json(worker_credit(work.ledger(session, round)))
    )


@router.post("/v1/credit", response_model=replies.Credit)
async def rollout_credit(request: Request, body: bodies.CreditBody) -> Response:
    """Credit for one rollout of parallel policies, and their rewards shared out by it."""
    return await service_of(request).call(
        "read", lambda: Json(team_credit(body.states, body.rewards))
    )
