"""The routes that take a study out of one server, and into another."""

from typing import Literal

from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from latent_scout.api.export_formats import FORMATS
from latent_scout.api.routing import new_router, service_of, write
from latent_scout.api.schemas.arrays import render
from latent_scout.api.schemas.fields import StudyPath
from latent_scout.api.schemas.import_body import StudyImportBody
from latent_scout.api.schemas.replies import Json, Reply
from latent_scout.engine.steps import importing
from latent_scout.engine.work import Outcome, Work
from latent_scout.reports import exporting

router = new_router("transfers")


class StudyImported(Reply):
    added: int = Field(description="Samples that were new here.")
    present: int = Field(description="Samples that the study had already.")
    overwritten: int = Field(description="Those of them whose label, output or score changed.")
    merged: int = Field(description="Labels that the export's relabels have newly renamed here.")


@router.get(
    "/v1/studies/{study}/export",
    response_class=StreamingResponse,
    responses={200: {"content": {form.media_type: {} for form in FORMATS.values()}}},
)
async def export_study(
    request: Request, study: StudyPath, format: Literal["jsonl", "csv"] = "jsonl"
) -> Response:
    """One row a sample, of every round. In the last row of a whole file, `row` is `total_rows`."""
    service, form = service_of(request), FORMATS[format]
    contents = await service.query(lambda db: exporting.contents_of(db, study))
    headers = {
        "Content-Disposition": f'attachment; filename="{study}.{format}"',
        "X-Total-Rows": str(contents.total_rows),
    }
    rows = map(_with_routers_rendered, exporting.rows_of(service.store, contents))
    chunks = form.chunks(rows, exporting.COLUMNS)
    return StreamingResponse(service.stream(chunks), headers=headers, media_type=form.media_type)


@router.post("/v1/studies/{study}/import", response_model=StudyImported)
async def import_into_study(request: Request, study: StudyPath, body: StudyImportBody) -> Response:
    """Add exported samples, all or nothing. Those that the study has already are skipped."""
    ids = [id for p in body.parts for id in importing.possible_ids(study, p.session, p.prompt)]

    def step(work: Work) -> list[Outcome]:
        parts = [part.part() for part in body.parts]
        options = body.renames or {}, body.overwrite, body.warm_from
        return importing.import_parts(work, study, parts, *options)

    def reply(outcomes: list[Outcome]) -> Response:
        # A receipt of format 1 has only the first count.
        counts = [o.detail if isinstance(o.detail, list) else [o.detail, 0, 0] for o in outcomes]
        added, overwritten, merged = zip(*counts, strict=True)
        present = sum(len(part.samples) for part in body.parts) - sum(added)
        changed = {"overwritten": sum(overwritten), "merged": merged[0]}
        return Json({"added": sum(added), "present": present} | changed)

    return await write(request, ids, step, reply, "bulk", study=study)


def _with_routers_rendered(row: exporting.Row) -> exporting.Row:
    """A dense factor can have millions of numbers, which `render` prints without a long pause."""
    for router in filter(None, (row["router"], row["next_router"])):
        if router["L"].ndim == 2:
            router["L"] = render(router["L"], "json", "float64")
    return row
