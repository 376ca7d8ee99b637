"""The routes are FastAPI's own, so what works on any FastAPI application works on them."""

import asyncio
import re
from contextlib import closing

import httpx
from fastapi import Depends, Header, HTTPException
from fastapi.middleware.cors import CORSMiddleware

from latent_scout.api.app import create_app
from latent_scout.api.service import Service
from latent_scout.settings import Settings
from rest import open_session, refused


def test_dependencies_and_middleware_reach_every_route(tmp_path):
    async def members_only(member: str = Header("")):
        if member != "yes":
            raise HTTPException(403, "Members only")

    settings = Settings(store=str(tmp_path / "x.db"))
    app = create_app(settings, dependencies=[Depends(members_only)])
    app.add_middleware(CORSMiddleware, allow_origins=["http://localhost"])

    async def send(method, path, **headers):
        async def with_state(scope, receive, send):
            await app(scope | {"state": {"service": service}}, receive, send)

        async with httpx.AsyncClient(transport=httpx.ASGITransport(with_state)) as http:
            headers["origin"] = "http://localhost"
            return await http.request(method, f"http://localhost{path}", headers=headers)

    with closing(Service(settings)) as service:
        for path, operations in app.openapi()["paths"].items():
            for method in operations:
                reply = asyncio.run(send(method, re.sub(r"\{\w+\}", "0" * 32, path)))
                assert refused(reply, 403) == "Members only"
                assert reply.headers["access-control-allow-origin"] == "http://localhost"
        refused(asyncio.run(send("POST", f"/v1/sessions/{'0' * 32}/next", member="yes")), 404)


def test_an_unknown_query_parameter_is_named(http):
    assert refused(http.get("/v1/sessions?studdy=a"), 422).startswith("studdy:")
    assert refused(http.post(f"{open_session(http)}/next?n=4"), 422).startswith("n:")
