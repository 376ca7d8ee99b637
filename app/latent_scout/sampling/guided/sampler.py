"""Pick the latents most likely to give a valid label that the session lacks."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from latent_scout.sampling.base import RANDOM_WORK, Context, Diagnostics, Method, parameter
from latent_scout.sampling.guided.atlas import similarity


@dataclass(frozen=True)
class GuidedParams:
    max_quantile: float = parameter(
        0.9999, "Latents stay inside the radius that holds this share of the router.", gt=0, lt=1
    )


def draw(context: Context, params: GuidedParams, n: int) -> list[Diagnostics]:
    limit = float(np.sqrt(chdtri(context.history.dim, 1 - params.max_quantile)))
    pick = _informed if context.model and context.model.atlas else _blind
    return [d for start in range(0, n, 16) for d in pick(context, limit, min(16, n - start))]


def _inside(u: np.ndarray, limit: float) -> np.ndarray:
    return u * np.minimum(1, limit / (np.linalg.norm(u, axis=1, keepdims=True) + 1e-30))


def _blind(context: Context, limit: float, n: int) -> list[Diagnostics]:
    history, rng = context.history, context.stream.generator(context.next_id)
    pool = rng.standard_normal((64, history.dim))
    pool = _inside(pool * 1.2, limit)
    crowding = similarity(pool, history.u[-128:], history.dim**0.5 / 2).sum(axis=1)
    for _ in range(n):
        best = crowding.argmin()
        history.append(pool[best])
        crowding += similarity(pool, pool[best, None], history.dim**0.5 / 2)[:, 0]
        crowding[best] = np.inf
    return [{"mode": "spread"}] * n


def _informed(context: Context, limit: float, n: int) -> list[Diagnostics]:
    history, rng = context.history, context.stream.generator(context.next_id)
    atlas, columns = context.model.atlas, context.model.columns
    origin = (context.router.mu - atlas.centre) @ atlas.projection
    pulled = context.router.pull_back(atlas.projection)
    basis, gains, turn = np.linalg.svd(pulled, full_matrices=False)
    free = 1.3 * rng.standard_normal((256, len(gains)))
    if len(atlas.anchors):
        goals = (atlas.anchors[rng.integers(len(atlas.anchors), size=192)] - origin) @ turn.T
        free[:192] = 0.2 * free[:192] + goals * gains / (gains**2 + 1e-3)
    pool = _inside(free, limit)
    places = (origin + (pool * gains) @ turn).clip(-1e4, 1e4).astype(np.float32)
    past = (origin + history.u[-128:] @ pulled).clip(-1e4, 1e4).astype(np.float32)
    chances = atlas.chances(places)
    worth = np.array(
        [0.02 / context.counts[c] if c in context.counts else 1 for c in columns] + [1.0, 0]
    )
    crowding = 1 + 4 * similarity(places, past, 0.5).sum(axis=1)
    for _ in range(n):
        best = (chances @ worth / crowding).argmax()
        rest = rng.standard_normal(history.dim)
        rest -= basis @ (rest @ basis)
        room = max(limit**2 - pool[best] @ pool[best], 0) ** 0.5
        history.append(basis @ pool[best] + _inside(rest[None], room)[0])
        worth *= 1 - chances[best]
        crowding += 4 * similarity(places, places[best, None], 0.5)[:, 0]
        crowding[best] = np.inf
    return [{"mode": "aimed"}] * n


GUIDED = Method(
    name="guided",
    summary="Learns where each label lives, from the session and its study, and aims at those "
    "that the session lacks.",
    params=GuidedParams,
    draw=draw,
    work=lambda params, dim, length: 500_000 + 16 * dim * RANDOM_WORK,
    uses_labels=True,
)
