"""A step's labels, outputs and scores, as the columns of a request: a row for each prompt."""

from collections.abc import Iterable
from enum import Enum
from itertools import compress
from typing import Any

from latent_scout_client._arrays import in_order, plain
from latent_scout_client._errors import InvalidRequestError
from latent_scout_client._labels import has_lost_gaps, labels_of, outputs_of, scores_of
from latent_scout_client._results import BulkDraw, Pending

Columns = dict[str, list[Any]]


def columns_of(
    draw: BulkDraw | Pending, labels: Any, outputs: Any, scores: Any, failed: Any
) -> Columns:
    if not isinstance(draw, BulkDraw | Pending):
        raise InvalidRequestError("The first argument is what study.next or study.pending gave")
    ids = (draw.ids[:, None] if isinstance(draw, Pending) else draw.ids).tolist()
    columns: Columns = {"sessions": draw.sessions, "ids": ids}
    kept = None
    if failed is not None:
        columns["failed"] = gone = _failed_ids(ids, failed)
        kept = [[id not in lost for id in own] for own, lost in zip(ids, gone, strict=True)]
        columns["ids"] = _only(kept, ids)
    given = (
        ("labels", labels, labels_of),
        ("outputs", outputs, outputs_of),
        ("scores", scores, scores_of),
    )
    for field, values, clean in given:
        if values is not None or field == "labels":
            # What stands in a failed sample's place is never looked at.
            columns[field] = list(map(clean, _only(kept, _table(draw, values, field))))
    return columns


def _only(kept: list[list[bool]] | None, table: list[list[Any]]) -> list[list[Any]]:
    return table if kept is None else list(map(list, map(compress, table, kept)))


def _table(draw: BulkDraw | Pending, values: Any, field: str) -> list[list[Any]]:
    """With one sample a row, a flat list will do."""
    is_flat = isinstance(draw, Pending)
    n = 1 if is_flat else draw.ids.shape[1]
    rows = _cells(values, field)
    if is_flat or (n == 1 and not any(map(_is_row, rows))):
        table = [[value] for value in rows]
    else:
        table = [_cells(row, field) if _is_row(row) else [] for row in rows]
    if len(table) != len(draw.ids) or any(len(row) != n for row in table):
        raise InvalidRequestError(
            f"{field}: must have the shape of the draw's ids, {draw.ids.shape}", field=field
        )
    return table


def _cells(values: Any, field: str) -> list[Any]:
    """Gaps can still be known as such, cell by cell."""
    if hasattr(values, "isna"):
        values = values.astype(object).where(values.notna(), None)
    return list(values) if field == "labels" and has_lost_gaps(values) else in_order(values, field)


def _is_row(value: Any) -> bool:
    is_single = isinstance(value, str | bytes | Enum) or getattr(value, "ndim", 1) == 0
    return isinstance(value, Iterable) and not is_single


def _failed_ids(ids: list[list[int]], failed: Any) -> list[list[Any]]:
    gone = []
    try:
        for own, row in zip(ids, in_order(failed, "failed"), strict=True):
            cells = row if _is_row(row) else [row]
            lost = [cell if isinstance(cell, int | float) else plain(cell) for cell in cells]
            if lost and all(type(cell) is bool for cell in lost):
                lost = [id for id, is_lost in zip(own, lost, strict=True) if is_lost]
            elif len(set(lost)) < len(lost) or not _is_row(row):  # such as a mask of 0s and 1s
                raise ValueError
            gone.append(lost)
    except ValueError:
        raise InvalidRequestError(
            "failed: must be a mask of booleans, in the shape of the labels, or have each "
            "prompt's distinct ids",
            field="failed",
        ) from None
    return gone
