"""Each call is written once, as a plan: a generator that yields steps and gets their results.

`blocking` and `awaitable` turn a plan into a method of the sync or of the async client.
"""

import asyncio
import functools
import inspect
import time
from collections.abc import Awaitable, Callable, Coroutine, Generator
from contextlib import aclosing, closing
from typing import Any, BinaryIO, NamedTuple, ParamSpec, TypeVar

import httpx

from latent_scout_client._errors import InvalidRequestError

P = ParamSpec("P")
T = TypeVar("T")
# A step is an Exchange, seconds to wait, a slow function to call, or something to await.
Plan = Generator[Any, Any, T]


class Exchange(NamedTuple):
    """A request whose reply, if it is a success, replaces what the file holds."""

    request: httpx.Request
    file: BinaryIO


def blocking(plan_of: Callable[P, Plan[T]]) -> Callable[P, T]:
    @functools.wraps(plan_of)
    def method(*args: P.args, **kwargs: P.kwargs) -> T:
        plan, http = plan_of(*args, **kwargs), _pools_of(args[0]).of_this_process()
        try:
            step = next(plan)
            while True:
                try:
                    reply = _act(http, step)
                except httpx.TransportError as error:
                    step = plan.throw(error)
                else:
                    step = plan.send(reply)
        except StopIteration as done:
            return done.value
        finally:
            plan.close()

    return _public(method)


def awaitable(plan_of: Callable[P, Plan[T]]) -> Callable[P, Coroutine[Any, Any, T]]:
    @functools.wraps(plan_of)
    async def method(*args: P.args, **kwargs: P.kwargs) -> T:
        plan, http = plan_of(*args, **kwargs), await _pools_of(args[0]).of_this_loop()
        try:
            step = next(plan)
            while True:
                try:
                    reply = await _act_async(http, step)
                except httpx.TransportError as error:
                    step = plan.throw(error)
                else:
                    step = plan.send(reply)
        except StopIteration as done:
            return done.value
        finally:
            plan.close()

    return _public(method)


def _act(http: httpx.Client, step: Any) -> Any:
    if isinstance(step, Exchange):
        with closing(http.send(step.request, stream=True)) as response:
            if response.is_success:
                step.file.truncate(step.file.seek(0))
                step.file.writelines(response.iter_bytes())
            else:
                response.read()
        return response
    if isinstance(step, Awaitable):
        if inspect.iscoroutine(step):
            step.close()
        raise InvalidRequestError(
            "generate: is async, which needs an AsyncClient", field="generate"
        )
    return step() if callable(step) else time.sleep(step)


async def _act_async(http: httpx.AsyncClient, step: Any) -> Any:
    if isinstance(step, Exchange):
        async with aclosing(await http.send(step.request, stream=True)) as response:
            if response.is_success:
                step.file.truncate(step.file.seek(0))
                async for chunk in response.aiter_bytes():
                    step.file.write(chunk)
            else:
                await response.aread()
        return response
    if isinstance(step, Awaitable):
        return await step
    return await (asyncio.to_thread(step) if callable(step) else asyncio.sleep(step))


def _public(method: T) -> T:
    """A bound method is pickled by its name, which must not lead to the plan."""
    method.__name__ = method.__name__.lstrip("_")  # type: ignore[attr-defined]
    return method


def _pools_of(owner: Any) -> Any:
    return owner._connection.pools
