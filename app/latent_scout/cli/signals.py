"""For commands that have something to clean up."""

import signal
import sys


def unwind_on_signals() -> None:
    """Being told to end runs the same clean-up as Ctrl-C."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as it is under nohup
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
