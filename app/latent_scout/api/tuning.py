"""Set up a process that does nothing but serve. `local` leaves the user's process as it is."""

import ctypes
import gc
import platform
import sys
import threading
import time

_M_ARENA_MAX = -8
_TRIM_SECONDS = 2


def tune_process() -> None:
    # A small request takes the GIL dozens of times, and each could wait out a bulk call's turn.
    sys.setswitchinterval(0.0005)
    # Cached sessions are many objects with no cycles, which the collector need not keep walking.
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        # Otherwise each thread keeps a heap of its own, as large as its largest request ever.
        libc.mallopt(_M_ARENA_MAX, 1)
        threading.Thread(target=_give_memory_back, args=[libc], name="trim", daemon=True).start()


def _give_memory_back(libc: ctypes.CDLL) -> None:
    """glibc keeps what was freed. A busy server will use it again, so wait for a quiet spell."""
    while True:
        before = time.process_time()
        time.sleep(_TRIM_SECONDS)
        if time.process_time() - before < _TRIM_SECONDS / 2:
            libc.malloc_trim(0)
