"""The routes that change a study: a training step's draws and labels, and deletion."""

from collections.abc import Sequence

from fastapi import Request, Response

from latent_scout.api.draw_reply import RAW, bulk_draw
from latent_scout.api.routing import new_router, retry_of, service_of, write
from latent_scout.api.schemas import bodies, replies
from latent_scout.api.schemas.fields import StudyPath
from latent_scout.api.schemas.replies import Json
from latent_scout.engine import bulk, opening
from latent_scout.engine.labelling import summary_of
from latent_scout.errors import InvalidInput
from latent_scout.log.session import session_id

router = new_router("studies")


@router.post(
    "/v1/studies/{study}/next",
    response_model=replies.BulkDraw,
    responses={200: {"content": {RAW: {}}}},
)
async def next_for_prompts(
    request: Request, study: StudyPath, body: bodies.BulkDrawBody
) -> Response:
    """Draw for many prompts, all or nothing. Missing sessions are opened."""
    prompts = _by_session_id(study, body.prompts)
    form = body.router_form(len(prompts)) if body.has_router else None
    return await write(
        request,
        prompts,
        lambda work: bulk.draw(
            work, study, prompts, form, body.round, body.stated(), body.options()
        ),
        lambda outcomes: bulk_draw(outcomes, body, RAW in request.headers.get("accept", "")),
        alone=True,
    )


@router.post("/v1/studies/{study}/labels", response_model=list[replies.Summary])
async def label_for_prompts(
    request: Request, study: StudyPath, body: bodies.BulkLabelsBody
) -> Response:
    """Label the samples of many prompts, all or nothing. The reply has a summary for each."""
    ids = list(_by_session_id(study, body.prompts))
    return await write(
        request,
        ids,
        lambda work: bulk.label(work, ids, body.verdicts(), body.overwrite),
        lambda outcomes: Json([summary_of(outcome) for outcome in outcomes]),
        alone=True,
    )


@router.delete("/v1/studies/{study}", status_code=204)
async def delete_study(request: Request, study: StudyPath) -> Response:
    """Delete a study, with its sessions and what it has learned."""
    await service_of(request).delete(
        [], lambda work: opening.delete_study(work, study), retry_of(request)
    )
    return Response(status_code=204)


def _by_session_id(study: str, prompts: Sequence[str]) -> dict[str, str]:
    by_id = {session_id(study, prompt): prompt for prompt in prompts}
    if len(by_id) < len(prompts):
        raise InvalidInput("must be distinct. For more samples of a prompt, raise n", "prompts")
    return by_id
