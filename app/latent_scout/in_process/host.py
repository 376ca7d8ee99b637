"""Keep a service open inside the user's process, through forks, pickles and copies."""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from latent_scout.api.service import Service
from latent_scout.learning.models import Models
from latent_scout.settings import Settings
from latent_scout.store import is_postgres

_hosts: "weakref.WeakSet[Host]" = weakref.WeakSet()
_idle = threading.Condition()  # guards every host, and is held across a fork
_gate = threading.RLock()  # a fork shuts it, or a stream of new calls would keep it waiting


class Host:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._service: Service | None = None
        self._models: Models | None = None  # kept over a fork, which a grader may do every batch
        self._callers = 0
        self._shut: Callable[[], object] = lambda: None
        with _idle:
            _hosts.add(self)

    def __reduce__(self) -> tuple[type, tuple[Settings]]:
        return Host, (self._settings,)

    def open(self) -> None:
        """Now, so that a bad store is refused at once."""
        with self.service() as service:
            if not is_postgres(self._settings.store):  # the process may change its folder later
                self._settings = self._settings.model_copy(update={"store": service.store.name})

    @contextmanager
    def service(self) -> Iterator[Service]:
        with _gate, _idle:
            if self._service is None:
                self._service = Service(self._settings, threads=False)
                self._shut = weakref.finalize(self, self._service.close)
                if self._models:
                    self._service.engine.models.take_over(self._models)
                self._models = self._service.engine.models
            service, self._callers = self._service, self._callers + 1
        try:
            yield service
        finally:
            with _idle:
                self._callers -= 1
                _idle.notify_all()

    def close(self, keep_models: bool = False) -> None:
        """Close the store, once no call is in progress. The next call opens it again."""
        with _idle:
            _idle.wait_for(lambda: not self._callers)
            if self._service is not None:
                self._service = None
                self._shut()
            if not keep_models:
                self._models = None


def _close_all() -> None:
    """A SQLite connection that crosses a fork loses its locks, and with them maybe its writes."""
    _gate.acquire()
    _idle.acquire()
    _idle.wait_for(lambda: not any(host._callers for host in _hosts))
    for host in list(_hosts):
        host.close(keep_models=True)


def _let_calls_in() -> None:
    _idle.release()
    _gate.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_close_all, after_in_parent=_let_calls_in, after_in_child=_let_calls_in
    )
