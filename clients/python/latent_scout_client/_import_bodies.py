"""Turn an export of any size into requests. Nothing is sent until all of it has been checked."""

import csv
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np

from latent_scout_client._arrays import pack
from latent_scout_client._errors import InvalidRequestError
from latent_scout_client._export_rows import Row, cells_of, parse_row
from latent_scout_client._files import PathLike

_BYTES_A_REQUEST = 2**19  # small, since other writers wait while a request is stored
_WHOLE_SESSIONS = "Keep or drop whole sessions, and leave the column row as it is"


def import_bodies(path: PathLike) -> Iterator[list[Row]]:
    """The `parts` of each request."""
    # A temporary file puts the rows back in order, however they were sorted.
    with closing(sqlite3.connect("", check_same_thread=False)) as spool:
        try:
            _fill(spool, Path(path).expanduser())
        except UnicodeError:
            raise InvalidRequestError(
                f"{path} is not UTF-8 text. Unpack it, or save it as CSV UTF-8 or JSON Lines"
            ) from None
        except (ValueError, csv.Error, sqlite3.Error) as error:
            raise InvalidRequestError(f"{path}: {error}") from None
        body: list[Row] = []
        body_size = 0
        for part, size in _parts(_in_order(spool)):
            if body and body_size + size > _BYTES_A_REQUEST:
                yield body
                body, body_size = [], 0
            body.append(part)
            body_size += size
        yield body


def _fill(spool: sqlite3.Connection, path: Path) -> None:
    spool.execute("CREATE TABLE rows (row INTEGER PRIMARY KEY, line INTEGER, rest TEXT, u BLOB)")
    count, totals = 0, set()
    with path.open(encoding="utf-8-sig", newline="") as file:
        for line, cells in cells_of(file):
            try:
                row = parse_row(cells)
                u, rest = row.pop("u").tobytes(), json.dumps(_with_routers_packed(row))
                spool.execute("INSERT INTO rows VALUES (?, ?, ?, ?)", (row["row"], line, rest, u))
            except sqlite3.IntegrityError:
                raise ValueError(
                    f"line {line}: row {row['row']} is there twice. Drop one"
                ) from None
            except (ValueError, InvalidRequestError) as error:
                raise ValueError(f"line {line}: {error}") from None
            count += 1
            totals.add(row.get("total_rows"))
    if not count:
        raise ValueError("it has no samples")
    if totals not in ({count}, {None}):
        raise ValueError(
            f"it has {count} rows, and total_rows says {max(filter(None, totals), default=0)}. "
            "If it was cut short, export again. If you left sessions out, drop that column"
        )
    _check_sequence(_in_order(spool))


def _with_routers_packed(row: Row) -> Row:
    """As base64, the largest dense router fits in one request."""
    for column in ("router", "next_router"):
        if router := row[column]:
            router |= {name: pack(router.get(name), f"{column}.{name}") for name in ("mu", "L")}
    return row


def _in_order(spool: sqlite3.Connection) -> Iterator[Row]:
    for line, rest, u in spool.execute("SELECT line, rest, u FROM rows ORDER BY row"):
        size = len(rest) + len(u) * 4 // 3
        yield json.loads(rest) | {"line": line, "u": np.frombuffer(u, "<f8"), "size": size}


def _check_sequence(rows: Iterable[Row]) -> None:
    next_ids: dict[str, int] = {}
    place, dim = None, 0
    for row in rows:
        at, session = f"line {row['line']}", row["session"]
        if row["id"] != (due := next_ids.get(session, 0)):
            raise ValueError(f"{at}: has id {row['id']} where {due} is due. {_WHOLE_SESSIONS}")
        if place != (session, row["round"]) and not (row["router"] and row["settings"]):
            raise ValueError(f"{at}: starts a round, but lacks its router or settings")
        if len(row["u"]) != (dim := dim or len(row["u"])):
            raise ValueError(f"{at}: u has {len(row['u'])} numbers, and earlier rows have {dim}")
        place, next_ids[session] = (session, row["round"]), due + 1


def _parts(rows: Iterable[Row]) -> Iterator[tuple[Row, int]]:
    """Each with about its size. A full part fills a request, so a round is in a request once."""
    for (session, round), own in groupby(rows, itemgetter("session", "round")):
        settings = None
        for run, size in _runs(own):
            first, last = run[0], run[-1]
            settings = settings or first["settings"] | {"session": session}
            part = {"round": round, "router": first["router"], "first_id": first["id"]}
            part |= {"u": pack([row["u"] for row in run], "u"), "samples": list(map(_sample, run))}
            yield settings | part, size
            if router := last["next_router"]:
                part = {"round": router.pop("round", None), "first_id": last["id"] + 1}
                yield settings | part | {"router": router}, size


def _runs(rows: Iterable[Row]) -> Iterator[tuple[list[Row], int]]:
    run, size = [], 0
    for row in rows:
        run.append(row)
        if (size := size + row["size"]) > _BYTES_A_REQUEST:
            yield run, size
            run, size = [], 0
    if run:
        yield run, size


def _sample(row: Row) -> Row:
    diagnostics = {name: v for name, v in row["draw"].items() if name not in ("worker", "radius")}
    return {
        "status": row["status"],
        "label": row["labels"] or None,
        "method": row["method"],
        "worker": row["draw"].get("worker"),
        "diagnostics": diagnostics,
    }
