"""A step's labels, outputs and scores, as the columns of a request: a row for each prompt."""

from collections.abc import Callable, Iterable
from enum import Enum
from itertools import compress
from typing import Any

from latent_scout_client._arrays import in_order, plain
from latent_scout_client._errors import InvalidRequestError
from latent_scout_client._labels import labels_of, outputs_of, rows_of, scores_of
from latent_scout_client._results import BulkDraw, Pending

Columns = dict[str, list[Any]]


def columns_of(
    draw: BulkDraw | Pending, labels: Any, outputs: Any, scores: Any, failed: Any
) -> Columns:
    if not isinstance(draw, BulkDraw | Pending):
        raise InvalidRequestError("The first argument is what study.next or study.pending gave")
    tables = {"labels": _table(draw, labels, "labels", labels_of)}
    if outputs is not None:
        tables["outputs"] = _table(draw, outputs, "outputs", outputs_of)
    if scores is not None:
        tables["scores"] = _table(draw, scores, "scores", scores_of)
    tables["ids"] = (draw.ids[:, None] if isinstance(draw, Pending) else draw.ids).tolist()
    if failed is None:
        return tables | {"sessions": draw.sessions}
    gone = _failed_ids(tables["ids"], failed)
    kept = [[id not in lost for id in ids] for ids, lost in zip(tables["ids"], gone, strict=True)]
    return {
        name: [list(compress(row, own)) for row, own in zip(table, kept, strict=True)]
        for name, table in tables.items()
    } | {"sessions": draw.sessions, "failed": gone}


def _table(
    draw: BulkDraw | Pending, values: Any, field: str, clean: Callable[[Any], list[Any]]
) -> list[list[Any]]:
    """With one sample a row, a flat list will do."""
    is_flat = isinstance(draw, Pending)
    n = 1 if is_flat else draw.ids.shape[1]
    if hasattr(values, "isna"):  # so that its gaps are still known as such, row by row
        values = values.astype(object).where(values.notna(), None)
    rows = rows_of(values, field)
    if is_flat or (n == 1 and not any(map(_is_row, rows))):
        table = [[value] for value in clean(rows)]
    else:
        table = [clean(row) if _is_row(row) else [] for row in rows]
    if len(table) != len(draw.ids) or any(len(row) != n for row in table):
        raise InvalidRequestError(
            f"{field}: must have the shape of the draw's ids, {draw.ids.shape}", field=field
        )
    return table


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
