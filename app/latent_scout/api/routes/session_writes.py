"""The routes that change one session."""

from fastapi import Request, Response

from latent_scout.api.draw_reply import single_draw
from latent_scout.api.routing import new_router, write
from latent_scout.api.schemas import bodies, replies
from latent_scout.api.schemas.fields import SessionPath
from latent_scout.api.schemas.replies import Json
from latent_scout.api.service import Lane
from latent_scout.engine.steps import adopting, drawing, labelling, opening, studies
from latent_scout.engine.steps.verdicts import Verdicts
from latent_scout.engine.work import Outcome, Work
from latent_scout.errors import InvalidInput
from latent_scout.log.describing import describe_with_notes

router = new_router("sessions")
_QUICK_SAMPLES = 64


@router.post("/v1/sessions/{session_id}/next", response_model=replies.Draw)
async def next_latents(
    request: Request, session_id: SessionPath, body: bodies.DrawBody
) -> Response:
    """Draw the next latents. Each joins the history at once, so later draws account for it."""
    return await write(
        request,
        [session_id],
        lambda work: drawing.draw_for_session(work, session_id, body.options()),
        lambda outcomes: single_draw(outcomes[0], body),
        _lane(body.n),
        needs_latents=True,
    )


@router.post("/v1/sessions/{session_id}/labels", response_model=replies.Summary)
async def label_samples(
    request: Request, session_id: SessionPath, body: bodies.LabelsBody
) -> Response:
    """Say which strategy each decode used. Labels may come late, and in any order."""
    return await write(
        request,
        [session_id],
        lambda work: labelling.label(
            work, work.session(session_id), body.verdicts(), body.overwrite
        ),
        lambda outcomes: Json(outcomes[0].summary()),
        _lane(len(body.ids)),
    )


@router.post(
    "/v1/sessions",
    status_code=201,
    response_model=replies.Session,
    responses={200: {"model": replies.Session, "description": "It existed already."}},
)
async def open_session(request: Request, body: bodies.OpenBody) -> Response:
    """Open a prompt's session. The same study and prompt again give the same session."""
    asked = body.opening()

    def reply(outcomes: list[Outcome]) -> Response:
        row, round, is_new = outcomes[0]
        return Json(describe_with_notes(row, round), 201 if is_new else 200)

    return await write(
        request,
        asked.ids,
        lambda work: opening.open_one(work, asked),
        reply,
        study=body.study,
        needs_latents=True,
    )


@router.put("/v1/sessions/{session_id}/router", response_model=replies.Session)
async def replace_router(
    request: Request, session_id: SessionPath, body: bodies.RouterBody
) -> Response:
    """Start the next round: history and coverage begin afresh, and sample ids go on."""
    return await write(
        request,
        [session_id],
        lambda work: opening.replace_router(work, session_id, body.router_form(), body.round),
        lambda outcomes: Json(describe_with_notes(outcomes[0].row, outcomes[0].round)),
        needs_latents=True,
    )


@router.post("/v1/sessions/{session_id}/samples", response_model=replies.Imported)
async def import_samples(
    request: Request, session_id: SessionPath, body: bodies.ImportBody
) -> Response:
    """Add latents that were drawn elsewhere, with their labels, to the current round."""
    if body.labels is not None and len(body.labels) != len(body.z):
        shape = body.z.shape
        raise InvalidInput(f"has {len(body.labels)} entries for z of shape {shape}", "labels")

    def step(work: Work) -> list[Outcome]:
        session, labels = work.session(session_id), body.labels or []
        ids = adopting.adopt(work, session, body.z, body.worker)[: len(labels)]
        verdicts = Verdicts.of(ids, labels, None, body.outputs, body.scores)
        return labelling.label(work, session, verdicts, overwrite=False)

    def reply(outcomes: list[Outcome]) -> Response:
        return Json({"ids": list(outcomes[0].round.batches[-1].ids)} | outcomes[0].summary())

    return await write(request, [session_id], step, reply, "bulk")


@router.delete("/v1/sessions/{session_id}", status_code=204)
async def delete_session(request: Request, session_id: SessionPath) -> Response:
    """Delete a session. Its labels stop teaching its study."""
    await write(request, [session_id], lambda work: studies.delete_session(work, session_id), list)
    return Response(status_code=204)


def _lane(samples: int) -> Lane:
    return "group" if samples <= _QUICK_SAMPLES else "bulk"
