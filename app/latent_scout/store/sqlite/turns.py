"""Give each process its turn at a SQLite file's one write lock.

SQLite's own waiting sleeps ever longer, while a busy process takes the lock again as soon as it
lets go. So a writer first passes a turnstile, and stays in it until it has the lock.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

if sys.platform != "win32":
    import fcntl

_TURNSTILE_SECONDS = 1  # a process that is frozen inside it must not stop the others


def keep_trying(attempt: Callable[[], bool], seconds: float) -> bool:
    started = time.monotonic()
    while not attempt():
        waited = time.monotonic() - started
        if waited > seconds:
            return False
        time.sleep(0.0002 if waited < 0.1 else 0.002)
    return True


class Turnstile:
    """For one thread at a time. It only orders writers: SQLite's lock is what protects the data."""

    def __init__(self, path: Path) -> None:
        self._file = path.with_name(f"{path.name}-lock").open("ab")

    def __enter__(self) -> None:
        keep_trying(self._try_to_enter, _TURNSTILE_SECONDS)

    def __exit__(self, *error: object) -> None:
        if sys.platform != "win32":
            fcntl.flock(self._file, fcntl.LOCK_UN)

    def close(self) -> None:
        self._file.close()

    def _try_to_enter(self) -> bool:
        if sys.platform != "win32":
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True
