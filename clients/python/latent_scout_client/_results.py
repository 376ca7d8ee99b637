"""What calls return."""

from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from typing import Any, Literal, TypeVar, cast

import numpy as np

from latent_scout_client._arrays import unpack

T = TypeVar("T")
Dtype = Literal["float64", "float32"]
Prompt = Any  # text, an integer, or a list of chat messages


@dataclass(frozen=True, eq=False)
class _Drawn:
    ids: np.ndarray
    z: np.ndarray
    method: str
    model_version: int | None
    notes: list[str]
    _packed_u: list[dict[str, Any]] = field(repr=False)

    @cached_property
    def u(self) -> np.ndarray:
        """The whitened latents, with z = mu + L u. Few callers look, so they are decoded late."""
        return unpack(*self._packed_u)


@dataclass(frozen=True, eq=False)
class Draw(_Drawn):
    """n `ids`, and `z` and `u` of shape n × d."""

    round: int
    diagnostics: list[dict[str, Any]]


@dataclass(frozen=True, eq=False)
class BulkDraw(_Drawn):
    """B × n `ids`, and `z` and `u` of shape B × n × d."""

    prompts: list[Prompt]
    sessions: list[str]
    rounds: list[int]


@dataclass(frozen=True, eq=False)
class Pending:
    """m unlabelled samples, with `z` of shape m × d. As in a table, `[:256]` picks rows."""

    prompts: list[Prompt]
    sessions: list[str]
    rounds: list[int]
    ids: np.ndarray
    z: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, str):
            return vars(self)[index]
        rows = np.atleast_1d(np.arange(len(self))[index]).tolist()
        prompts, sessions = [self.prompts[i] for i in rows], [self.sessions[i] for i in rows]
        return Pending(
            prompts, sessions, [self.rounds[i] for i in rows], self.ids[rows], self.z[rows]
        )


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
    output: str | None = None
    score: float | None = None
    original_label: str | list[str] | None = None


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


def drawn(reply: dict[str, Any]) -> Draw:
    ids, z = np.array(reply["ids"]), unpack(reply["z"])
    return build(Draw, reply, ids=ids, z=z, _packed_u=[reply["u"]])


def bulk_drawn(parts: list[dict[str, Any]], prompts: list[Prompt]) -> BulkDraw:
    methods = {part["method"] for part in parts}
    return BulkDraw(
        ids=np.array(_joined(parts, "ids")),
        z=unpack(*(part["z"] for part in parts)),
        method=methods.pop() if len(methods) == 1 else "mixed",
        model_version=parts[0]["model_version"],
        notes=list(dict.fromkeys(_joined(parts, "notes"))),
        _packed_u=[part["u"] for part in parts],
        prompts=prompts,
        sessions=_joined(parts, "sessions"),
        rounds=_joined(parts, "rounds"),
    )


def pending(pages: list[dict[str, Any]], dtype: Dtype | None) -> Pending:
    latents = [page["z"] for page in pages if page["ids"]]
    return Pending(
        prompts=_joined(pages, "prompts"),
        sessions=_joined(pages, "sessions"),
        rounds=_joined(pages, "rounds"),
        ids=np.array(_joined(pages, "ids"), int),
        z=unpack(*latents) if latents else np.empty((0, pages[0]["dim"]), dtype),
    )


def _joined(parts: list[dict[str, Any]], name: str) -> list[Any]:
    return [item for part in parts for item in part[name]]


def sample(reply: dict[str, Any]) -> Sample:
    return build(Sample, reply, u=unpack(reply["u"]), z=unpack(reply["z"]))


@cache
def _field_names(kind: Any) -> frozenset[str]:
    return frozenset(field.name for field in fields(kind))
