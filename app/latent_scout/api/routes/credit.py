"""Marginal coverage credit, for a session's workers or for anyone's rollouts."""

import asyncio

from fastapi import Request, Response

from latent_scout.api.routes.session_reads import look_at
from latent_scout.api.routing import new_router
from latent_scout.api.schemas import bodies, replies
from latent_scout.api.schemas.fields import RoundQuery, SessionPath
from latent_scout.api.schemas.replies import Json
from latent_scout.credit import team_credit
from latent_scout.engine.reading import worker_credit

router = new_router("credit")


@router.get("/v1/sessions/{session_id}/credit", response_model=replies.WorkerCredit)
async def session_credit(
    request: Request, session_id: SessionPath, round: RoundQuery = None
) -> Response:
    """Which of a session's workers add coverage, and which only repeat the others."""
    return await look_at(
        request, session_id, round, lambda work, session, found: worker_credit(found)
    )


@router.post("/v1/credit", response_model=replies.Credit)
async def rollout_credit(request: Request, body: bodies.CreditBody) -> Response:
    """Credit for one rollout of parallel policies, and their rewards shared out by it."""
    return await asyncio.to_thread(lambda: Json(team_credit(body.states, body.rewards)))
