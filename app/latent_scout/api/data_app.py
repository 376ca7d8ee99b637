"""The routes under /v1 as an application, which the server and `latent_scout.local` both run."""

from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI

from latent_scout.api.problems import handle_errors
from latent_scout.api.routes import (
    about,
    credit,
    reports,
    session_reads,
    session_writes,
    study_reads,
    study_writes,
    transfers,
)

# Paths are tried in order, so the ones that a GPU waits for come first.
_MODULES = (
    session_writes,
    study_writes,
    session_reads,
    study_reads,
    reports,
    transfers,
    credit,
    about,
)


def data_app(*more_routers: APIRouter, **options: Any) -> FastAPI:
    app = FastAPI(
        title="latent-scout",
        summary="Picks a generator's next latent, so that fewer decodes find more strategies.",
        version=version("latent-scout"),
        docs_url=None,
        redoc_url=None,
        **options,
    )
    for router in (*(module.router for module in _MODULES), *more_routers):
        app.include_router(router)
    handle_errors(app)
    return app
