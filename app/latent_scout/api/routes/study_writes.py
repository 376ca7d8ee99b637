"""The routes that change a study: a training step's draws and labels, relabels and deletion."""

from contextlib import ExitStack

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from latent_scout.api.draw_reply import RAW, BulkDraw
from latent_scout.api.routing import new_router, service_of, write
from latent_scout.api.schemas import bodies, replies
from latent_scout.api.schemas.fields import StudyPath
from latent_scout.api.schemas.replies import Json
from latent_scout.engine.steps import drawing, labelling, opening, studies
from latent_scout.engine.work import Outcome, Work
from latent_scout.log.config import Config
from latent_scout.log.renames import renames_of
from latent_scout.memory import Share
from latent_scout.sampling.methods import METHODS
from latent_scout.store import reads

router = new_router("studies")


class _HoldingStream(StreamingResponse):
    """It holds memory until it is sent. A dependency that yields would need an event loop."""

    held: ExitStack

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with self.held:
            await super().__call__(scope, receive, send)


@router.post(
    "/v1/studies/{study}/next",
    response_model=replies.BulkDraw,
    responses={200: {"content": {RAW: {}}}},
)
async def next_for_prompts(
    request: Request, study: StudyPath, body: bodies.BulkDrawBody
) -> Response:
    """Draw for many prompts, all or nothing. Missing sessions are opened."""
    service, raw = service_of(request), RAW in request.headers.get("accept", "")
    asked = await service.call("read", lambda: body.opening(study))

    def reply(outcomes: list[Outcome]) -> Response:
        draw = BulkDraw(outcomes, body, raw)
        if draw.is_small:
            return Response(b"".join(draw.chunks()), media_type=draw.media_type)
        return _HoldingStream(service.stream(draw.chunks()), media_type=draw.media_type)

    with ExitStack() as held:
        response = await write(
            request,
            asked.ids,
            lambda work: drawing.draw_for_prompts(work, asked, body.options()),
            reply,
            "bulk",
            study=study,
            needs_latents=True,
            share=held.enter_context(Share(service.engine.memory)),
        )
        if isinstance(response, _HoldingStream):
            response.held = held.pop_all()
        return response


@router.post("/v1/studies/{study}/labels", response_model=list[replies.Summary])
async def label_for_prompts(
    request: Request, study: StudyPath, body: bodies.BulkLabelsBody
) -> Response:
    """Label the samples of many prompts, all or nothing. The reply has a summary for each."""
    ids = body.session_ids(study)
    return await write(
        request,
        ids,
        lambda work: labelling.label_many(work, ids, body.verdicts(len(ids)), body.overwrite),
        lambda outcomes: Json([outcome.summary() for outcome in outcomes]),
        "bulk",
        study=study,
    )


@router.post("/v1/studies/{study}/sessions", response_model=list[replies.Opened])
async def open_for_prompts(
    request: Request, study: StudyPath, body: bodies.BulkOpenBody
) -> Response:
    """Open sessions and rounds as `next` would, and say how far each has come. It draws nothing."""
    asked = await service_of(request).call("read", lambda: body.opening(study))

    def step(work: Work) -> list[Outcome]:
        sessions, found = opening.open_many(work, asked), work.study
        outcomes = [labelling.with_p_new(work, s, s.current, wait=True) for s in sessions]
        experience = found.inherited + found.labelled if found else 0
        return [outcome._replace(detail=[outcome.detail, experience]) for outcome in outcomes]

    def describe(outcome: Outcome) -> dict:
        p_new, experience = outcome.detail
        method = METHODS.get(body.method or Config.from_json(outcome.row.config).method)
        more = {"p_new": p_new, "experience": experience if method and method.learner else None}
        return outcome.summary() | more | {"session": outcome.row.id}

    return await write(
        request, asked.ids, step, lambda all: Json(list(map(describe, all))), "bulk", study=study
    )


@router.post("/v1/studies/{study}/relabel", response_model=replies.Relabelled)
async def relabel(request: Request, study: StudyPath, body: bodies.RelabelBody) -> Response:
    """Rename or merge labels across the study, later ones included. The originals are kept."""
    await write(
        request, [], lambda work: studies.relabel(work, study, body.labels), list, study=study
    )
    renames = await service_of(request).query(lambda db: renames_of(db, reads.study(db, study)))
    return Json({"renames": renames})


@router.delete("/v1/studies/{study}", status_code=204)
async def delete_study(request: Request, study: StudyPath) -> Response:
    """Delete a study, with its sessions and what it has learned."""
    await write(
        request, [], lambda work: studies.delete_study(work, study), list, "bulk", study=study
    )
    return Response(status_code=204)
