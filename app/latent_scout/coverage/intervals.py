"""Intervals and tests for means over prompts or seeds. The same input gives the same answer."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

RESAMPLES = 9_999
EXACT_UP_TO = 16  # pairs; 2¹⁶ sign patterns
# Past this many values a mean is close to normal, and resampling would take seconds.
RESAMPLE_UP_TO = 1_000
_BATCH = 512

Values = Sequence[float] | np.ndarray


def mean_interval(values: Values, confidence: float = 0.95) -> tuple[float, float] | None:
    """The percentile bootstrap interval of the mean; None for fewer than two values.

    Past `RESAMPLE_UP_TO` values it is the normal interval that the bootstrap tends to.
    """
    from scipy import stats

    sample = np.asarray(values, dtype=np.float64)
    if len(sample) < 2:
        return None
    if sample.min() == sample.max():
        return float(sample[0]), float(sample[0])
    if len(sample) > RESAMPLE_UP_TO:
        low, high = stats.norm.interval(confidence, sample.mean(), stats.sem(sample))
    else:
        low, high = stats.bootstrap(
            (sample,),
            np.mean,
            n_resamples=RESAMPLES,
            batch=_BATCH,
            confidence_level=confidence,
            method="percentile",
            rng=np.random.default_rng(0),
        ).confidence_interval
    return float(low), float(high)


def sign_flip_p(differences: Values) -> float:
    """The two-sided p-value that paired differences are symmetric about zero.

    Exact for up to `EXACT_UP_TO` non-zero differences, then from random flips, then from the
    normal limit of the flipped sum. Neither estimate goes below what the random flips can resolve.
    """
    sample = np.asarray(differences, dtype=np.float64)
    sample = sample[sample != 0]  # flipping a zero changes nothing
    if len(sample) < 2:
        return 1.0
    if len(sample) > RESAMPLE_UP_TO:
        score = abs(sample.sum()) / np.linalg.norm(sample)
        return max(float(2 * ndtr(-score)), 1 / (RESAMPLES + 1))
    if len(sample) <= EXACT_UP_TO:
        patterns = np.arange(2 ** len(sample))[:, None] >> np.arange(len(sample)) & 1
        return float(_as_extreme(patterns, sample) / len(patterns))
    # scipy.stats.permutation_test would do, but it shuffles each pair in turn and takes seconds.
    flips = np.random.default_rng(0).integers(2, size=(RESAMPLES, len(sample)), dtype=bool)
    return (_as_extreme(flips, sample) + 1) / (RESAMPLES + 1)


def _as_extreme(flips: np.ndarray, sample: np.ndarray) -> int:
    """How many sign patterns give a sum at least as far from zero, allowing for rounding."""
    sums = sample.sum() - 2 * np.einsum("ij,j->i", flips, sample)
    return int(np.sum(np.abs(sums) >= abs(sample.sum()) - 1e-12 * np.abs(sample).sum()))


def holm(p_values: Values) -> list[float]:
    """Holm's step-down correction of one family of p-values, in the order given."""
    raw = np.asarray(p_values, dtype=np.float64)
    order = np.argsort(raw)
    adjusted = np.empty_like(raw)
    adjusted[order] = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    return np.minimum(adjusted, 1.0).tolist()
