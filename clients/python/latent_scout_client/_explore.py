"""`explore`: draw, decode and label, until every prompt is done.

Its whole state is in the study, so a call that was interrupted is simply made again.
"""

import copy
import inspect
from collections import Counter, deque
from collections.abc import Callable
from typing import Any

import numpy as np

from latent_scout_client._decoded import keys_of, results_of, store
from latent_scout_client._errors import ConflictError, InvalidRequestError
from latent_scout_client._plans import Plan
from latent_scout_client._progress import Show
from latent_scout_client._results import Pending, Prompt
from latent_scout_client._routers import Routers
from latent_scout_client._schedule import Schedule, Task
from latent_scout_client._steps import StepPlans

Generate = Callable[[list[Any], np.ndarray], Any]


class Exploration:
    def __init__(
        self,
        study: StepPlans,
        generate: Generate,
        schedule: Schedule,
        settings: dict[str, Any],
        drawing: dict[str, Any],
        show: Show,
    ) -> None:
        self._study, self._generate, self._schedule = study, generate, schedule
        self._settings, self._drawing, self._show = settings, drawing, show
        self.notes: dict[str, None] = {}  # of the draws, each once
        self._tasks: dict[str, Task] = {}  # by session
        self._experience: int | None = None
        self._totals = np.zeros(4, int)  # of `_share`

    def run(self, prompts: list[Prompt], routers: Routers) -> Plan[None]:
        if (yield from self._open(prompts, routers)):
            yield from self._finish_pending()
        while waiting := deque(task for task in self._tasks.values() if self._schedule.left(task)):
            while waiting:
                yield from self._step(waiting)
            if self._schedule.stop_below:  # what was learned since may say that some stopped early
                yield from self._open(prompts, Routers(len(prompts)))

    def _summaries(self, prompts: list[Prompt], routers: Routers) -> Plan[list[dict[str, Any]]]:
        replies = yield from self._study._post_prompts("sessions", prompts, routers, self._settings)
        return [summary for reply in replies for summary in reply]

    def _open(self, prompts: list[Prompt], routers: Routers) -> Plan[bool]:
        """Whether any of them has pending samples."""
        found = yield from self._summaries(prompts, routers)
        self._tasks = {}
        for prompt, own in zip(prompts, found, strict=True):
            task = Task(prompt, own["round"], own["labelled"], own["distinct"], own["p_new"])
            self._tasks.setdefault(own["session"], task)
        known = [own["experience"] for own in found if own["experience"] is not None]
        self._totals = np.sum([self._share(task) for task in self._tasks.values()], axis=0)
        # `p_new` is learned, even where the method learns nothing.
        otherwise = int(self._totals[0]) if self._schedule.stop_below else None
        self._experience = min(known, default=otherwise)
        self._report_progress()
        return any(own["pending"] for own in found)

    def _finish_pending(self) -> Plan[None]:
        rows = yield from self._study._pending(dtype=self._drawing["dtype"])
        unsent = self._study._connection.unsent
        taken, held, wanted = Counter[str](), {}, []
        for row, key in enumerate(keys_of(rows)):
            task = self._tasks.get(session := rows.sessions[row])
            if task and task.round == rows.rounds[row]:
                taken[session] += 1
                if key in unsent:
                    held[row] = unsent[key]
                elif task.labelled + taken[session] <= self._schedule.budget:
                    wanted.append(row)
        if held:
            yield from self._store(rows[list(held)], list(held.values()))
        for start in range(0, len(wanted), self._schedule.batch):
            yield from self._decode(rows[wanted[start : start + self._schedule.batch]])

    def _step(self, waiting: deque[Task]) -> Plan[None]:
        size = self._schedule.size(self._experience)
        front = [waiting.popleft() for _ in range(min(size, len(waiting)))]
        counts = self._schedule.rows(front, size)
        prompts = [task.prompt for task, n in zip(front, counts, strict=True) for _ in range(n)]
        draw = yield from self._study._next(prompts, **self._drawing)
        self.notes |= dict.fromkeys(draw.notes)
        ids, z = draw.ids[:, 0], draw.z[:, 0]
        yield from self._decode(Pending(prompts, draw.sessions, draw.rounds, ids, z))
        waiting.extendleft(task for task in reversed(front) if self._schedule.left(task))

    def _decode(self, rows: Pending) -> Plan[None]:
        # Copies, since `generate` may change them, and the prompts as this call was given them.
        prompts = [copy.deepcopy(self._tasks[session].prompt) for session in rows.sessions]
        returned = self._generate(prompts, rows.z.copy())
        if inspect.isawaitable(returned):
            returned = yield returned
        yield from self._store(rows, results_of(returned, len(rows)))

    def _store(self, rows: Pending, results: list[Any]) -> Plan[None]:
        # If the server is away or Ctrl-C comes now, the client keeps them for the next call.
        unsent, keys = self._study._connection.unsent, keys_of(rows)
        unsent.update(zip(keys, results, strict=True))
        try:
            summaries = yield from store(self._study, rows, results)
        except (InvalidRequestError, ConflictError):
            _forget(unsent, keys)
            raise
        _forget(unsent, keys)
        latest = dict(zip(rows.sessions, summaries, strict=True))
        if self._schedule.stop_below:  # a label's reply does not wait for the forecast that is due
            prompts = [self._tasks[session].prompt for session in latest]
            for own in (yield from self._summaries(prompts, Routers(len(prompts)))):
                latest[own["session"]].p_new = own["p_new"]
        for session, summary in latest.items():
            task = self._tasks[session]
            self._totals -= self._share(task)
            task.labelled, task.distinct = summary.labelled, summary.distinct
            task.p_new = summary.p_new
            self._totals += self._share(task)
        if self._experience is not None:
            self._experience += len(rows)
        self._report_progress()

    def _share(self, task: Task) -> tuple[int, int, int, bool]:
        return task.labelled, self._schedule.left(task), task.distinct, task.labelled > 0

    def _report_progress(self) -> None:
        labelled, left, distinct, begun = self._totals.tolist()
        self._show(labelled, left, distinct / max(begun, 1))


def _forget(unsent: dict[Any, Any], keys: list[Any]) -> None:
    for key in keys:
        unsent.pop(key, None)
