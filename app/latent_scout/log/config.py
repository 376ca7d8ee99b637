"""What a session was opened with: its method, parameters, seed and declared strategies."""

import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError

from latent_scout.errors import Conflict, InvalidInput
from latent_scout.sampling.base import Method
from latent_scout.sampling.methods import DEFAULT_METHOD, METHODS


@dataclass(frozen=True)
class Stated:
    """The settings in a request. None is what it left out."""

    method: str | None = None
    params: Mapping[str, Any] | None = None
    seed: int | None = None
    strategies: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Config:
    method: Method
    params: Any
    seed: int
    strategies: tuple[str, ...] | None

    @classmethod
    def of(cls, stated: Stated) -> "Config":
        method = METHODS[stated.method or DEFAULT_METHOD]
        # 53 bits survive a JSON reader that has only doubles.
        seed = secrets.randbits(53) if stated.seed is None else stated.seed
        return cls(method, resolve_params(method, stated.params or {}), seed, stated.strategies)

    @staticmethod
    @lru_cache(maxsize=64)
    def from_json(text: bytes) -> "Config":
        data = orjson.loads(text)
        strategies = data["strategies"] and tuple(data["strategies"])
        return Config.of(Stated(data["method"], data["params"], data["seed"], strategies))

    @cached_property
    def json(self) -> bytes:
        return orjson.dumps(self.describe())

    def describe(self) -> dict[str, Any]:
        return {
            "method": self.method.name,
            "params": asdict(self.params),
            "seed": self.seed,
            "strategies": self.strategies,
        }

    def choose(self, name: str | None, params: Mapping[str, Any] | None) -> tuple[Method, Any]:
        """One draw's method. The session's parameters carry over only to its own method."""
        if name not in (None, self.method.name):
            return METHODS[name], resolve_params(METHODS[name], params or {})
        if not params:
            return self.method, self.params
        return self.method, resolve_params(self.method, vars(self.params) | dict(params))

    def check_agrees(self, stated: Stated) -> None:
        if stated.method not in (None, self.method.name):
            raise _differs("method", self.method.name)
        if self.choose(None, stated.params)[1] != self.params:
            raise _differs("params", orjson.dumps(self.params).decode())
        if stated.seed not in (None, self.seed):
            raise _differs("seed", self.seed)
        declared = stated.strategies
        if declared not in (None, self.strategies) and {*(declared or ())} != {
            *(self.strategies or ())
        }:
            raise _differs("strategies", f"{len(self.strategies or ())} declared")


def resolve_params(method: Method, given: Mapping[str, Any]) -> Any:
    return _validated(method.name, orjson.dumps(given))


@lru_cache
def params_adapter(name: str) -> TypeAdapter:
    return TypeAdapter(METHODS[name].params)


@lru_cache(maxsize=256)
def _validated(name: str, given: bytes) -> Any:
    known = [field.name for field in fields(METHODS[name].params)]
    for key in orjson.loads(given):
        if key not in known:
            takes = ", ".join(known) or "no parameters"
            raise InvalidInput(
                f"is not a parameter of {name}, which takes {takes}", f"params.{key}"
            )
    try:
        return params_adapter(name).validate_json(given, strict=True)
    except ValidationError as error:
        problems = error.errors()
        field = ".".join(map(str, ("params", *problems[0]["loc"][:1])))
        messages = [p["msg"] for p in problems if p["loc"][:1] == problems[0]["loc"][:1]]
        raise InvalidInput(", or: ".join(messages).removeprefix("Value error, "), field) from None


def _differs(field: str, existing: object) -> Conflict:
    return Conflict(
        f"differs from that of this prompt's existing session ({existing}). "
        "Leave it out, use another study, or delete the session",
        field,
    )
