"""The long iid curve that savings are read from."""

from collections import Counter
from collections.abc import Collection

import numpy as np

from latent_scout.lab.evaluation.subject import Subject
from latent_scout.lab.evaluation.trial import Advance, Plan, decoder_noise

_LATENTS_A_CALL = 256


def reference_curve(subject: Subject, prompt: str, plan: Plan, advance: Advance) -> np.ndarray:
    """The distinct labels to expect from 1, 2, … iid decodes, by draws that no trial shares."""
    router, rng = subject.router(prompt), decoder_noise(plan.seed, f"reference for {prompt}")
    counts: Counter[str] = Counter()
    for done in range(0, plan.reference, _LATENTS_A_CALL):
        u = rng.standard_normal((min(_LATENTS_A_CALL, plan.reference - done), router.rank))
        counts.update(name for row in subject.decode(prompt, router.to_z(u), rng) for name in row)
        advance(len(u))
    return rarefied(counts.values(), plan.reference)


def rarefied(counts: Collection[int], total: int) -> np.ndarray:
    """The mean coverage curve over every order of `total` decodes, invalid ones included."""
    left = total - np.arange(total)
    curve = np.zeros(total)
    for count, labels in Counter(counts).items():
        still_missed = np.cumprod(np.maximum(left - count, 0) / left)
        curve += labels * (1 - still_missed)
    return curve
