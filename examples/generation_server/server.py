"""A generation server that asks latent-scout, by plain REST, which latents to decode."""

import argparse
import os
import threading
from pathlib import Path
from typing import Any, Literal, Protocol

import httpx
import uvicorn
from fastapi import FastAPI, HTTPException
from labels import add_labeller_option, labellers
from problems import FIT, HINTS, MEASURE, Problem, load
from pydantic import BaseModel, Field
from solver import Solution

LATENT = Path(__file__).with_name("latent.safetensors")


class Generator(Protocol):
    dim: int

    def decode(self, problems: list[Problem], z: list[list[float]]) -> list[Solution]: ...

    def sample(
        self, problems: list[Problem], temperature: float, hints: list[str]
    ) -> list[Solution]: ...


class Ask(BaseModel, extra="forbid"):
    prompts: list[str] = Field(min_length=1, max_length=1024, description="Signatures")
    n: int = Field(4, ge=1, le=256)
    study: str = Field("code", pattern=r"^\w[\w.-]*$")
    labeller: Literal["strategy", "program"] = "strategy"
    method: str | None = None
    seed: int | None = None
    warm_from: str | None = None
    temperature: float | None = Field(None, gt=0, le=10, description="Sample, and ignore z")
    hints: bool = Field(False, description="With a temperature: ask for each approach in turn")


def create_app(generator: Generator, known: list[Problem], scout: httpx.Client) -> FastAPI:
    app = FastAPI(title="Generation server")
    by_signature = {problem.signature: problem for problem in known}
    one_batch_at_a_time = threading.Lock()

    def post(path: str, **body: Any) -> Any:
        try:
            reply = scout.post(path, json=body)
        except httpx.TransportError as error:
            raise HTTPException(502, f"No answer from latent-scout at {scout.base_url}") from error
        if reply.is_error:
            # These three are about what the caller asked for; the rest are this server's trouble.
            status = reply.status_code if reply.status_code in (404, 409, 422) else 502
            raise HTTPException(status, f"latent-scout: {reply.text}")
        return reply.json()

    def solve(ask: Ask, draw: dict[str, Any]) -> list[Solution]:
        rows = [by_signature[prompt] for prompt in ask.prompts for _ in range(ask.n)]
        with one_batch_at_a_time:
            if ask.temperature is None:
                return generator.decode(rows, [z for row in draw["z"] for z in row])
            ids = [number for row in draw["ids"] for number in row]
            hints = [HINTS[number % len(HINTS)] for number in ids] if ask.hints else []
            return generator.sample(rows, ask.temperature, hints)

    @app.post("/generate")
    def generate(ask: Ask) -> dict[str, Any]:
        if unknown := [prompt for prompt in ask.prompts if prompt not in by_signature]:
            raise HTTPException(422, f"No problem has the signature {unknown[0]!r}")
        if ask.hints and ask.temperature is None:
            raise HTTPException(422, "`hints` needs a `temperature`")
        path = f"/v1/studies/{ask.study}"
        options = ask.model_dump(include={"n", "method", "seed", "warm_from"}, exclude_none=True)
        # The same study and prompt give the same session, so this server need not track them.
        draw = post(f"{path}/next", prompts=ask.prompts, mu=[0] * generator.dim, std=1, **options)
        try:
            solutions = solve(ask, draw)
        except Exception:  # never decoded, so they cost nothing
            empty = [[]] * len(ask.prompts)
            post(f"{path}/labels", prompts=ask.prompts, ids=empty, labels=empty, failed=draw["ids"])
            raise
        rows = [solutions[first : first + ask.n] for first in range(0, len(solutions), ask.n)]
        coverage = post(
            f"{path}/labels",
            prompts=ask.prompts,
            ids=draw["ids"],
            labels=[[solution.labels[ask.labeller] for solution in row] for row in rows],
            outputs=[[solution.program for solution in row] for row in rows],
        )
        return {"solutions": [list(map(_describe, row)) for row in rows], "coverage": coverage}

    return app


def _describe(solution: Solution) -> dict[str, Any]:
    return {"output": solution.program, "tokens": len(solution.tokens), **solution.labels}


def connect(url: str) -> httpx.Client:
    key = os.environ.get("LATENT_SCOUT_API_KEY", "").strip()
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    return httpx.Client(base_url=url, headers=headers, timeout=60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scout", default="http://127.0.0.1:8000", help="latent-scout's URL")
    parser.add_argument("--port", type=int, default=8001)
    parser.add_argument("--latent", type=Path, default=LATENT, help="a file from fit.py")
    parser.add_argument("--problems", type=Path, nargs="+", default=[FIT, MEASURE])
    add_labeller_option(parser)
    args = parser.parse_args()
    known = load(*args.problems)
    from generator import SteeredGenerator  # only this part needs torch

    generator = SteeredGenerator(args.latent, labellers(args.labeller))
    with connect(args.scout) as scout:
        uvicorn.run(create_app(generator, known, scout), port=args.port, access_log=False)


if __name__ == "__main__":
    main()
