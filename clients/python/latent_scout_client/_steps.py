"""A study's calls for many prompts at once: draw, label, and find what is unlabelled."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any
from urllib.parse import quote

from latent_scout_client import _results
from latent_scout_client._arrays import ArrayLike, in_order
from latent_scout_client._connection import Connection
from latent_scout_client._errors import InvalidRequestError
from latent_scout_client._labels import strategies_of
from latent_scout_client._plans import Plan
from latent_scout_client._results import BulkDraw, Coverage, Dtype, Pending, Prompt, build
from latent_scout_client._routers import Routers
from latent_scout_client._splitting import in_parts
from latent_scout_client._step_labels import columns_of


class StepPlans:
    def __init__(self, connection: Connection, name: str, warm_from: str | None = None) -> None:
        if not isinstance(name, str) or name in ("", ".", "..") or "/" in name:  # another route
            raise InvalidRequestError(
                "study: must be letters, digits, '.', '_' and '-'", field="study"
            )
        self._connection = connection
        self.name, self.warm_from = name, warm_from
        self._path = f"/v1/studies/{quote(name)}"

    def __repr__(self) -> str:
        return f"<study {self.name}>"

    def _next(
        self,
        prompts: Iterable[Prompt],
        *,
        mu: ArrayLike = None,
        L: ArrayLike = None,
        cov: ArrayLike = None,
        std: ArrayLike = None,
        logvar: ArrayLike = None,
        n: int = 1,
        round: int | None = None,
        method: str | None = None,
        params: Mapping[str, Any] | None = None,
        seed: int | None = None,
        strategies: Iterable[str | int] | None = None,
        worker: str | int | None = None,
        dtype: Dtype | None = None,
    ) -> Plan[BulkDraw]:
        """Draw n latents for each of B prompts. A router that has moved needs a later `round`."""
        given = list(in_order(prompts, "prompts"))
        routers = Routers(len(given), mu=mu, L=L, cov=cov, std=std, logvar=logvar)
        options = {"n": n, "round": round, "method": method, "params": params, "seed": seed}
        options |= {"strategies": strategies_of(strategies), "worker": worker, "dtype": dtype}
        options["encoding"] = "base64"
        replies = yield from self._post_prompts("next", given, routers, options)
        return _results.bulk_drawn(replies, given)

    def _label(
        self,
        draw: BulkDraw | Pending,
        labels: Iterable[Any],
        *,
        outputs: Iterable[Any] | None = None,
        scores: Iterable[Any] | None = None,
        failed: Iterable[Any] | None = None,
        overwrite: bool = False,
    ) -> Plan[list[Coverage]]:
        """Labels, and optional outputs and scores, in the shape of `draw.ids`.

        `failed` is a boolean mask of the samples that were never decoded, or each prompt's ids.
        """
        columns = columns_of(draw, labels, outputs, scores, failed)
        if not draw.sessions:
            return []
        replies = yield from in_parts(
            self._connection,
            f"{self._path}/labels",
            len(draw.sessions),
            lambda rows: (
                {k: column[rows] for k, column in columns.items()} | {"overwrite": overwrite}
            ),
        )
        return [build(Coverage, summary) for reply in replies for summary in reply]

    def _pending(
        self, older_than: float | None = None, *, dtype: Dtype | None = None
    ) -> Plan[Pending]:
        """The unlabelled samples of every round, drawn at least `older_than` seconds ago."""
        query = {"older_than": older_than, "dtype": dtype, "encoding": "base64"}
        return _results.pending((yield from self._pages("pending", **query)), dtype)

    def _post_prompts(
        self, route: str, prompts: list[Prompt], routers: Routers, options: dict[str, Any]
    ) -> Plan[list[Any]]:
        def body_of(rows: slice) -> dict[str, Any]:
            own = {"prompts": prompts[rows], "warm_from": self.warm_from}
            return options | own | routers.fields(rows)

        n = int(options["n"]) if isinstance(options.get("n"), Integral) else 0
        each = {"max_body_bytes": routers.bytes_each, "max_prompts": 1}
        each |= {"max_request_samples": n, "max_request_values": n * routers.dim}
        path = f"{self._path}/{route}"
        return (yield from in_parts(self._connection, path, len(prompts), body_of, each))

    def _pages(self, route: str, **query: Any) -> Plan[list[dict[str, Any]]]:
        pages: list[dict[str, Any]] = []
        while not pages or pages[-1]["next"] is not None:
            query["after"] = pages[-1]["next"] if pages else None
            pages.append(
                (yield from self._connection.call("GET", f"{self._path}/{route}", **query))
            )
        return pages
