"""What an orchestrator and a monitor ask: is it alive, is it ready, and how is it doing."""

import asyncio

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool

from latent_scout.api import metrics
from latent_scout.api.routing import new_router, service_of

router = new_router("service")


@router.get("/healthz")
async def liveness() -> dict[str, str]:
    """The process is running. The store is not asked, since a restart would not bring it back."""
    return {"status": "ok"}


@router.get("/readyz")
async def readiness(request: Request) -> dict[str, str]:
    """The store answers, and its disk has room. Otherwise, 503."""
    # Callers share one check, on a thread that long reports cannot take.
    state = request.app.state
    if not hasattr(state, "store_check") or state.store_check.done():
        state.store_check = asyncio.create_task(
            run_in_threadpool(service_of(request).store.check_ready)
        )
    await asyncio.shield(state.store_check)
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def prometheus_metrics() -> Response:
    """Prometheus metrics, added up over this server's workers."""
    return Response(metrics.render(), media_type=metrics.MEDIA_TYPE)
