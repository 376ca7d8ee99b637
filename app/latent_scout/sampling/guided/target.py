"""Draws for `params={"target": label}`: the places with the best chance of that one label."""

import numpy as np

from latent_scout.sampling.base import Context, Draws
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.maths import lengths, squared_distances
from latent_scout.sampling.guided.model import Model
from latent_scout.sampling.guided.outlook import Outlook, in_view
from latent_scout.sampling.guided.pool import Pool
from latent_scout.sampling.guided.score import crowding

_FEW = 8  # samples of a label, below which a note warns that the aim is rough


def aim_at(target: str, context: Context, limit: float, n: int) -> Draws | None:
    """None if neither the study nor the session knows where the label lies."""
    outlook, model = Outlook([context]), context.model
    hits = np.array([target in context.labels.get(i, ()) for i in in_view(context)], bool)
    if model and model.atlas and target in model.atlas.names:
        return _by_atlas(target, outlook, hits, model, limit, n)
    if not hits.any():
        return None
    rng = context.stream.generator(context.next_id)
    # Between the session's own hits, where a label's region most likely goes on.
    u = rng.dirichlet(np.ones(hits.sum()), n) @ outlook.u[0, hits]
    u += tuning.JITTER * rng.standard_normal(u.shape)
    u *= np.minimum(1, limit * (1 - rng.random((n, 1)) / 100) / lengths(u))
    note = too_little(target, "so these lie near this session's own samples of it")
    return Draws(u, [{"mode": "aimed", "target": target, "chance": None}] * n, [note])


def too_little(target: str, outcome: str) -> str:
    return f"The study knows too little about the target {target!r}, {outcome}."


def _by_atlas(
    target: str, outlook: Outlook, hits: np.ndarray, model: Model, limit: float, n: int
) -> Draws:
    atlas, score = model.atlas, model.score
    assert atlas and score
    column = atlas.names.index(target)
    nearest = np.square(atlas.anchors - atlas.homes[column]).sum(axis=1).argsort()
    pool = Pool(outlook, atlas, limit, n, nearest[: tuning.STRETCH])
    chances = atlas.survey(pool.places[0])[0][:, column].mean(axis=0)[: tuning.POOL]
    places, own = np.split(pool.places[0], [tuning.POOL], axis=1)

    # The session's own hits and misses outvote the atlas near them.
    votes = crowding(squared_distances(own, places))[0][~outlook.pending[0]]
    weight = tuning.CROWDING + votes.sum(axis=0)
    chances = score.chance(chances, np.ones(tuning.POOL), np.zeros(tuning.POOL))
    chances = (tuning.CROWDING * chances + hits[~outlook.pending[0]] @ votes) / weight
    picks = np.argsort(-chances, kind="stable")[:n]
    u = pool.latents(
        picks[None], pool.whole_anchors(picks[None]) + tuning.SLIP * pool.noise, limit
    )[0]

    count = atlas.counts[column]
    notes = [too_little(target, f"with only {count} of it seen, so the aim is rough")] * int(
        count < _FEW
    )
    described = [
        {"mode": "aimed", "target": target, "chance": c} for c in chances[picks].round(3).tolist()
    ]
    return Draws(u, described, notes)
