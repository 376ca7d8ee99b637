"""Scrambled Sobol points: spread evenly, while each one still follows the router.

Point i of a prompt's sequence belongs to sample i, whichever method drew the others. SciPy gives
the sequence. The scrambling (a random lower-triangular bit matrix, then a random shift) is done
here, on the few bits in use, since SciPy's takes milliseconds for each prompt.
"""

from functools import lru_cache

import numpy as np
from scipy.special import ndtri

from latent_scout.sampling.base import RANDOM_WORK, Context, Draws, Method, NoParams

_BITS = 32
_TINY = 2.0**-53


def gaussian_quantile(uniform: np.ndarray) -> np.ndarray:
    """Map [0, 1] to N(0, 1). The ends give finite values."""
    return ndtri(uniform.clip(_TINY, 1 - _TINY))


def draw(context: Context, params: NoParams, n: int) -> Draws:
    index = np.arange(context.next_id, context.next_id + n, dtype=np.uint32)[:, None]
    gray, bits, dim = index ^ (index >> 1), int(index[-1, 0]).bit_length(), context.history.dim
    # The same numbers at every call: the shift, then the matrix's columns from the top bit down.
    noise = context.stream.shared().integers(2**_BITS, size=(1 + bits, dim), dtype=np.uint32)
    plain = _directions(dim, bits)
    scrambled = np.zeros_like(plain)
    for bit in range(bits):
        place = _BITS - 1 - bit
        scrambled ^= (plain >> place & 1) * (noise[1 + bit] >> (bit + 1) | np.uint32(1 << place))
    points = np.tile(noise[0], (n, 1))
    for bit in range(bits):
        points ^= (gray >> bit & 1) * scrambled[bit]
    return Draws(gaussian_quantile((points + 0.5) / 2**_BITS))


@lru_cache(maxsize=64)
def _directions(dim: int, bits: int) -> np.ndarray:
    """Sobol's direction numbers. In Gray-code order, number k is the point 2^(k+1) − 1."""
    from scipy.stats import qmc  # half a second, which a server's start should not pay

    engine, directions = (
        qmc.Sobol(dim, scramble=False, bits=_BITS),
        np.empty((bits, dim), np.uint32),
    )
    engine.random(1)
    for k in range(bits):
        engine.fast_forward(2**k - 1)
        directions[k] = engine.random(1)[0] * 2**_BITS
    return directions


QMC = Method(
    name="qmc",
    summary="Scrambled Sobol points. Each draw follows the router, so it suits on-policy training.",
    draw=draw,
    work=lambda params, dim, length: 10 * dim * RANDOM_WORK,
    follows_router=True,
)
