"""An httpx transport that runs the service's own application on the calling thread.

With no threads to wait for, the application suspends only to hand over a part of its reply. So it
is stepped through like a generator, and needs no event loop, nor minds one that is running.
"""

import os
import shutil
import tempfile
import traceback
import types
import weakref
from collections.abc import Callable, Generator, Iterator
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import httpx
from fastapi import FastAPI
from starlette.types import Message

from latent_scout.api.data_app import data_app
from latent_scout.in_process.host import Host
from latent_scout.settings import load_settings


class InProcessTransport(httpx.BaseTransport):
    def __init__(self, store: str | PathLike[str] | None) -> None:
        self._forget: Callable[[], object] | None = None
        if store is None:
            folder = tempfile.mkdtemp(prefix="latent-scout-")
            self._forget = weakref.finalize(self, _remove, folder, os.getpid())
            store = Path(folder, "store.db")
        self._host = Host(load_settings(store=os.fspath(store)))
        self._host.open()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_forget": None}  # a copy does not own the temporary store

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        messages = self._messages(request)
        start = next(messages)
        return httpx.Response(start["status"], headers=start["headers"], stream=_Body(messages))

    def close(self) -> None:
        self._host.close()
        if self._forget:
            self._forget()

    def _messages(self, request: httpx.Request) -> Generator[Message, None, None]:
        async def receive() -> Message:
            return {"type": "http.request", "body": request.read()}

        with self._host.service() as service:
            scope = {
                "type": "http",
                "asgi": {"spec_version": "2.4"},  # from which a stream needs no second task
                "method": request.method,
                "path": request.url.path,
                "query_string": request.url.query,
                "headers": [(name.lower(), value) for name, value in request.headers.raw],
                "state": {"service": service},
            }
            try:
                yield from _app()(scope, receive, _hand_over).__await__()
            except KeyboardInterrupt as interrupt:
                # It may have cut a `with` in two, and a notebook keeps the traceback. Letting go
                # of the frames' variables ends that block, and frees its lock.
                traceback.clear_frames(interrupt.__traceback__)
                raise


class _Body(httpx.SyncByteStream):
    def __init__(self, messages: Generator[Message, None, None]) -> None:
        self._messages = messages

    def __iter__(self) -> Iterator[bytes]:
        return (message["body"] for message in self._messages)

    def close(self) -> None:
        self._messages.close()


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:
        shutil.rmtree(folder, ignore_errors=True)


@cache
def _app() -> FastAPI:
    return data_app(openapi_url=None)


@types.coroutine
def _hand_over(message: Message) -> Generator[Message, Any, None]:
    yield message
