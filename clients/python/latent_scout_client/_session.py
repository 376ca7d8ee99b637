"""The calls on one session."""

from collections.abc import Iterable, Mapping
from typing import Any

from latent_scout_client import _results
from latent_scout_client._arrays import ArrayLike, in_order, pack
from latent_scout_client._connection import Connection
from latent_scout_client._labels import labels_of, outputs_of, scores_of
from latent_scout_client._plans import Plan, awaitable, blocking
from latent_scout_client._results import Coverage, Credit, Draw, Dtype, Prompt, Sample, build
from latent_scout_client._routers import Routers

_VALUES_A_PAGE = 2**20


class SessionPlans:
    id: str
    prompt: Prompt
    study: str | None
    dim: int
    round: int
    method: str
    params: dict[str, Any]
    seed: int
    strategies: list[str] | None
    notes: list[str]

    def __init__(self, connection: Connection, description: dict[str, Any]) -> None:
        self._connection = connection
        self._describe(description)
        self._path = f"/v1/sessions/{self.id}"

    def __repr__(self) -> str:
        return f"<session {self.id} prompt={self.prompt!r} study={self.study!r}>"

    def _describe(self, description: dict[str, Any]) -> None:
        for name in SessionPlans.__annotations__:
            setattr(self, name, description[name])

    def _next(
        self,
        n: int = 1,
        *,
        method: str | None = None,
        params: Mapping[str, Any] | None = None,
        worker: str | int | None = None,
        dtype: Dtype | None = None,
    ) -> Plan[Draw]:
        """Draw n latents, by the session's method unless another is named."""
        body = {"n": n, "method": method, "params": params, "worker": worker, "dtype": dtype}
        body["encoding"] = "base64"
        reply = yield from self._connection.call("POST", f"{self._path}/next", body)
        return _results.drawn(reply)

    def _label(
        self,
        ids: Draw | Iterable[int] = (),
        labels: Iterable[Any] = (),
        *,
        outputs: Iterable[str | None] | None = None,
        scores: Iterable[float | None] | None = None,
        failed: Iterable[int] | None = None,
        overwrite: bool = False,
    ) -> Plan[Coverage]:
        """One label for each id; None is an invalid decode. `failed` ids were never decoded."""
        ordered = in_order(ids.ids if isinstance(ids, Draw) else ids, "ids")
        body = _verdicts(labels, outputs, scores)
        body.update(ids=ordered, failed=failed, overwrite=overwrite)
        reply = yield from self._connection.call("POST", f"{self._path}/labels", body)
        return build(Coverage, reply)

    def _coverage(self, round: int | None = None) -> Plan[Coverage]:
        """The summary of a round, with `counts` and `curve`."""
        reply = yield from self._connection.call("GET", f"{self._path}/coverage", round=round)
        return build(Coverage, reply)

    def _samples(self, round: int | None = None) -> Plan[list[Sample]]:
        """All the samples of a round, by id."""
        samples: list[Sample] = []
        limit = min(max(_VALUES_A_PAGE // self.dim, 1), 10_000)
        while True:
            page = yield from self._connection.call(
                "GET",
                f"{self._path}/samples",
                round=round,
                offset=len(samples),
                limit=limit,
                encoding="base64",
            )
            samples += map(_results.sample, page["samples"])
            round = page["round"]
            if len(samples) >= page["total"]:
                return samples

    def _import_samples(
        self,
        z: ArrayLike,
        labels: Iterable[Any] | None = None,
        *,
        outputs: Iterable[str | None] | None = None,
        scores: Iterable[float | None] | None = None,
        worker: str | int | None = None,
    ) -> Plan[list[int]]:
        """Add latents that were drawn elsewhere, and get their ids."""
        body = _verdicts(labels, outputs, scores) | {"z": pack(z, "z"), "worker": worker}
        return (yield from self._connection.call("POST", f"{self._path}/samples", body))["ids"]

    def _set_router(
        self,
        mu: ArrayLike,
        *,
        L: ArrayLike = None,
        cov: ArrayLike = None,
        std: ArrayLike = None,
        logvar: ArrayLike = None,
        round: int | None = None,
    ) -> Plan[None]:
        """Start the next round, with a router that training has moved."""
        body = Routers(1, mu=mu, L=L, cov=cov, std=std, logvar=logvar).fields() | {"round": round}
        self._describe((yield from self._connection.call("PUT", f"{self._path}/router", body)))

    def _credit(self, round: int | None = None) -> Plan[Credit]:
        """Which workers add coverage, and which only repeat the others."""
        reply = yield from self._connection.call("GET", f"{self._path}/credit", round=round)
        return build(Credit, reply)

    def _delete(self) -> Plan[None]:
        yield from self._connection.call("DELETE", self._path)


def _verdicts(labels: Any, outputs: Any, scores: Any) -> dict[str, Any]:
    return {
        "labels": None if labels is None else labels_of(labels),
        "outputs": None if outputs is None else outputs_of(outputs),
        "scores": None if scores is None else scores_of(scores),
    }


class Session(SessionPlans):
    """One prompt's session, from `Client.session`."""

    next = blocking(SessionPlans._next)
    label = blocking(SessionPlans._label)
    coverage = blocking(SessionPlans._coverage)
    samples = blocking(SessionPlans._samples)
    import_samples = blocking(SessionPlans._import_samples)
    set_router = blocking(SessionPlans._set_router)
    credit = blocking(SessionPlans._credit)
    delete = blocking(SessionPlans._delete)


class AsyncSession(SessionPlans):
    """One prompt's session, from `AsyncClient.session`."""

    next = awaitable(SessionPlans._next)
    label = awaitable(SessionPlans._label)
    coverage = awaitable(SessionPlans._coverage)
    samples = awaitable(SessionPlans._samples)
    import_samples = awaitable(SessionPlans._import_samples)
    set_router = awaitable(SessionPlans._set_router)
    credit = awaitable(SessionPlans._credit)
    delete = awaitable(SessionPlans._delete)
