"""Scrambled Sobol points: spread evenly, while each one still follows the router."""

import numpy as np
from scipy.special import ndtri

from latent_scout.sampling.base import RANDOM_WORK, Context, Diagnostics, Method, NoParams

_BITS = 30
_TINY = 2.0**-53


def gaussian_quantile(uniform: np.ndarray) -> np.ndarray:
    """Map [0, 1] to N(0, 1). The ends give finite values."""
    return ndtri(uniform.clip(_TINY, 1 - _TINY))


class _Sequence:
    """Point i of a prompt's sequence belongs to sample i, whichever method drew the others."""

    def __init__(self, key: tuple[int, int], dim: int) -> None:
        from scipy.stats import qmc  # half a second, which a server's start should not pay

        self._engine = qmc.Sobol(dim, bits=_BITS, rng=np.random.default_rng(key))
        self.nbytes = 8 * _BITS * dim

    def points(self, first_id: int, n: int) -> np.ndarray:
        if skipped := first_id - self._engine.num_generated:
            self._engine.fast_forward(skipped)
        # SciPy warns about a first call whose size is no power of two.
        points = np.vstack([self._engine.random(size) for size in (1, n - 1) if size])
        return points + 2.0 ** -(_BITS + 1)  # the middle of each cell


def draw(context: Context, params: NoParams, n: int) -> list[Diagnostics]:
    history = context.history
    if "qmc" not in history.memo:
        history.memo["qmc"] = _Sequence(context.stream.key, history.dim)
    history.extend(gaussian_quantile(history.memo["qmc"].points(context.next_id, n)))
    return [{}] * n


QMC = Method(
    name="qmc",
    summary="Scrambled Sobol points. Each draw follows the router, so it suits on-policy training.",
    params=NoParams,
    draw=draw,
    work=lambda params, dim, length: dim * RANDOM_WORK,
    setup_work=lambda params, history: (
        0 if "qmc" in history.memo else history.dim * _BITS**2 * RANDOM_WORK
    ),
    follows_router=True,
)
