"""Pick the latents most likely to give a valid label that the session lacks."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv

from latent_scout.sampling.base import RANDOM_WORK, Context, Draws, Method, parameter
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.aim import aim
from latent_scout.sampling.guided.model import LEARNER
from latent_scout.sampling.guided.outlook import Outlook, in_view
from latent_scout.sampling.guided.spread import spread
from latent_scout.sampling.guided.target import aim_at, too_little

_VALUES_TOGETHER = 2**20  # sessions are drawn for together while their arrays stay in the cache


@dataclass(frozen=True)
class GuidedParams:
    max_quantile: float = parameter(
        0.9999, "Latents stay inside the radius that holds this share of the router.", gt=0, lt=1
    )
    target: str | int | None = parameter(None, "Aim at this one label, and not at new ones.")


def draw_many(contexts: Sequence[Context], params: GuidedParams, n: int) -> list[Draws]:
    if n <= tuning.STRETCH:
        return _draw_stretch(contexts, params, n)
    drafts, stretches = [context.draft() for context in contexts], []
    for done in range(0, n, tuning.STRETCH):
        stretches.append(_draw_stretch(drafts, params, min(tuning.STRETCH, n - done)))
        for draft, draws in zip(drafts, stretches[-1], strict=True):
            draft.history.extend(draws.u)
    return [
        Draws(
            np.vstack([part.u for part in parts]),
            [each for part in parts for each in part.diagnostics],
            parts[0].notes,
        )
        for parts in zip(*stretches, strict=True)
    ]


def _draw_stretch(contexts: Sequence[Context], params: GuidedParams, n: int) -> list[Draws]:
    draws: dict[int, Draws] = {}
    alike, notes = defaultdict(list), []
    target = None if params.target is None else str(params.target)
    target = target and contexts[0].renames.get(target, target)
    for row, context in enumerate(contexts):
        rank = context.history.dim
        if target is not None and (aimed := aim_at(target, context, _limit(rank, params), n)):
            draws[row] = aimed
        else:
            alike[rank, len(in_view(context))].append(row)
    if target is not None:
        notes = [too_little(target, "so these look for any new label")]

    model = contexts[0].model
    for (rank, seen), rows in alike.items():
        limit = _limit(rank, params)
        size = 1 + _VALUES_TOGETHER // ((tuning.POOL + rank) * (tuning.POOL + seen))
        for first in range(0, len(rows), size):
            outlook = Outlook([contexts[row] for row in rows[first : first + size]])
            if model and model.atlas:
                made = aim(outlook, model, limit, n)
            else:
                spreads = spread(outlook, model and model.payoff, limit, n)
                made = [Draws(u, [{"mode": "spread"}] * n) for u in spreads]
            for row, each in zip(rows[first : first + size], made, strict=True):
                draws[row] = Draws(each.u, each.diagnostics, notes)
    return [draws[row] for row in range(len(contexts))]


def _limit(rank: int, params: GuidedParams) -> float:
    return math.sqrt(2 * gammaincinv(rank / 2, params.max_quantile))  # the quantile of χ


GUIDED = Method(
    name="guided",
    summary="Learns where each label lives, from the session and its study, and aims at those "
    "that the session lacks.",
    params=GuidedParams,
    draw=lambda context, params, n: draw_many([context], params, n)[0],
    draw_many=draw_many,
    work=lambda params, dim, length: (
        500_000 + dim * (12 * RANDOM_WORK + 8 * min(length, tuning.MEMORY))
    ),
    learner=LEARNER,
)
