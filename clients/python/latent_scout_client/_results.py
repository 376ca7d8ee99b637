"""What calls return."""

from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from typing import Any, TypeVar, cast

import numpy as np

from latent_scout_client._arrays import unpack

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class _Drawn:
    ids: np.ndarray
    z: np.ndarray
    method: str
    model_version: int | None
    notes: list[str]
    _packed_u: dict[str, Any] = field(repr=False)

    @cached_property
    def u(self) -> np.ndarray:
        """The whitened latents, with z = mu + L u. Few callers look, so they are decoded late."""
        return unpack(self._packed_u)


@dataclass(frozen=True, eq=False)
class Draw(_Drawn):
    """n `ids`, and `z` and `u` of shape n × d."""

    round: int
    diagnostics: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class BulkDraw(_Drawn):
    """B × n `ids`, and `z` and `u` of shape B × n × d."""

    prompts: list[str]
    sessions: list[str]
    rounds: list[int]


@dataclass(slots=True)
class Coverage:
    """`fraction` to `unexpected` need declared strategies; `counts` and `curve`, `coverage()`."""

    round: int
    issued: int
    labelled: int
    invalid: int
    pending: int
    failed: int
    distinct: int
    entropy: float
    missing_mass: float | None
    chao1: float | None
    p_new: float | None = None
    fraction: float | None = None
    missing: list[str] | None = None
    samples_to_full: int | None = None
    unexpected: list[str] | None = None
    counts: dict[str, int] | None = None
    curve: list[int] | None = None


@dataclass(frozen=True, eq=False)
class Sample:
    id: int
    status: str
    label: str | list[str] | None
    method: str
    worker: str | None
    u: np.ndarray
    z: np.ndarray
    diagnostics: dict[str, Any]


@dataclass(frozen=True)
class Credit:
    """Rows are policies. For a session they are its `workers`, and steps are the samples `ids`."""

    leave_one_out: list[int]
    weights: list[list[float]]
    rewards: list[list[float]] | None
    support: int
    entropy: float
    overlap: float
    unique_fraction: float
    workers: list[str | None] | None = None
    ids: list[list[int]] | None = None


def build(kind: type[T], reply: dict[str, Any], **replaced: Any) -> T:
    """Fields that a newer server adds are passed over."""
    known = _field_names(cast(type, kind))
    if not reply.keys() <= known:
        reply = {name: value for name, value in reply.items() if name in known}
    return kind(**reply | replaced)


def drawn(kind: type[T], reply: dict[str, Any], **more: Any) -> T:
    ids, z = np.array(reply["ids"]), unpack(reply["z"])
    return build(kind, reply, ids=ids, z=z, _packed_u=reply["u"], **more)


def sample(reply: dict[str, Any]) -> Sample:
    return build(Sample, reply, u=unpack(reply["u"]), z=unpack(reply["z"]))


@cache
def _field_names(kind: Any) -> frozenset[str]:
    return frozenset(field.name for field in fields(kind))
