"""The calls on one study."""

import warnings
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, Literal
from urllib.parse import quote

from latent_scout_client import _results
from latent_scout_client._arrays import ArrayLike, in_order, plain
from latent_scout_client._connection import Connection
from latent_scout_client._errors import InvalidRequestError, TransportError
from latent_scout_client._files import PathLike, whole_file
from latent_scout_client._import_bodies import import_bodies
from latent_scout_client._labels import labels_of, rows_of, strategies_of
from latent_scout_client._plans import Plan, awaitable, blocking
from latent_scout_client._results import BulkDraw, Coverage, build
from latent_scout_client._session import Dtype, router_fields


class StudyPlans:
    def __init__(self, connection: Connection, name: str) -> None:
        if name in ("", ".", "..") or "/" in name:  # these would name another route
            raise InvalidRequestError(
                "study: must be letters, digits, '.', '_' and '-'", field="study"
            )
        self._connection = connection
        self.name = name
        self._path = f"/v1/studies/{quote(name)}"

    def __repr__(self) -> str:
        return f"<study {self.name}>"

    def _next(
        self,
        prompts: Iterable[str],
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
        prompts = in_order(prompts, "prompts")
        body = router_fields(mu, L, cov, std, logvar)
        body.update(prompts=prompts, n=n, round=round, method=method, params=params, seed=seed)
        body.update(
            strategies=strategies_of(strategies), worker=worker, dtype=dtype, encoding="base64"
        )
        reply = yield from self._connection.call("POST", f"{self._path}/next", body)
        return _results.drawn(BulkDraw, reply, prompts=prompts)

    def _label(
        self,
        draw: BulkDraw,
        labels: Iterable[Iterable[Any]],
        *,
        failed: Iterable[Iterable[int]] | None = None,
        overwrite: bool = False,
    ) -> Plan[list[Coverage]]:
        """B × n labels. `failed` has each prompt's undecoded ids, or is a B × n boolean mask."""
        labels = [labels_of(row) for row in rows_of(labels, "labels")]
        body: dict[str, Any] = {"prompts": draw.prompts, "ids": draw.ids, "labels": labels}
        if failed is not None:
            body |= _without_failed(draw, labels, failed)
        body["overwrite"] = overwrite
        reply = yield from self._connection.call("POST", f"{self._path}/labels", body)
        return [build(Coverage, summary) for summary in reply]

    def _report(self, round: int | None = None) -> Plan[dict[str, Any]]:
        """Coverage across prompts, label frequencies and the diagnosis."""
        return (yield from self._connection.call("GET", self._path, round=round))

    def _export(self, path: PathLike, format: Literal["jsonl", "csv"] | None = None) -> Plan[int]:
        """Write one row a sample, and return how many. The format defaults to the path's ending.

        The file appears only once it is whole.
        """
        form = format or Path(path).suffix.lower().removeprefix(".")
        if form not in ("jsonl", "csv"):
            raise InvalidRequestError(
                "format: give jsonl or csv, or a file name that ends in one", field="format"
            )
        with whole_file(path) as file:
            route = f"{self._path}/export"
            response = yield from self._connection.send("GET", route, into=file, format=form)
            return _rows_in(file, response.headers.get("x-total-rows"))

    def _import_file(self, path: PathLike, *, overwrite: bool = False) -> Plan[dict[str, Any]]:
        """Add an export to this study, and count the samples `added` and `present` already.

        It can be run again after an interruption. `overwrite` replaces labels that differ. Where
        there are any, the result also has `overwritten` and `ignored_columns`.
        """
        counts, unread = Counter(added=0, present=0), set[str]()
        bodies = import_bodies(path, unread)
        while body := (yield partial(next, bodies, None)):
            body["overwrite"] = overwrite
            reply = yield from self._connection.call("POST", f"{self._path}/import", body)
            counts.update({name: count for name, count in reply.items() if count})
        if not unread:
            return dict(counts)
        names = sorted(unread)
        warnings.warn(f"These columns were not imported: {', '.join(names)}", stacklevel=3)
        return {**counts, "ignored_columns": names}

    def _delete(self) -> Plan[None]:
        """Delete the study, with its sessions and what it has learned."""
        yield from self._connection.call("DELETE", self._path)


def _rows_in(file: BinaryIO, total: str | None) -> int:
    """A proxy can end a broken download as if it were complete, so look for the last row."""
    file.seek(max(file.tell() - 100, 0))
    endings = f'"row":{total},"total_rows":{total}}}\n', f",{total},{total}\r\n"
    if total is None or (total != "0" and not file.read().decode("latin-1").endswith(endings)):
        raise TransportError("The export was cut short, and nothing was saved. Export again")
    return int(total)


def _without_failed(
    draw: BulkDraw, labels: Iterable[Iterable[Any]], failed: Iterable[Iterable[int]]
) -> dict[str, Any]:
    gone, rows = [], []
    try:
        for ids, own, row in zip(
            draw.ids.tolist(), labels, in_order(failed, "failed"), strict=True
        ):
            lost = [i if isinstance(i, int | float) else plain(i) for i in plain(row)]
            if lost and all(type(i) is bool for i in lost):
                lost = [i for i, is_lost in zip(ids, lost, strict=True) if is_lost]
            elif len(set(lost)) < len(lost):  # such as a mask of 0s and 1s
                raise ValueError
            gone.append(lost)
            rows.append({i: label for i, label in zip(ids, own, strict=True) if i not in lost})
    except ValueError:
        raise InvalidRequestError(
            f"labels must have the draw's shape, {draw.ids.shape}, and failed a row for each "
            "prompt: its distinct ids, or a mask of booleans"
        ) from None
    return {"ids": map(list, rows), "labels": [row.values() for row in rows], "failed": gone}


class Study(StudyPlans):
    """A named group of sessions that learn from each other, from `Client.study`."""

    next = blocking(StudyPlans._next)
    label = blocking(StudyPlans._label)
    report = blocking(StudyPlans._report)
    export = blocking(StudyPlans._export)
    import_file = blocking(StudyPlans._import_file)
    delete = blocking(StudyPlans._delete)


class AsyncStudy(StudyPlans):
    """A named group of sessions that learn from each other, from `AsyncClient.study`."""

    next = awaitable(StudyPlans._next)
    label = awaitable(StudyPlans._label)
    report = awaitable(StudyPlans._report)
    export = awaitable(StudyPlans._export)
    import_file = awaitable(StudyPlans._import_file)
    delete = awaitable(StudyPlans._delete)
