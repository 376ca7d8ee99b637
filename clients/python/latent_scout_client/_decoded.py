"""What `generate` returns, and how it is stored without losing any of it."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from latent_scout_client._errors import APIError, ConflictError, InvalidRequestError
from latent_scout_client._plans import Plan
from latent_scout_client._results import Coverage, Pending
from latent_scout_client._steps import StepPlans

_KEYS = ("label", "output", "score")
_WHAT_TO_RETURN = "Return a list with a label, or a dict of label, output and score, for each row"


def results_of(returned: Any, count: int) -> list[Any]:
    if hasattr(returned, "columns") and hasattr(returned, "notna"):  # a pandas table
        returned = returned.astype(object).where(returned.notna(), None).to_dict("records")
    if not isinstance(returned, Iterable) or isinstance(returned, str | bytes | Mapping | Set):
        got = f"a {type(returned).__name__}"
    elif len(results := list(returned)) != count:
        got = f"{len(results)} results"
    # (label, text) for a row, or (labels, texts) for two rows, would pass for several labels.
    elif tuple in map(type, results) or (type(returned) is tuple and list in map(type, results)):
        got = "tuples"
    else:
        return results
    raise InvalidRequestError(
        f"generate: returned {got} for {count} rows. {_WHAT_TO_RETURN}. "
        "These latents stay pending, and the same call decodes them again",
        field="generate",
    )


def keys_of(rows: Pending) -> list[tuple[str, int, float]]:
    """A study that was deleted and made again has the same ids, but other latents."""
    sums = rows.z.sum(axis=1, dtype=np.float64).astype(np.float32)
    return list(zip(rows.sessions, rows.ids.tolist(), sums.tolist(), strict=True))


def store(study: StepPlans, rows: Pending, results: list[Any]) -> Plan[list[Coverage]]:
    """One bad row does not cost the batch: the others are stored before its error is raised."""
    summaries: list[Coverage] = []
    refused: list[tuple[int, APIError]] = []
    parts = [slice(0, len(rows))]
    while parts:
        part = parts.pop()
        try:
            labels, outputs, scores = _columns(results[part])
            summaries += yield from study._label(rows[part], labels, outputs=outputs, scores=scores)
        except (InvalidRequestError, ConflictError) as error:
            if (middle := (part.start + part.stop) // 2) > part.start:
                parts += slice(middle, part.stop), slice(part.start, middle)
            else:
                refused.append((part.start, error))
    if not refused:
        return summaries
    row, first = refused[0]
    raise type(first)(
        f"Row {row} of what generate returned, for the prompt {rows.prompts[row]!r:.80}, was "
        f"refused: {first}. {len(rows) - len(refused)} of the batch's {len(rows)} rows are stored",
        first.status,
        first.field,
    )


def _columns(results: list[Any]) -> tuple[list[Any], list[Any] | None, list[Any] | None]:
    rows = [result if isinstance(result, Mapping) else {"label": result} for result in results]
    for row in rows:
        if "label" not in row or row.keys() - _KEYS:
            raise InvalidRequestError(
                f"it has the keys {', '.join(map(str, row))}. {_WHAT_TO_RETURN}", field="generate"
            )
    labels, outputs, scores = ([row.get(key) for row in rows] for key in _KEYS)
    return labels, _unless_empty(outputs), _unless_empty(scores)


def _unless_empty(column: list[Any]) -> list[Any] | None:
    return column if any(value is not None for value in column) else None
