"""The dashboard. Its page and scripts hold no data, so they need no API key."""

import asyncio
import gzip
import hashlib
from collections.abc import Callable
from functools import cache

from fastapi import Request, Response

from latent_scout.api.routing import new_router
from latent_scout.views import page

router = new_router("pages")
_building = asyncio.Lock()  # the first visitors share one build


@router.get("/", include_in_schema=False)
async def dashboard(request: Request) -> Response:
    return _asset(request, page.dashboard_shell, "text/html")


@router.get("/static/dashboard.js", include_in_schema=False)
async def dashboard_script(request: Request) -> Response:
    return _asset(request, page.dashboard_script, "text/javascript")


@router.get("/static/charts.js", include_in_schema=False)
async def chart_script(request: Request) -> Response:
    async with _building:
        await asyncio.to_thread(_packed, page.charts)
    return _asset(request, page.charts, "text/javascript")


def _asset(request: Request, source: Callable[[], bytes], media_type: str) -> Response:
    packed, tag = _packed(source)
    headers = {
        "Content-Security-Policy": page.DASHBOARD_POLICY,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-cache",  # kept, and checked against the ETag, so upgrades show
        "Vary": "Accept-Encoding",
        "ETag": tag,
    }
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers=headers)
    if "gzip" in request.headers.get("accept-encoding", ""):
        return Response(packed, 200, headers | {"Content-Encoding": "gzip"}, media_type)
    return Response(source(), 200, headers, media_type)


@cache
def _packed(source: Callable[[], bytes]) -> tuple[bytes, str]:
    return gzip.compress(source()), f'W/"{hashlib.sha256(source()).hexdigest()[:32]}"'
