"""Gather the small jobs that arrive during one commit, so that they share the next."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from latent_scout.engine.job import Job

_LARGEST_GROUP = 64
_LEFT_OUT = object()


class Gatherer:
    """For jobs with one session each. Only the event loop touches it."""

    def __init__(
        self,
        run_together: Callable[[Sequence[Job]], Awaitable[dict[Job, Any]]],
        run_alone: Callable[[Job], Awaitable[Any]],
    ) -> None:
        self._run_together, self._run_alone = run_together, run_alone
        self._waiting: list[tuple[Job, asyncio.Future[Any]]] = []
        self._task: asyncio.Task[None] | None = None
        self._alone: dict[str, asyncio.Event] = {}  # by session; set when its job has ended

    async def run(self, job: Job) -> Any:
        [id] = job.ids
        while (reply := await self._join(job)) is _LEFT_OUT and id in self._alone:
            await self._alone[id].wait()  # that job may well clear the way for the next group
        if reply is not _LEFT_OUT:
            return reply
        self._alone[id] = asyncio.Event()
        try:
            return await self._run_alone(job)
        finally:
            self._alone.pop(id).set()

    def _join(self, job: Job) -> asyncio.Future[Any]:
        self._waiting.append((job, reply := asyncio.get_running_loop().create_future()))
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run_groups())
        return reply

    async def _run_groups(self) -> None:
        while group := dict(self._waiting[:_LARGEST_GROUP]):
            del self._waiting[:_LARGEST_GROUP]
            replies, failure = {}, None
            try:
                replies = await self._run_together(list(group))
            except Exception as error:
                failure = error
            for job, reply in group.items():
                if failure and not reply.cancelled():
                    reply.set_exception(failure)
                elif not reply.cancelled():
                    reply.set_result(replies.get(job, _LEFT_OUT))
