"""The two clients."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ClassVar, Generic, TypeVar
from urllib.parse import quote

import httpx

from latent_scout_client._arrays import ArrayLike
from latent_scout_client._connection import Connection
from latent_scout_client._labels import strategies_of
from latent_scout_client._plans import Plan, awaitable, blocking
from latent_scout_client._pools import AsyncHttp, Http, Pools
from latent_scout_client._results import Credit, Prompt, build
from latent_scout_client._routers import Routers
from latent_scout_client._session import AsyncSession, Session
from latent_scout_client._study import AsyncStudy, Study, StudyPlans

SessionT = TypeVar("SessionT")
StudyT = TypeVar("StudyT")
Named = str | StudyPlans


class ClientPlans(Generic[SessionT, StudyT]):
    _http_kind: ClassVar[Any]
    _session_kind: Callable[[Connection, dict[str, Any]], SessionT]
    _study_kind: Callable[[Connection, str, str | None], StudyT]

    def __init__(
        self,
        url: str = "http://127.0.0.1:8000",
        *,
        api_key: str | None = None,
        timeout: float = 120.0,
        retry_for: float = 60.0,
        **httpx_options: Any,
    ) -> None:
        """`api_key` defaults to LATENT_SCOUT_API_KEY.

        A call that gets no answer within `timeout` seconds, or finds the server busy, is retried
        for up to `retry_for` seconds. Other options, such as `verify`, go to httpx.
        """
        limits = httpx.Timeout(timeout, connect=min(timeout, 5.0))
        pools = Pools(self._http_kind, dict(base_url=url, timeout=limits, **httpx_options))
        self._connection = Connection(pools, api_key, retry_for)

    def study(self, name: str, warm_from: Named | None = None) -> StudyT:
        """A handle, with no request: a study exists once it has a session.

        If it is new, it starts from the experience of the study `warm_from`.
        """
        return self._study_kind(self._connection, name, _names(warm_from))

    def _session(
        self,
        prompt: Prompt = None,
        *,
        mu: ArrayLike,
        L: ArrayLike = None,
        cov: ArrayLike = None,
        std: ArrayLike = None,
        logvar: ArrayLike = None,
        study: Named | None = None,
        method: str | None = None,
        params: Mapping[str, Any] | None = None,
        seed: int | None = None,
        strategies: Iterable[str | int] | None = None,
        warm_from: Named | None = None,
    ) -> Plan[SessionT]:
        """Open a prompt's session, or rejoin it. Give `mu` and one of the other four."""
        body = Routers(1, mu=mu, L=L, cov=cov, std=std, logvar=logvar).fields()
        body.update(prompt=prompt, study=_names(study), method=method, params=params)
        body.update(seed=seed, strategies=strategies_of(strategies), warm_from=_names(warm_from))
        reply = yield from self._connection.call("POST", "/v1/sessions", body)
        return self._session_kind(self._connection, reply)

    def _get_session(self, id: str) -> Plan[SessionT]:
        reply = yield from self._connection.call("GET", f"/v1/sessions/{quote(id, safe='')}")
        return self._session_kind(self._connection, reply)

    def _sessions(
        self, *, study: Named | None = None, prompt: Prompt = None
    ) -> Plan[list[dict[str, Any]]]:
        """The description and coverage of every session that matches, oldest first."""
        if isinstance(prompt, list | tuple):  # chat messages, as the server spells them
            prompt = json.dumps(prompt, ensure_ascii=False, separators=(",", ":"), sort_keys=True)
        return (yield from self._every_page("sessions", study=_names(study), prompt=prompt))

    def _studies(self) -> Plan[list[dict[str, Any]]]:
        """The name, size and times of every study."""
        return (yield from self._every_page("studies"))

    def _compare(
        self,
        study: Named | Iterable[Named],
        baseline: Named | Iterable[Named],
        *,
        k: int | None = None,
        round: int | None = None,
        baseline_round: int | None = None,
    ) -> Plan[dict[str, Any]]:
        """One study's coverage against another's. Each side may be several runs of one method."""
        query = {"k": k, "round": round, "baseline_round": baseline_round}
        query |= {"study": _names(study), "baseline": _names(baseline)}
        return (yield from self._get("/v1/compare", **query))

    def _get(self, path: str, **query: Any) -> Plan[Any]:
        """The parsed reply of any GET route. Parameters that are None are left out."""
        return (yield from self._connection.call("GET", path, None, **query))

    def _every_page(self, kind: str, **filters: Any) -> Plan[list[dict[str, Any]]]:
        found: list[dict[str, Any]] = []
        while True:
            page = yield from self._connection.call(
                "GET", f"/v1/{kind}", offset=len(found), limit=1000, **filters
            )
            found += page[kind]
            if len(found) >= page["total"]:
                return found

    def _methods(self) -> Plan[list[dict[str, Any]]]:
        return (yield from self._connection.call("GET", "/v1/methods"))["methods"]

    def _credit(
        self, states: Iterable[Iterable[Any]], rewards: Iterable[Iterable[float]] | None = None
    ) -> Plan[Credit]:
        """Marginal coverage credit for one rollout: policies × steps, whose lengths may differ."""
        body = {"states": states, "rewards": rewards}
        return build(Credit, (yield from self._connection.call("POST", "/v1/credit", body)))


def _names(studies: Any) -> Any:
    if isinstance(studies, StudyPlans):
        return studies.name
    return studies if studies is None or isinstance(studies, str) else list(map(_names, studies))


_Sync = ClientPlans[Session, Study]
_Async = ClientPlans[AsyncSession, AsyncStudy]


class Client(_Sync):
    """Talks to a latent-scout server. Threads and processes may share one."""

    _http_kind, _session_kind, _study_kind = Http, Session, Study

    session = blocking(_Sync._session)
    get_session = blocking(_Sync._get_session)
    sessions = blocking(_Sync._sessions)
    studies = blocking(_Sync._studies)
    compare = blocking(_Sync._compare)
    get = blocking(_Sync._get)
    methods = blocking(_Sync._methods)
    credit = blocking(_Sync._credit)

    def close(self) -> None:
        self._connection.pools.of_this_process().close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


class AsyncClient(_Async):
    """The same calls as `Client`, to be awaited under asyncio."""

    _http_kind, _session_kind, _study_kind = AsyncHttp, AsyncSession, AsyncStudy

    session = awaitable(_Async._session)
    get_session = awaitable(_Async._get_session)
    sessions = awaitable(_Async._sessions)
    studies = awaitable(_Async._studies)
    compare = awaitable(_Async._compare)
    get = awaitable(_Async._get)
    methods = awaitable(_Async._methods)
    credit = awaitable(_Async._credit)

    async def aclose(self) -> None:
        await (await self._connection.pools.of_this_loop()).aclose()

    async def __aenter__(self) -> "AsyncClient":
        return self

    async def __aexit__(self, *error: object) -> None:
        await self.aclose()
