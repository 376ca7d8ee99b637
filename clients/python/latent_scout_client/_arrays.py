"""Lists, NumPy arrays and torch tensors to JSON, and back, without importing torch."""

import binascii
import json
from collections.abc import Iterable
from typing import Any

import numpy as np

from latent_scout_client._errors import InvalidRequestError

RAW = "application/vnd.latent-scout.raw"
ArrayLike = Any  # nested lists, a NumPy array, a torch tensor, or a list of those


def pack(value: ArrayLike, field: str) -> dict[str, Any] | None:
    if value is None:
        return None
    try:
        array = np.asarray(_without_tensors(value))
    except ValueError:
        raise InvalidRequestError(f"{field}: has rows of different lengths", field=field) from None
    if not np.can_cast(array.dtype, np.float64, "same_kind") or array.dtype == bool:
        raise InvalidRequestError(
            f"{field}: must hold real numbers, not {array.dtype}", field=field
        )
    narrow = np.can_cast(array.dtype, np.float32)
    raw = array.astype("<f4" if narrow else "<f8", copy=False).tobytes()
    return {
        "dtype": "float32" if narrow else "float64",
        "shape": array.shape,
        "data": binascii.b2a_base64(raw, newline=False).decode(),
    }


def unpack(packed: dict[str, Any]) -> np.ndarray:
    data = packed["data"]
    raw = binascii.a2b_base64(data) if isinstance(data, str) else data
    values = np.frombuffer(raw, np.dtype(packed["dtype"]).newbyteorder("<"))
    return values.reshape(packed["shape"]).copy()  # writable, as torch.from_numpy wants


def from_raw(content: bytes) -> dict[str, Any]:
    """A reply in the RAW form: a line of JSON, then the bytes of u and of z."""
    start = content.index(b"\n") + 1
    reply = json.loads(content[:start])
    halves = np.frombuffer(content, np.uint8, offset=start).reshape(2, -1)
    reply["u"]["data"], reply["z"]["data"] = halves
    return reply


def to_json(body: dict[str, Any]) -> bytes:
    """Fields that are None are left out."""
    stated = {name: value for name, value in body.items() if value is not None}
    return json.dumps(stated, default=_plain, separators=(",", ":")).encode()


def _without_tensors(value: Any) -> Any:
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        is_narrow = tensor.is_floating_point() and tensor.element_size() < 4  # NumPy has no bf16
        return (tensor.float() if is_narrow else tensor).numpy()
    if isinstance(value, list | tuple) and value and not isinstance(value[0], int | float):
        return [_without_tensors(item) for item in value]
    return value


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):  # arrays, tensors and their scalars
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    raise InvalidRequestError(
        f"A {type(value).__name__} cannot be sent. Labels are strings, integers, lists or None"
    )
