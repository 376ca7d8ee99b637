"""What a session was opened with: its method, parameters, seed and declared strategies."""

import secrets
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property, lru_cache
from typing import Any

import orjson
from pydantic import TypeAdapter, ValidationError

from latent_scout.errors import Conflict, InvalidInput
from latent_scout.log.renames import Renames, renamed
from latent_scout.sampling.base import Method
from latent_scout.sampling.methods import DEFAULT_METHOD, METHODS, why_missing


@dataclass(frozen=True)
class Stated:
    """The settings in a request. None is what it left out."""

    method: str | None = None
    params: Mapping[str, Any] | None = None
    seed: int | None = None
    strategies: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Config:
    """Plain data, so that it can be read where its method is no longer installed."""

    method: str
    params: dict[str, Any]
    seed: int
    strategies: tuple[str, ...] | None

    @classmethod
    def of(cls, stated: Stated) -> "Config":
        name = stated.method or DEFAULT_METHOD
        # 53 bits survive a JSON reader that has only doubles.
        seed = secrets.randbits(53) if stated.seed is None else stated.seed
        return cls(name, asdict(resolve_params(name, stated.params or {})), seed, stated.strategies)

    @staticmethod
    @lru_cache(maxsize=256)
    def from_json(text: bytes) -> "Config":
        data = orjson.loads(text)
        return Config(**data | {"strategies": data["strategies"] and tuple(data["strategies"])})

    @cached_property
    def json(self) -> bytes:
        return orjson.dumps(self.describe())

    def describe(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def choose(self, name: str | None, params: Mapping[str, Any] | None) -> tuple[Method, Any]:
        """One draw's method. The session's parameters carry over only to its own method."""
        name = name or self.method
        if name not in METHODS:
            raise Conflict(f"{why_missing(name)}. Install it, or name another method", "method")
        own = self.params if name == self.method else {}
        return METHODS[name], resolve_params(name, own | dict(params or {}))

    def check_agrees(self, stated: Stated, renames: Renames) -> None:
        if stated.method not in (None, self.method):
            raise _differs("method", self.method)
        if stated.params and self.choose(None, stated.params) != self.choose(None, None):
            raise _differs("params", orjson.dumps(self.params).decode())
        if stated.seed not in (None, self.seed):
            raise _differs("seed", self.seed)
        declared, own = stated.strategies, self.strategies or ()
        if (
            declared
            and declared != own
            and {*renamed(declared, renames)} != {*renamed(own, renames)}
        ):
            raise _differs("strategies", f"{len(own)} declared")


def resolve_params(method: str, given: Mapping[str, Any]) -> Any:
    return _validated(method, orjson.dumps(given))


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
