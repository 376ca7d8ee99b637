"""The routers' class of route, and the ways from a route into the engine."""

from collections.abc import Callable, Collection, Coroutine, Iterator
from typing import Any, TypeVar, get_type_hints

from fastapi import APIRouter, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.routing import APIRoute

from latent_scout.api.json_request import JsonRequest, digest
from latent_scout.api.service import Lane, Service
from latent_scout.engine.job import Job, Retry
from latent_scout.engine.work import Outcome, Work
from latent_scout.errors import InvalidInput
from latent_scout.log.session import Session

T = TypeVar("T")


class StrictRoute(APIRoute):
    """FastAPI's own route, behind two checks: the query's names, and the body's size and syntax."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, known = super().get_route_handler(), set(_query_names(self.dependant))
        model = get_type_hints(self.endpoint).get("body")

        async def checked(request: Request) -> Response:
            if request.scope["query_string"] and self.path.startswith("/v1"):
                for name in request.query_params.keys() - known:
                    takes = ", ".join(sorted(known)) or "none"
                    raise InvalidInput(
                        f"is not a query parameter here. It takes {takes}", name[:64]
                    )
            if model is not None:
                request = await JsonRequest.read(request, model, service_of(request))
            return await handle(request)

        return checked


def new_router(tag: str) -> APIRouter:
    return APIRouter(tags=[tag], route_class=StrictRoute)


def service_of(request: Request) -> Service:
    return request.scope["state"]["service"]


async def write(
    request: Request,
    ids: Collection[str],
    step: Callable[[Work], list[Outcome]],
    reply: Callable[[list[Outcome]], T],
    lane: Lane = "quick",
    **more: Any,
) -> T:
    """Run a `Job`, with the request's Idempotency-Key. `more` are its other fields."""
    job = Job(ids, step, reply, retry=_retry_of(request), **more)
    return await service_of(request).run(job, lane)


async def inspect(request: Request, id: str, look: Callable[[Work, Session], T]) -> T:
    """Read a session through the engine's cache. Its writes wait meanwhile."""
    job: Job[T] = Job([id], lambda work: look(work, work.session(id)), lambda seen: seen)
    return await service_of(request).run(job, "bulk")


def _retry_of(request: Request) -> Retry | None:
    key = request.headers.get("idempotency-key")
    if key is None:
        return None
    if not 0 < len(key) <= 255:
        raise InvalidInput("must have 1 to 255 characters", "Idempotency-Key")
    scoped = f"{request.method} {request.scope['path']} {key}"
    return Retry(digest(scoped.encode()), getattr(request, "fingerprint", b""))


def _query_names(dependant: Dependant) -> Iterator[str]:
    yield from (parameter.alias for parameter in dependant.query_params)
    for dependency in dependant.dependencies:
        yield from _query_names(dependency)
