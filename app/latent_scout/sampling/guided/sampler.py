"""Pick the latents most likely to give a valid label that the session lacks."""

import math
from dataclasses import dataclass

from scipy.special import gammaincinv

from latent_scout.sampling.base import RANDOM_WORK, Context, Draws, Learner, Method, parameter
from latent_scout.sampling.guided.aim import aim
from latent_scout.sampling.guided.model import calibration, fit, p_new, refit_counts
from latent_scout.sampling.guided.outlook import MEMORY
from latent_scout.sampling.guided.spread import spread

_PICKS_A_POOL = 16


@dataclass(frozen=True)
class GuidedParams:
    max_quantile: float = parameter(
        0.9999, "Latents stay inside the radius that holds this share of the router.", gt=0, lt=1
    )


def draw(context: Context, params: GuidedParams, n: int) -> Draws:
    context = context.draft()
    limit = math.sqrt(2 * gammaincinv(context.history.dim / 2, params.max_quantile))  # of χ²
    pick = spread if context.model is None or context.model.atlas is None else aim
    diagnostics = []
    for done in range(0, n, _PICKS_A_POOL):
        diagnostics += pick(context, limit, min(_PICKS_A_POOL, n - done))
    return Draws(context.history.u[-n:], diagnostics)


GUIDED = Method(
    name="guided",
    summary="Learns where each label lives, from the session and its study, and aims at those "
    "that the session lacks.",
    params=GuidedParams,
    draw=draw,
    work=lambda params, dim, length: 500_000 + dim * (12 * RANDOM_WORK + 8 * min(length, MEMORY)),
    learner=Learner(fit, refit_counts, p_new, calibration),
)
