"""Labels, outputs and scores as NumPy, pandas and torch hold them, turned into JSON's values."""

import math
from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

import numpy as np

from latent_scout_client._arrays import in_order, plain
from latent_scout_client._errors import InvalidRequestError

_READY = {str, int, type(None)}
_MISSING_AS_TEXT = ("nan", "<NA>")


def labels_of(values: Any, field: str = "labels") -> list[Any]:
    labels = in_order(_without_lost_gaps(values, field), field)
    return labels if set(map(type, labels)) <= _READY else [label_of(v, field) for v in labels]


def label_of(value: Any, field: str = "labels") -> Any:
    """A missing value is an invalid decode. Gaps turn a column of integers into floats."""
    value = _without_lost_gaps(value, field)
    if isinstance(value, Enum) or hasattr(value, "tolist"):
        value = plain(value)
    if _is_missing(value):
        return None
    if isinstance(value, float):
        if not (value.is_integer() and abs(value) < 2**53):
            cause = "has lost digits as a float" if value.is_integer() else "is not a whole number"
            raise InvalidRequestError(
                f"{field}: {value} {cause}. A label is text or an integer; a reward goes in scores",
                field=field,
            )
        return int(value)
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping):
        return [label_of(item, field) for item in value]
    return value


def strategies_of(values: Any) -> Any:
    return None if values is None else label_of(values, "strategies")


def outputs_of(values: Any) -> list[str | None]:
    return list(map(_output_of, in_order(values, "outputs")))


def scores_of(values: Any) -> list[float | None]:
    """In a table, NaN is how a gap is written. Anywhere else it is more likely a broken reward."""
    is_table = hasattr(values, "isna")
    return [
        None if value is None or (is_table and _is_missing(value)) else _score_of(value)
        for value in in_order(values, "scores")
    ]


def _output_of(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    if not _is_missing(value):
        raise InvalidRequestError(
            f"outputs: must be text or None, not a {type(value).__name__}. "
            "Decode tokens first, or use json.dumps",
            field="outputs",
        )
    return None


def _score_of(value: Any) -> float:
    number = plain(value) if hasattr(value, "tolist") else value
    if not (hasattr(number, "__float__") and math.isfinite(number)):
        raise InvalidRequestError(
            f"scores: must be finite numbers, or None for no score; got {value!r:.40}",
            field="scores",
        )
    return float(number)


def _is_missing(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")  # pandas' own


def has_lost_gaps(values: Any) -> bool:
    is_text = isinstance(values, np.ndarray | np.generic) and values.dtype.kind == "U"
    return is_text and any(np.any(values == text) for text in _MISSING_AS_TEXT)


def _without_lost_gaps(values: Any, field: str) -> Any:
    if has_lost_gaps(values):
        raise InvalidRequestError(
            f'{field}: a NumPy string array turned a missing value (NaN) into text such as "nan". '
            "Use None for an invalid decode, or pass a list if that is really a label",
            field=field,
        )
    return values
