"""One line that rewrites itself, in a terminal or a notebook."""

import math
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

Show = Callable[[int, int, float], None]  # decodes done, decodes to come, strategies a prompt
_WIDEST, _WORDS = 120, 58  # characters: of the line, and of all but its name and bar
_SECONDS_BETWEEN = 0.1


@contextmanager
def progress_bar(name: str, wanted: bool | None) -> Iterator[Show]:
    """By default it is quiet where nobody watches, as in a log file."""
    stream = sys.stderr
    in_notebook = type(stream).__module__.startswith("ipykernel")
    if wanted is None:
        wanted = stream is not None and (in_notebook or stream.isatty())
    # A line that wraps cannot be rewritten.
    width = _WIDEST if in_notebook else min(shutil.get_terminal_size().columns - 1, _WIDEST)
    cells = min(max(width - len(name) - _WORDS, 5), 20)
    started, shown, first, line = time.monotonic(), -math.inf, None, ""

    def write(ending: str = "") -> None:
        print(f"\r{line[-width:]:{width}}", end=ending, file=stream, flush=True)

    def show(done: int, left: int, distinct: float) -> None:
        nonlocal shown, first, line
        first, now = done if first is None else first, time.monotonic()
        bar = "#" * (cells * done // max(done + left, 1))
        line = (
            f"{name} [{bar:{cells}}] {done:,}/{done + left:,}, {distinct:.2f} strategies a prompt"
        )
        if left and done > first:
            line += f", {timedelta(seconds=round((now - started) * left / (done - first)))} left"
        if now - shown >= _SECONDS_BETWEEN:
            shown = now
            write()

    try:
        yield show if wanted else lambda *_: None
    finally:
        if line:
            write("\n")
