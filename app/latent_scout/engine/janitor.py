"""Clear out deleted data and give its space back, in steps too short to hold up a draw."""

import logging
import threading
import time
from collections.abc import Callable

from latent_scout.engine.retries import KEPT_SECONDS
from latent_scout.errors import Unavailable
from latent_scout.store import Stale, Store, writes

_ROWS_A_STEP = 256
_REST_SECONDS = 600
_RETRY_SECONDS = 10
log = logging.getLogger(__name__)


class Janitor:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._wanted = threading.Event()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._keep_tidy, name="janitor", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wanted.set()

    def close(self) -> None:
        self._closing.set()
        self._wanted.set()
        self._thread.join()

    def _keep_tidy(self) -> None:
        while not self._closing.is_set():
            try:
                # After any work it looks again soon, since a reader may have kept some space.
                rest = _RETRY_SECONDS if tidy(self._store, self._closing.wait) else _REST_SECONDS
            except (Unavailable, Stale) as error:
                log.warning("Tidying the store is put off: %s", error)
                rest = _RETRY_SECONDS
            self._wanted.wait(rest)
            self._wanted.clear()


def tidy(store: Store, rest: Callable[[float], bool] = lambda seconds: False) -> bool:
    """Whether there was anything to do. It calls `rest` between steps, which may say to stop."""

    def purge() -> bool:
        with store.write() as db:
            return (
                writes.purge_deleted(db, _ROWS_A_STEP)
                or writes.purge_receipts(db, time.time() - KEPT_SECONDS, _ROWS_A_STEP)
                or writes.purge_void_receipts(db, _ROWS_A_STEP)
            )

    has_worked, started = False, time.monotonic()
    while (purge() or store.shrink()) and not rest(time.monotonic() - started):
        has_worked, started = True, time.monotonic()
    return has_worked
