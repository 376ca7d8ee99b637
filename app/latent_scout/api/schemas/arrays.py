"""Arrays on the wire: nested JSON lists, or base64 with a dtype and a shape."""

import math
from itertools import chain
from typing import Annotated, Any, Literal

import numpy as np
import orjson
import pybase64
from pydantic import PlainValidator, WithJsonSchema

Encoding = Literal["json", "base64"]
Dtype = Literal["float64", "float32"]
LITTLE_ENDIAN = {"float32": "<f4", "float64": "<f8"}
_MOST_AXES = 3


def parse(value: Any) -> np.ndarray:
    if (array := _parse_spread(value)).ndim == 0:
        raise ValueError("must be a list of numbers, and is a single number")
    return array


def _parse_spread(value: Any) -> np.ndarray:
    """One number will do for a std or a logvar."""
    if type(value) in (int, float):
        return _parse_spread([value]).reshape(())
    array = _from_base64(value) if isinstance(value, dict) else _from_lists(value)
    if not np.isfinite(array).all():
        raise ValueError("must hold finite numbers, and has NaN or infinity")
    return array.astype(np.float64, copy=False)


def render(array: np.ndarray, encoding: Encoding, dtype: Dtype) -> Any:
    """A value for orjson."""
    array = np.ascontiguousarray(array, LITTLE_ENDIAN[dtype])
    if encoding == "base64":
        text = pybase64.b64encode_as_string(array.data)
        return {"dtype": dtype, "shape": array.shape, "data": text}
    # Printed as float64, a float32 is the same number to every reader.
    array = array.astype(np.float64, copy=False)
    if array.size < 2**16:
        return array
    # orjson keeps the GIL for a whole call, so a large array goes a part at a time.
    return [orjson.Fragment(orjson.dumps(p, option=orjson.OPT_SERIALIZE_NUMPY)) for p in array]


def _from_lists(value: Any) -> np.ndarray:
    if type(value) is not list:
        raise ValueError("must be a list of numbers, or an object with dtype, shape and data")
    shape, items = [len(value)], value
    while (kinds := set(map(type, items))) == {list} and len(shape) < _MOST_AXES:
        lengths = set(map(len, items))
        if len(lengths) > 1:
            raise ValueError(f"has rows of different lengths: {min(lengths)} and {max(lengths)}")
        shape.append(lengths.pop())
        items = list(chain.from_iterable(items))
    if not kinds <= {int, float}:
        raise ValueError(
            "must hold only numbers, evenly nested up to 3 deep: no strings, booleans or null"
        )
    try:
        return np.array(items, np.float64).reshape(shape)
    except OverflowError:
        raise ValueError("has an integer too large for float64") from None


def _from_base64(value: dict[str, Any]) -> np.ndarray:
    if value.keys() != {"dtype", "shape", "data"}:
        raise ValueError("as an object, it must have exactly dtype, shape and data")
    dtype, shape = value["dtype"], value["shape"]
    if dtype not in ("float32", "float64"):
        raise ValueError('dtype must be "float32" or "float64"')
    is_shape = type(shape) is list and len(shape) <= _MOST_AXES
    if not is_shape or not all(type(size) is int and 0 < size < 2**31 for size in shape):
        raise ValueError("shape must be a list of up to 3 positive integers")
    try:
        raw = pybase64.b64decode("".join(value["data"].split()), validate=True)
    except (ValueError, AttributeError):
        raise ValueError("data must be standard base64 text") from None
    expected = math.prod(shape) * np.dtype(dtype).itemsize
    if len(raw) != expected:
        raise ValueError(f"data has {len(raw)} bytes, and its dtype and shape need {expected}")
    return np.frombuffer(raw, LITTLE_ENDIAN[dtype]).reshape(shape)


def array_schema(*axes: int) -> WithJsonSchema:
    forms: list[dict[str, Any]] = []
    for depth in axes:
        nested: dict[str, Any] = {"type": "number"}
        for _ in range(depth):
            nested = {"type": "array", "items": nested}
        forms.append(nested)
    packed = {
        "dtype": {"enum": ["float32", "float64"]},
        "shape": {"type": "array", "items": {"type": "integer"}},
        "data": {"type": "string", "description": "Base64 of little-endian values, in C order."},
    }
    forms.append({"type": "object", "properties": packed, "required": list(packed)})
    return WithJsonSchema({"anyOf": forms})


Vectors = Annotated[np.ndarray, PlainValidator(parse), array_schema(1, 2)]
Spreads = Annotated[np.ndarray, PlainValidator(_parse_spread), array_schema(0, 1, 2)]
Matrices = Annotated[np.ndarray, PlainValidator(parse), array_schema(2, 3)]
