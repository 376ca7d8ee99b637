"""The routes are FastAPI's own, so what works on any FastAPI application works on them."""

import re

from fastapi import Depends, Header, HTTPException
from fastapi.middleware.cors import CORSMiddleware
from fastapi.testclient import TestClient

from latent_scout.api.app import create_app
from latent_scout.settings import Settings
from rest import draw, open_session, refused


def test_dependencies_and_middleware_reach_every_route(tmp_path):
    async def members_only(member: str = Header("")):
        if member != "yes":
            raise HTTPException(403, "Members only")

    app = create_app(Settings(store=str(tmp_path / "x.db")), dependencies=[Depends(members_only)])
    app.add_middleware(CORSMiddleware, allow_origins=["http://localhost"])
    with TestClient(app, "http://localhost", headers={"origin": "http://localhost"}) as http:
        for path, operations in app.openapi()["paths"].items():
            for method in operations:
                reply = http.request(method, re.sub(r"\{\w+\}", "0" * 32, path))
                assert refused(reply, 403) == "Members only"
                assert reply.headers["access-control-allow-origin"] == "http://localhost"
        http.headers["member"] = "yes"
        assert draw(http, open_session(http), 2)["ids"] == [0, 1]


def test_an_unknown_query_parameter_is_named(http):
    assert refused(http.get("/v1/sessions?studdy=a"), 422).startswith("studdy:")
    assert refused(http.post(f"{open_session(http)}/next?n=4"), 422).startswith("n:")
