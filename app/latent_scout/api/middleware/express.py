"""The two calls that a GPU waits for skip the framework's layers, which cost as much as a draw."""

from collections.abc import Iterable

from fastapi import Request
from starlette.exceptions import HTTPException
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from latent_scout.api.problems import problem_for
from latent_scout.api.routing import BodyRoute
from latent_scout.errors import ScoutError

_PATHS = ("/v1/sessions/{session_id}/next", "/v1/sessions/{session_id}/labels")


class Express:
    """It calls the routes' own handlers, so they behave as they would without it."""

    def __init__(self, app: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        self._app = app
        self._routes = [
            (route, route.get_route_handler())
            for route in routes
            if isinstance(route, BodyRoute) and route.path in _PATHS
        ]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for route, handle in self._routes if scope.get("method") == "POST" else ():
            if match := route.path_regex.fullmatch(scope["path"]):
                scope["route"], scope["path_params"] = route, match.groupdict()
                try:
                    response = await handle(Request(scope, receive))
                except Exception as error:
                    await problem_for(error)(scope, receive, send)
                    if not isinstance(error, ScoutError | HTTPException):
                        raise  # so that it is logged
                else:
                    await response(scope, receive, send)
                return
        await self._app(scope, receive, send)
