"""The routes that pick samples out of a study: the best ones, and the unlabelled ones."""

from collections.abc import Iterator
from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import StreamingResponse

from latent_scout.api.routing import new_router, service_of
from latent_scout.api.schemas import fields, replies
from latent_scout.api.schemas.arrays import Dtype, Encoding, render
from latent_scout.api.schemas.fields import StudyPath
from latent_scout.api.schemas.replies import Json, to_json
from latent_scout.reports.best import Best
from latent_scout.reports.pending import pending_page
from latent_scout.store.base import Database

router = new_router("studies")
_AFTER = "The `next` of the page before."


@router.get("/v1/studies/{study}/best", response_model=replies.BestPage)
async def best_samples(
    request: Request,
    study: StudyPath,
    round: Annotated[fields.Number | None, Query(description="Default: all rounds.")] = None,
    after: Annotated[int, Query(ge=0, lt=2**63, description=_AFTER)] = 0,
    limit: Annotated[int | None, Query(ge=1, description="Of sessions. Default: all.")] = None,
) -> Response:
    """For each prompt and valid label, the sample with the highest score, or else the first."""
    service = service_of(request)
    best = await service.query(lambda db: Best(db, study, round, after, limit))

    def chunks() -> Iterator[bytes]:
        start = b'{"best":['
        for number, rows in enumerate(best.pages(service.store)):
            yield (b"," if number else start) + to_json(rows)[1:-1]
            start = b""
        yield start + b'],"next":%b}' % to_json(best.next)

    return StreamingResponse(service.stream(chunks()), media_type="application/json")


@router.get("/v1/studies/{study}/pending", response_model=replies.PendingPage)
async def pending_samples(
    request: Request,
    study: StudyPath,
    older_than: Annotated[
        float, Query(ge=0, allow_inf_nan=False, description="Seconds since they were drawn.")
    ] = 0,
    after: Annotated[str, Query(pattern=r"^\d{1,19}-\d{1,18}$", description=_AFTER)] = "0-0",
    limit: Annotated[int, Query(ge=1, description="A page may be shorter.")] = 65_536,
    encoding: Encoding = "json",
    dtype: Dtype = "float64",
) -> Response:
    """The samples of every round that are neither labelled nor failed, a row each."""

    def look(db: Database) -> Response:
        page = pending_page(db, study, older_than, after, limit)
        return Json(page | {"z": render(page["z"], encoding, dtype) if page["ids"] else []})

    return await service_of(request).query(look)
