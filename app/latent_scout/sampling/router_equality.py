"""Whether a router that is sent again is the one that a session has."""

import numpy as np

from latent_scout.sampling.router import Router

_BF16 = 2**-7  # the gap between neighbouring bf16 numbers, relative to their size
_MOST_MOVED = 0.1  # standard deviations: a larger move matters, whatever caused it


def same_router(a: Router, b: Router) -> bool:
    """Equal but for float32 rounding, whichever form each came in."""
    if a.factor.shape != b.factor.shape:
        return False
    if (a.mu == b.mu).all() and (a.factor == b.factor).all():
        return True
    scale = _spreads(a)
    moved = np.abs(a.factor - b.factor).reshape(a.dim, -1).max(axis=1)
    return bool((moved <= 1e-5 * scale).all() and _is_float32_apart(a, b, scale).all())


def same_but_for_rounding(new: Router, old: Router, by_covariance: bool) -> bool:
    """`new` could be `old` computed again in bf16, and draws almost the same latents."""
    if same_router(new, old):
        return True
    if new.factor.shape != old.factor.shape:
        return False
    return _same_mean(new, old) and _same_spread(new, old, by_covariance)


def _same_mean(new: Router, old: Router) -> bool:
    scale, shift = _spreads(old), np.abs(new.mu - old.mu)
    is_tiny = _is_float32_apart(new, old, scale)
    if is_tiny.all():
        return True
    # A sum in bf16 errs by the size of its terms, so even a coordinate near zero can move.
    rounding = _BF16 * (np.abs(old.mu) + np.sqrt(np.mean(old.mu**2)))
    is_small = is_tiny | (shift <= np.minimum(rounding, _MOST_MOVED * scale))
    return bool(is_small.all() and np.abs(old.to_u(new.mu[None])).max() <= _MOST_MOVED)


def _same_spread(new: Router, old: Router, by_covariance: bool) -> bool:
    if (new.factor == old.factor).all():  # the rest takes d³, and rows may share one factor
        return True
    scale = _spreads(old)
    if old.is_diagonal:  # rounding a logvar moves the spread in proportion to its logarithm
        logs = np.abs(np.log(scale, where=scale > 0, out=np.zeros(old.dim)))
        allowed = np.minimum(_BF16 * (1 + logs + np.sqrt(np.mean(logs**2))), _MOST_MOVED)
        return bool((np.abs(np.abs(new.factor) - scale) <= allowed * scale).all())
    # Rounding can move a covariance's factor far more than it moves the covariance.
    gap = np.abs(new.factor @ new.factor.T - old.factor @ old.factor.T) / np.outer(
        *[scale.clip(min=1e-150)] * 2
    )
    if by_covariance and gap.max() <= 1e-5:
        return True
    if gap.max() > 2 * _BF16:
        return False
    if not by_covariance and (np.abs(new.factor - old.factor) > _BF16 * scale[:, None]).any():
        return False
    # A narrow direction can double within that rounding, so look where `old` is a unit sphere.
    stretches = np.linalg.svd(old.to_u(old.mu + new.factor.T), compute_uv=False)
    return bool(np.abs(stretches - 1).max() <= _MOST_MOVED)


def _spreads(router: Router) -> np.ndarray:
    """Each coordinate's standard deviation."""
    return np.linalg.norm(router.factor.reshape(router.dim, -1), axis=1)


def _is_float32_apart(a: Router, b: Router, scale: np.ndarray) -> np.ndarray:
    return np.abs(a.mu - b.mu) <= 1e-6 * (scale + np.abs(a.mu))
