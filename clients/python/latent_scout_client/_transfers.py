"""A study to a file, and back."""

import warnings
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from latent_scout_client._connection import Connection
from latent_scout_client._errors import InvalidRequestError, TransportError
from latent_scout_client._files import PathLike, whole_file
from latent_scout_client._import_bodies import import_bodies
from latent_scout_client._plans import Plan


def format_of(path: PathLike, given: str | None) -> str:
    form = given or Path(path).suffix.lower().removeprefix(".")
    if form not in ("jsonl", "csv"):
        raise InvalidRequestError(
            "format: give jsonl or csv, or a file name that ends in one", field="format"
        )
    return form


def download(connection: Connection, route: str, path: PathLike, form: str) -> Plan[int]:
    with whole_file(path) as file:
        response = yield from connection.send("GET", route, None, file, format=form)
        return _rows_in(file, response.headers.get("x-total-rows"))


def upload(
    connection: Connection, route: str, path: PathLike, options: dict[str, Any]
) -> Plan[dict[str, Any]]:
    counts, unread = Counter(added=0, present=0), set[str]()
    bodies = import_bodies(path, unread)
    while body := (yield partial(next, bodies, None)):
        reply = yield from connection.call("POST", route, body | options)
        counts.update({name: count for name, count in reply.items() if count})
    if not unread:
        return dict(counts)
    names = sorted(unread)
    warnings.warn(f"These columns were not imported: {', '.join(names)}", stacklevel=4)
    return {**counts, "ignored_columns": names}


def _rows_in(file: BinaryIO, total: str | None) -> int:
    """A proxy can end a broken download as if it were complete, so look for the last row."""
    file.seek(max(file.tell() - 100, 0))
    endings = f'"row":{total},"total_rows":{total}}}\n', f",{total},{total}\r\n"
    if total is None or (total != "0" and not file.read().decode("latin-1").endswith(endings)):
        raise TransportError("The export was cut short, and nothing was saved. Export again")
    return int(total)
