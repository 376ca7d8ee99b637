"""Lists, NumPy arrays and torch tensors to JSON, and back, without importing torch."""

import binascii
import io
import json
from collections.abc import Iterable, Mapping, Set
from enum import Enum
from typing import Any

import numpy as np

from latent_scout_client._errors import InvalidRequestError

RAW = "application/vnd.latent-scout.raw"
_LITTLE_ENDIAN = {"float32": "<f4", "float64": "<f8"}
ArrayLike = Any  # nested lists, a NumPy array, a torch tensor, or a list of those


def real_array(value: ArrayLike, field: str) -> np.ndarray:
    """As it is sent: in float32 where that loses nothing."""
    try:
        array = np.asarray(_numeric(value))
    except ValueError:
        raise InvalidRequestError(f"{field}: has rows of different lengths", field=field) from None
    if not np.can_cast(array.dtype, np.float64, "same_kind") or array.dtype == bool:
        raise InvalidRequestError(
            f"{field}: must hold real numbers, not {array.dtype}", field=field
        )
    return array.astype("<f4" if np.can_cast(array.dtype, np.float32) else "<f8", copy=False)


def pack(value: ArrayLike, field: str) -> dict[str, Any] | None:
    if value is None:
        return None
    array = real_array(value, field)
    text = binascii.b2a_base64(array.tobytes(), newline=False).decode()
    return {"dtype": f"float{8 * array.itemsize}", "shape": array.shape, "data": text}


def unpack(*parts: dict[str, Any]) -> np.ndarray:
    """One array of all their rows. It is writable, as torch.from_numpy wants."""
    first, *rest = map(_view, parts)
    return first if first.flags.writeable and not rest else np.concatenate([first, *rest])


def _view(packed: dict[str, Any]) -> np.ndarray:
    data = packed["data"]
    raw = binascii.a2b_base64(data) if isinstance(data, str) else data
    return np.frombuffer(raw, _LITTLE_ENDIAN[packed["dtype"]]).reshape(packed["shape"])


def from_raw(content: io.BytesIO) -> dict[str, Any]:
    """A reply in the RAW form: a line of JSON, then the bytes of u and of z."""
    content.seek(0)
    reply = json.loads(content.readline())
    halves = np.frombuffer(content.getbuffer(), np.uint8, offset=content.tell()).reshape(2, -1)
    reply["u"]["data"], reply["z"]["data"] = halves
    return reply


def to_json(body: dict[str, Any]) -> bytes:
    """Fields that are None are left out."""
    stated = {name: value for name, value in body.items() if value is not None}
    return _encode(stated).encode()


def in_order(values: Any, field: str) -> list[Any]:
    """A column or a table whose positions mean something, as a list."""
    if type(values) is list:
        return values
    has_order = isinstance(values, Iterable) and not isinstance(values, str | bytes | Mapping | Set)
    if not has_order or not isinstance(ordered := plain(values), list):
        raise InvalidRequestError(
            f"{field}: must be a sequence in the draw's order, not a {type(values).__name__}",
            field=field,
        )
    return ordered


def plain(value: Any) -> Any:
    """The list, dict or number that stands for a value that JSON does not know."""
    if isinstance(value, Enum):
        return value.value
    if hasattr(value, "tolist"):  # arrays, tensors, pandas' columns, and their scalars
        return value.tolist()
    if hasattr(value, "itertuples"):  # as one array, a table's columns would share a dtype
        return list(value.itertuples(index=False, name=None))
    if hasattr(value, "to_numpy"):  # other tables, which would iterate over their columns
        return value.to_numpy().tolist()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise InvalidRequestError(
        f"A {type(value).__name__} cannot be sent. Labels are strings, integers, lists or None"
    )


_encode = json.JSONEncoder(default=plain, separators=(",", ":")).encode


def _numeric(value: Any) -> Any:
    """Without tensors, or arrays of Python objects, at any depth."""
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        is_narrow = tensor.is_floating_point() and tensor.element_size() < 4  # NumPy has no bf16
        return (tensor.float() if is_narrow else tensor).numpy()
    if hasattr(value, "__array__") and (value := np.asarray(value)).dtype == object:
        value = value.tolist()
    if isinstance(value, list | tuple) and not set(map(type, value)) <= {int, float}:
        return [_numeric(item) for item in value]
    return value
