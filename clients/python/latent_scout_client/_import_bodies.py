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
from latent_scout_client._export_cells import Row, cells_of
from latent_scout_client._export_rows import parse_row, unread_columns
from latent_scout_client._files import PathLike

_BYTES_A_REQUEST = 2**19  # small, since other writers wait while a request is stored
_WHOLE_SESSIONS = "Keep or drop whole sessions, and leave the column row as it is"


def import_bodies(path: PathLike, unread: set[str]) -> Iterator[Row]:
    """The body of each request. `unread` gains the columns that the import has no place for."""
    # A temporary file puts the rows back in order, however they were sorted.
    with closing(sqlite3.connect("", check_same_thread=False)) as spool:
        try:
            renames = _fill(spool, Path(path).expanduser(), unread)
        except UnicodeError:
            raise InvalidRequestError(
                f"{path} is not UTF-8 text. Unpack it, or save it as CSV UTF-8 or JSON Lines"
            ) from None
        except (ValueError, csv.Error, sqlite3.Error) as error:
            raise InvalidRequestError(f"{path}: {error}") from None
        body: Row = {"parts": [], "renames": renames or None}
        body_size = 0
        for part, size in _parts(_in_order(spool), renames):
            if body_size and body_size + size > _BYTES_A_REQUEST:
                yield body
                body, body_size = {"parts": []}, 0
            body["parts"].append(part)
            body_size += size
        yield body


def _fill(spool: sqlite3.Connection, path: Path, unread: set[str]) -> Row:
    """Gives the study's renames."""
    spool.execute("CREATE TABLE rows (row INTEGER PRIMARY KEY, place TEXT, rest TEXT, u BLOB)")
    count, totals, renames = 0, set(), Row()
    with path.open(encoding="utf-8-sig", newline="") as file:
        for place, cells in cells_of(file):
            try:
                row = parse_row(cells)
                u, rest = row.pop("u").tobytes(), json.dumps(_with_routers_packed(row))
                spool.execute("INSERT INTO rows VALUES (?, ?, ?, ?)", (row["row"], place, rest, u))
            except sqlite3.IntegrityError:
                raise ValueError(f"{place}: row {row['row']} is there twice. Drop one") from None
            except (ValueError, InvalidRequestError) as error:
                raise ValueError(f"{place}: {error}") from None
            count += 1
            totals.add(row.get("total_rows"))
            renames |= row["renames"] or {}
            unread |= unread_columns(cells)
    if not count:
        raise ValueError("it has no samples")
    if totals not in ({count}, {None}):
        raise ValueError(
            f"it has {count} rows, and total_rows says {max(filter(None, totals), default=0)}. "
            "If it was cut short, export again. If you left sessions out, drop that column"
        )
    _check_sequence(_in_order(spool))
    return renames


def _with_routers_packed(row: Row) -> Row:
    """As base64, the largest dense router fits in one request."""
    for column in ("router", "next_router"):
        if router := row[column]:
            router |= {name: pack(router.get(name), f"{column}.{name}") for name in ("mu", "L")}
    return row


def _in_order(spool: sqlite3.Connection) -> Iterator[Row]:
    for place, rest, u in spool.execute("SELECT place, rest, u FROM rows ORDER BY row"):
        size = len(rest) + len(u) * 4 // 3
        yield json.loads(rest) | {"place": place, "u": np.frombuffer(u, "<f8"), "size": size}


def _check_sequence(rows: Iterable[Row]) -> None:
    next_ids: dict[str, int] = {}
    place, dim = None, 0
    for row in rows:
        at, session = row["place"], row["session"]
        if row["id"] != (due := next_ids.get(session, 0)):
            raise ValueError(f"{at}: has id {row['id']} where {due} is due. {_WHOLE_SESSIONS}")
        if place != (session, row["round"]) and not (row["router"] and row["settings"]):
            raise ValueError(f"{at}: starts a round, but lacks its router or settings")
        if len(row["u"]) != (dim := dim or len(row["u"])):
            raise ValueError(f"{at}: u has {len(row['u'])} numbers, and earlier rows have {dim}")
        place, next_ids[session] = (session, row["round"]), due + 1


def _parts(rows: Iterable[Row], renames: Row) -> Iterator[tuple[Row, int]]:
    """Each with about its size. A full part fills a request, so a round is in a request once."""
    for (session, round), own in groupby(rows, itemgetter("session", "round")):
        settings = None
        for run, size in _runs(own):
            first, last = run[0], run[-1]
            settings = settings or first["settings"] | {"session": session}
            part = {"round": round, "router": first["router"], "first_id": first["id"]}
            part["u"] = pack([row["u"] for row in run], "u")
            part["samples"] = [_sample(row, renames) for row in run]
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


def _sample(row: Row, renames: Row) -> Row:
    diagnostics = {name: v for name, v in row["draw"].items() if name not in ("worker", "radius")}
    sent = row["original_labels"] or []
    # Where the renames do not lead from one to the other, `labels` was corrected in the file.
    is_renamed = {str(renames.get(str(name), name)) for name in sent} == {
        *map(str, row["labels"] or ())
    }
    return row["result"] | {
        "status": row["status"],
        "label": (sent if is_renamed else row["labels"]) or None,
        "method": row["method"],
        "worker": row["draw"].get("worker"),
        "diagnostics": diagnostics,
    }
