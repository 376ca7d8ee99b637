"""Copy a large commit from the write-ahead log into the main file, while the next ones go on.

Left to itself, SQLite does that inside the commit, which doubles the time that others wait.
"""

import sqlite3
import threading
from contextlib import closing, suppress
from pathlib import Path

# SQLite still steps in at this many pages. Only a writer's own checkpoint is sure to catch up.
BACKSTOP_PAGES = 8192


class Checkpointer:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._thread: threading.Thread | None = None

    def start(self) -> None:
        """For one thread at a time."""
        if self._thread is None or not self._thread.is_alive():
            self._thread = threading.Thread(target=self._run, name="checkpoint")
            self._thread.start()

    def close(self) -> None:
        if self._thread is not None:
            self._thread.join()

    def _run(self) -> None:
        # The log has everything, so after a failure there is only more to do next time.
        with suppress(sqlite3.Error), closing(sqlite3.connect(self._path)) as connection:
            connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
