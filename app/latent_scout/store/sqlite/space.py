"""Keep enough of the disk for deleting, which has to write before it can free anything.

The store stops growing a margin short of a full disk. In case another program takes that margin,
it also holds a side file of filler, which it gives up then.
"""

import os
import shutil
from pathlib import Path

from latent_scout.errors import Unavailable
from latent_scout.store.sqlite.connection import Connection

_MARGIN = 2**23
_LEAST_RESERVE = 2**18


class Space:
    """For whoever has the writer."""

    def __init__(self, path: Path) -> None:
        self._folder, self._reserve = path.parent, path.with_name(f"{path.name}-reserve")
        self.refused = 0  # the bytes of the latest write, if there was no room for them
        self.claimed = 0  # since the transaction began
        self.free = self._margin = 0

    def measure(self) -> None:
        """As a transaction begins."""
        total, _, free = shutil.disk_usage(self._folder)
        self.free = free if total else 2**62  # some file systems don't say
        self._margin, self.claimed = min(_MARGIN, total // 8), 0
        if self.free < self._margin // 2:
            self.give_up_reserve()

    def is_short(self) -> bool:
        """Whether a write could be refused. Any thread may ask."""
        return bool(self.refused) or shutil.disk_usage(self._folder).free < _MARGIN

    def claim(self, db: Connection, size: int) -> None:
        """What is added takes room twice: in the log, and in the file unless it has free pages."""
        self.claimed += size
        needed = self.claimed + self._margin // 2
        if self.free < 2 * needed and self.free < max(
            needed, 2 * needed - db.size_of("freelist_count")
        ):
            self.refused = self.claimed
            raise Unavailable(
                "The store's disk is full. Delete studies or free some space, and then retry"
            )
        self.refused = 0

    def keep_reserve(self, store_bytes: int) -> None:
        size = min(_LEAST_RESERVE + store_bytes // 8, 3 * self._margin // 4)
        if self.free > size + self._margin:
            with self._reserve.open("ab") as file:
                file.write(os.urandom(max(0, size - file.tell())))  # zeros could be compressed
                file.truncate(size)

    def give_up_reserve(self) -> None:
        self._reserve.unlink(missing_ok=True)
