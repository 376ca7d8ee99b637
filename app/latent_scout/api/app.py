"""Put the service together."""

import asyncio
import gc
import sys
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI

from latent_scout.api import openapi
from latent_scout.api.middleware.access import Access
from latent_scout.api.middleware.express import Express
from latent_scout.api.middleware.front import Front
from latent_scout.api.problems import handle_errors
from latent_scout.api.routes import (
    about,
    credit,
    pages,
    probes,
    reports,
    session_reads,
    session_writes,
    study_writes,
    transfers,
)
from latent_scout.engine.service import Service
from latent_scout.settings import Settings, load_settings

_READING_THREADS = 6  # each may hold a connection to the store, so more cores must not mean more
_ROUTE_MODULES = (
    session_writes,
    study_writes,
    session_reads,
    reports,
    transfers,
    credit,
    pages,
    about,
    probes,
)


def create_app(settings: Settings | None = None) -> FastAPI:
    settings = settings or load_settings()
    api_key = settings.api_key.get_secret_value() if settings.api_key else None

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Any]]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_READING_THREADS))
        with closing(Service(settings)) as service:
            _keep_pauses_short()
            yield {"service": service}

    app = FastAPI(
        title="latent-scout",
        summary="Picks a generator's next latent, so that fewer decodes find more strategies.",
        version=version("latent-scout"),
        routes=[route for module in _ROUTE_MODULES for route in module.router.routes],
        lifespan=lifespan,
        redoc_url=None,
    )
    handle_errors(app)
    # Around the framework's own layers, so that it also sees the 500s that they send.
    app.middleware_stack = Front(
        Access(Express(app.build_middleware_stack(), app.routes), api_key), settings
    )
    generated = app.openapi
    app.openapi = cache(lambda: openapi.complete(generated(), bool(api_key)))  # type: ignore[method-assign]
    return app


def _keep_pauses_short() -> None:
    # A small request takes the GIL dozens of times, and each could wait out a bulk call's turn.
    sys.setswitchinterval(0.0005)
    # Cached sessions are many objects with no cycles, which the collector need not keep walking.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
