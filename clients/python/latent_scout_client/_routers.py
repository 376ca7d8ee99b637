"""Routers as callers give them: one for each prompt, or one for all."""

from typing import Any

import numpy as np

from latent_scout_client._arrays import ArrayLike, pack, real_array
from latent_scout_client._errors import InvalidRequestError

_AXES = {"mu": 1, "L": 2, "cov": 2, "std": 1, "logvar": 1}  # of one router


class Routers:
    """They are checked whole, so that a step that is sent in parts is not refused halfway."""

    def __init__(self, count: int, **given: ArrayLike) -> None:
        self._count = count
        self._arrays = {
            name: real_array(value, name) for name, value in given.items() if value is not None
        }
        for name, array in self._arrays.items():
            self._check(name, array)

    @property
    def dim(self) -> int:
        """0 where it is not known."""
        mu = self._arrays.get("mu")
        return mu.shape[-1] if mu is not None and mu.ndim else 0

    @property
    def bytes_each(self) -> int:
        """What each prompt adds to a request, as base64."""
        return sum(a[0].nbytes * 4 // 3 for n, a in self._arrays.items() if self._has_rows(n))

    def fields(self, rows: slice = slice(None)) -> dict[str, Any]:
        return {
            name: pack(array[rows] if self._has_rows(name) else array, name)
            if array.ndim
            else float(array)
            for name, array in self._arrays.items()
        }

    def _has_rows(self, name: str) -> bool:
        array = self._arrays[name]
        return array.ndim > _AXES[name] and len(array) == self._count > 0

    def _check(self, name: str, array: np.ndarray) -> None:
        if not np.isfinite(array).all():
            message = "must hold finite numbers, and has NaN or infinity"
            raise InvalidRequestError(f"{name}: {message}", field=name)
        extra = array.ndim - _AXES[name]
        if extra <= 0 or (extra == 1 and len(array) in (1, self._count)):
            return
        lead = "" if self._count == 1 else f"{self._count}, "
        if _AXES[name] == 2:
            advice = f"Give one d × d matrix, or one for each of the {self._count} prompts"
        else:
            advice = (
                f"If a latent is k × h, flatten it with {name}.reshape({lead}-1), and restore z "
                "with z.reshape(-1, k, h)"
            )
        if lead and extra == 1 and _AXES[name] == 1:
            advice = f"Give one row, or a row for each of the {self._count} prompts. {advice}"
        raise InvalidRequestError(f"{name}: has shape {array.shape}. {advice}", field=name)
