"""Write a file so that its name never stands for half of it."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from latent_scout_client._errors import InvalidRequestError

PathLike = str | os.PathLike[str]


@contextmanager
def whole_file(path: PathLike) -> Iterator[BinaryIO]:
    """The file gets its name once the block ends well. Until then, an older one stays as it is."""
    final = Path(path).expanduser()
    if final.exists() and not final.is_file():
        raise InvalidRequestError(f"{path} is not a regular file. Give the name of a file to write")
    final = final.resolve()
    if not final.parent.is_dir():
        raise InvalidRequestError(f"The folder {final.parent} does not exist. Make it first")
    partial = final.with_name(f".latent-scout-{secrets.token_hex(4)}.partial")
    try:
        with partial.open("x+b") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(final)
    finally:
        partial.unlink(missing_ok=True)
