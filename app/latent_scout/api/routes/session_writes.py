"""The routes that change one session."""

from fastapi import Request, Response

from latent_scout.api.draw_reply import single_draw
from latent_scout.api.routing import new_router, retry_of, service_of, write
from latent_scout.api.schemas import bodies, replies
from latent_scout.api.schemas.fields import SessionPath, checked_session_id
from latent_scout.api.schemas.replies import Json
from latent_scout.engine import drawing, labelling, opening
from latent_scout.engine.work import Work
from latent_scout.errors import InvalidInput
from latent_scout.log.session import Outcome, describe_with_notes
from latent_scout.log.session import session_id as id_of

router = new_router("sessions")


@router.post(
    "/v1/sessions",
    status_code=201,
    response_model=replies.Session,
    responses={200: {"model": replies.Session, "description": "It existed already."}},
)
async def open_session(request: Request, body: bodies.OpenBody) -> Response:
    """Open a prompt's session. The same study and prompt again give the same session."""
    id, form, stated = id_of(body.study, body.prompt), body.router_form(), body.stated()

    def change(work: Work) -> list[Outcome]:
        return [opening.open_session(work, id, body.study, body.prompt, form, stated)]

    def reply(outcomes: list[Outcome]) -> Response:
        session, round, is_new = outcomes[0]
        return Json(describe_with_notes(session, round), 201 if is_new else 200)

    return await write(request, [id], change, reply)


@router.post("/v1/sessions/{session_id}/next", response_model=replies.Draw)
async def next_latents(
    request: Request, session_id: SessionPath, body: bodies.DrawBody
) -> Response:
    """Draw the next latents. Each joins the history at once, so later draws account for it."""
    return await write(
        request,
        [session_id],
        lambda work: drawing.draw(work, [work.session(session_id)], body.options()),
        lambda outcomes: single_draw(outcomes[0], body),
    )


@router.post("/v1/sessions/{session_id}/labels", response_model=replies.Summary)
async def label_samples(
    request: Request, session_id: SessionPath, body: bodies.LabelsBody
) -> Response:
    """Say which strategy each decode used. Labels may come late, and in any order."""
    verdicts = body.verdicts()
    return await write(
        request,
        [session_id],
        lambda work: [labelling.label(work, work.session(session_id), verdicts, body.overwrite)],
        lambda outcomes: Json(labelling.summary_of(outcomes[0])),
    )


@router.put("/v1/sessions/{session_id}/router", response_model=replies.Session)
async def replace_router(
    request: Request, session_id: SessionPath, body: bodies.RouterBody
) -> Response:
    """Start the next round: history and coverage begin afresh, and sample ids go on."""
    form = body.router_form()
    return await write(
        request,
        [session_id],
        lambda work: [opening.replace_router(work, session_id, form, body.round)],
        lambda outcomes: Json(describe_with_notes(outcomes[0].session, outcomes[0].round)),
    )


@router.post("/v1/sessions/{session_id}/samples", response_model=replies.Imported)
async def import_samples(
    request: Request, session_id: SessionPath, body: bodies.ImportBody
) -> Response:
    """Add latents that were drawn elsewhere, with their labels, to the current round."""
    labels = body.labels
    if labels is not None and len(labels) != len(body.z):
        raise InvalidInput(f"has {len(labels)} entries for z of shape {body.z.shape}", "labels")

    def change(work: Work) -> list[Outcome]:
        session = work.session(session_id)
        ids = drawing.import_latents(work, session, body.z, body.worker)
        verdicts = labelling.Verdicts(dict(zip(ids, labels or (), strict=False)))
        return [labelling.label(work, session, verdicts, overwrite=False)]

    def reply(outcomes: list[Outcome]) -> Response:
        ids = list(outcomes[0].round.batches[-1].ids)
        return Json({"ids": ids} | labelling.summary_of(outcomes[0]))

    return await write(request, [session_id], change, reply, alone=True)


@router.delete("/v1/sessions/{session_id}", status_code=204)
async def delete_session(request: Request, session_id: SessionPath) -> Response:
    """Delete a session. Its labels stop teaching its study."""
    id = checked_session_id(session_id)
    await service_of(request).delete(
        [id], lambda work: opening.delete_session(work, id), retry_of(request)
    )
    return Response(status_code=204)
