"""A generation server that asks latent-scout, by plain REST, which latents to decode."""

import argparse
import os
from typing import Any, Protocol

import httpx
import uvicorn
from fastapi import FastAPI, HTTPException
from pydantic import BaseModel, Field
from travel import label_of


class Model(Protocol):
    def router(self, prompt: str) -> tuple[list[float], list[float]]: ...

    def generate(self, prompt: str, z: list[list[float]]) -> list[str]: ...


class Ask(BaseModel, extra="forbid"):
    prompt: str = Field(min_length=1, max_length=1000)
    n: int = Field(4, ge=1, le=256)
    study: str = "travel"
    method: str | None = None
    seed: int | None = None


def create_app(model: Model, scout: httpx.Client) -> FastAPI:
    app = FastAPI(title="Generation server")

    def post(path: str, **body: Any) -> Any:
        try:
            reply = scout.post(path, json=body)
        except httpx.TransportError as error:
            raise HTTPException(502, f"No answer from latent-scout at {scout.base_url}") from error
        if reply.is_error:
            # 409 and 422 are about what the caller asked for; the rest are this server's trouble.
            status = reply.status_code if reply.status_code in (409, 422) else 502
            raise HTTPException(status, f"latent-scout: {reply.text}")
        return reply.json()

    @app.post("/generate")
    def generate(ask: Ask) -> dict[str, Any]:
        mu, std = model.router(ask.prompt)
        # The same study and prompt give the same session, so this server keeps no state.
        session = post("/v1/sessions", mu=mu, std=std, **ask.model_dump(exclude={"n"}))
        path = f"/v1/sessions/{session['id']}"
        draw = post(f"{path}/next", n=ask.n)
        try:
            texts = model.generate(ask.prompt, draw["z"])
        except Exception:
            post(f"{path}/labels", failed=draw["ids"])  # never decoded, so they cost nothing
            raise
        labels = [label_of(text) for text in texts]
        coverage = post(f"{path}/labels", ids=draw["ids"], labels=labels)
        return {"texts": texts, "labels": labels, "coverage": coverage}

    return app


def add_scout_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scout", default="http://127.0.0.1:8000", help="latent-scout's URL")


def connect(url: str) -> httpx.Client:
    key = os.environ.get("LATENT_SCOUT_API_KEY", "").strip()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Client(base_url=url, headers=headers, timeout=60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--port", type=int, default=8001)
    add_scout_option(parser)
    args = parser.parse_args()
    from soft_prefix import SoftPrefixModel  # only this part needs torch

    with connect(args.scout) as scout:
        uvicorn.run(create_app(SoftPrefixModel(args.model), scout), port=args.port)


if __name__ == "__main__":
    main()
