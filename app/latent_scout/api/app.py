"""Put the service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import cache
from typing import Any

from fastapi import FastAPI

from latent_scout.api import openapi
from latent_scout.api.data_app import data_app
from latent_scout.api.middleware.access import Access
from latent_scout.api.middleware.front import Front
from latent_scout.api.routes import docs, pages, probes
from latent_scout.api.service import Service
from latent_scout.settings import Settings, load_settings


def create_app(settings: Settings | None = None, **options: Any) -> FastAPI:
    """`options` go to FastAPI, such as `dependencies` for every route."""
    settings = settings or load_settings()
    api_key = settings.api_key.get_secret_value() if settings.api_key else None

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[dict[str, Any]]:
        with closing(Service(settings)) as service:
            yield {"service": service}

    app = data_app(pages.router, docs.router, probes.router, lifespan=lifespan, **options)
    app.add_middleware(Access, api_key=api_key)
    app.add_middleware(Front, settings=settings)
    generated = app.openapi
    app.openapi = cache(lambda: openapi.complete(generated(), bool(api_key)))  # type: ignore[method-assign]
    return app
