"""The calls on one study."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from latent_scout_client import _transfers
from latent_scout_client._arrays import ArrayLike, in_order
from latent_scout_client._errors import InvalidRequestError
from latent_scout_client._explore import Exploration, Generate
from latent_scout_client._files import PathLike
from latent_scout_client._labels import label_of, strategies_of
from latent_scout_client._plans import Plan, awaitable, blocking
from latent_scout_client._progress import progress_bar
from latent_scout_client._results import Dtype, Prompt
from latent_scout_client._routers import Routers
from latent_scout_client._schedule import Schedule
from latent_scout_client._steps import StepPlans

BEST_A_PAGE = 256  # prompts


class StudyPlans(StepPlans):
    def _explore(
        self,
        prompts: Iterable[Prompt],
        generate: Generate,
        *,
        mu: ArrayLike = None,
        L: ArrayLike = None,
        cov: ArrayLike = None,
        std: ArrayLike = None,
        logvar: ArrayLike = None,
        budget: int = 16,
        batch: int = 64,
        stop_below: float | None = None,
        n: int | None = None,
        round: int | None = None,
        method: str | None = None,
        params: Mapping[str, Any] | None = None,
        seed: int | None = None,
        strategies: Iterable[str | int] | None = None,
        worker: str | int | None = None,
        dtype: Dtype | None = None,
        progress: bool | None = None,
    ) -> Plan[dict[str, Any]]:
        """Draw, decode and label until each prompt has `budget` labels, and return the report.

        `generate(prompts, z)` gets up to `batch` rows, at most `n` of them for one prompt. For
        each it returns a label, or a dict with `label` and optionally `output` and `score`.
        A prompt stops early once its `p_new` is under `stop_below`. After an interruption, the
        same call goes on where it stopped.
        """
        if not callable(generate):
            raise InvalidRequestError("generate: must be a function", field="generate")
        given = list(in_order(prompts, "prompts"))
        routers = Routers(len(given), mu=mu, L=L, cov=cov, std=std, logvar=logvar)
        schedule = Schedule(budget, batch, n, stop_below)
        both = {"round": round, "method": method, "params": params}
        settings = both | {"seed": seed, "strategies": strategies_of(strategies)}
        drawing = both | {"worker": worker, "dtype": dtype}
        with progress_bar(self.name, progress) as show:
            exploration = Exploration(self, generate, schedule, settings, drawing, show)
            yield from exploration.run(given, routers)
        report = yield from self._report(round)
        return report | {"notes": [*report["notes"], *exploration.notes]}

    def _report(self, round: int | None = None) -> Plan[dict[str, Any]]:
        """Coverage across prompts, label frequencies and the diagnosis."""
        return (yield from self._connection.call("GET", self._path, round=round))

    def _best(self, round: int | None = None) -> Plan[list[dict[str, Any]]]:
        """For each prompt and valid label, the sample with the highest score, or else the first."""
        pages = yield from self._pages("best", round=round, limit=BEST_A_PAGE)
        return [row for page in pages for row in page["best"]]

    def _relabel(self, labels: Mapping[Any, Any]) -> Plan[dict[str, str]]:
        """Rename or merge labels, later ones included. Returns all the renames in force."""
        pairs: list[Any] = [[None]]
        if hasattr(labels, "items"):
            pairs = [label_of(pair) for pair in labels.items()]
        if not all(isinstance(name, str | int) for pair in pairs for name in pair):
            message = 'must map single labels to new names, such as {"For Loop": "loop"}'
            raise InvalidRequestError(f"labels: {message}", field="labels")
        body = {"labels": dict(pairs)}
        reply = yield from self._connection.call("POST", f"{self._path}/relabel", body)
        return reply["renames"]

    def _export(self, path: PathLike, format: Literal["jsonl", "csv"] | None = None) -> Plan[int]:
        """Write one row a sample, and return how many. The format defaults to the path's ending.

        The file appears only once it is whole.
        """
        form = _transfers.format_of(path, format)
        return (
            yield from _transfers.download(self._connection, f"{self._path}/export", path, form)
        )

    def _import_file(self, path: PathLike, *, overwrite: bool = False) -> Plan[dict[str, Any]]:
        """Add an export to this study, and count the samples `added` and `present` already.

        It can be run again after an interruption. `overwrite` replaces labels that differ. Where
        there are any, the result also has `overwritten`, `merged` and `ignored_columns`.
        """
        route = f"{self._path}/import"
        options = {"overwrite": overwrite, "warm_from": self.warm_from}
        return (yield from _transfers.upload(self._connection, route, path, options))

    def _delete(self) -> Plan[None]:
        """Delete the study, with its sessions and what it has learned."""
        yield from self._connection.call("DELETE", self._path)


class Study(StudyPlans):
    """A named group of sessions that learn from each other, from `Client.study`."""

    explore = blocking(StudyPlans._explore)
    next = blocking(StudyPlans._next)
    label = blocking(StudyPlans._label)
    pending = blocking(StudyPlans._pending)
    best = blocking(StudyPlans._best)
    relabel = blocking(StudyPlans._relabel)
    report = blocking(StudyPlans._report)
    export = blocking(StudyPlans._export)
    import_file = blocking(StudyPlans._import_file)
    delete = blocking(StudyPlans._delete)


class AsyncStudy(StudyPlans):
    """A named group of sessions that learn from each other, from `AsyncClient.study`."""

    explore = awaitable(StudyPlans._explore)
    next = awaitable(StudyPlans._next)
    label = awaitable(StudyPlans._label)
    pending = awaitable(StudyPlans._pending)
    best = awaitable(StudyPlans._best)
    relabel = awaitable(StudyPlans._relabel)
    report = awaitable(StudyPlans._report)
    export = awaitable(StudyPlans._export)
    import_file = awaitable(StudyPlans._import_file)
    delete = awaitable(StudyPlans._delete)
