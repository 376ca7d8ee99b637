"""Clear out deleted sessions' events and old receipts, in steps too short to hold up a draw."""

import logging
import threading
import time
from collections.abc import Callable

from latent_scout.engine.retries import KEPT_SECONDS
from latent_scout.errors import Unavailable
from latent_scout.store import Stale, Store, writes
from latent_scout.store.base import Database

_ROWS_A_STEP = 256
_REST_SECONDS = 600
_RETRY_SECONDS = 30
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
            rest = _REST_SECONDS
            try:
                self._repeat(lambda db: writes.purge_deleted(db, _ROWS_A_STEP))
                self._repeat(
                    lambda db: writes.purge_receipts(db, time.time() - KEPT_SECONDS, _ROWS_A_STEP)
                )
            except (Unavailable, Stale) as error:
                log.warning("Tidying the store is put off: %s", error)
                rest = _RETRY_SECONDS
            self._wanted.wait(rest)
            self._wanted.clear()

    def _repeat(self, step: Callable[[Database], bool]) -> None:
        while True:
            started = time.monotonic()
            with self._store.write() as db:
                more = step(db)
            if not more or self._closing.wait(3 * (time.monotonic() - started)):
                return
