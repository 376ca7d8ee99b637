"""Draws that maximise the score, one after another, as if each had found what it was aimed at."""

from typing import NamedTuple

import numpy as np

from latent_scout.sampling.base import Diagnostics, Draws
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.atlas import Atlas
from latent_scout.sampling.guided.maths import lengths, squared_distances
from latent_scout.sampling.guided.model import Model
from latent_scout.sampling.guided.outlook import Outlook
from latent_scout.sampling.guided.pool import Pool
from latent_scout.sampling.guided.score import Score, crowding, kinds_left, terms
from latent_scout.sampling.guided.spread import spread
from latent_scout.sampling.guided.table import INVALID, OTHER


class _Pick(NamedTuple):
    """Each field has a row for each session."""

    candidate: np.ndarray
    novelty: np.ndarray  # the atlas's chance of a new label
    names: np.ndarray  # its chance of each name
    left: np.ndarray  # what earlier tries have left of each name's chance
    crowd: np.ndarray


def aim(outlook: Outlook, model: Model, limit: float, n: int) -> list[Draws]:
    atlas, score = model.atlas, model.score
    assert atlas and score
    pool = Pool(outlook, atlas, limit, n, np.arange(len(atlas.anchors)))
    worth = outlook.worth(atlas.names)
    worth[:, -1] *= atlas.other_novelty
    fields = zip(*_pick(outlook, atlas, score, pool, worth, n), strict=True)
    picks = _Pick(*(np.stack(field, axis=1) for field in fields))
    whole = pool.whole_anchors(picks.candidate)
    if model.knows_directions:
        # A draw with little to lose is used to learn about the other directions.
        filling = tuning.FILLING * np.maximum(1 - picks.novelty / tuning.LIKELY, tuning.SLIP)
        u = pool.latents(picks.candidate, whole + filling[..., None] * pool.noise, limit)
    else:
        rest = spread(outlook, model.payoff, limit, n)
        u = pool.latents(picks.candidate, whole + rest, lengths(rest))
    return list(map(Draws, u, _described(atlas, score, picks, worth)))


def _pick(
    outlook: Outlook, atlas: Atlas, score: Score, pool: Pool, worth: np.ndarray, n: int
) -> list[_Pick]:
    sessions = np.arange(len(worth))
    names, kinds = atlas.survey(pool.places)
    names, kinds = names.mean(axis=1), kinds.reshape(len(sessions), -1, kinds.shape[-1])
    (places, own_places), (names, own_names), (kinds, own_kinds) = (
        np.split(each, [tuning.POOL], axis=2) for each in (pool.places, names, kinds)
    )
    valid, squares = 1 - names[:, INVALID], np.square(places).sum(axis=1)

    pending = outlook.pending[:, None]
    left = np.ones_like(worth)
    left[:, :-1] = (1 - np.where(pending, 1, tuning.MISS) * own_names[:, :OTHER]).prod(axis=2)
    was_valid = np.where(pending, 1 - own_names[:, INVALID:], outlook.rarity[:, None] > 0)
    lacking = (kinds_left(own_kinds, was_valid).prod(axis=2) / tuning.MEMBERS).astype(np.float32)
    crowds = crowding(squared_distances(own_places, places)).sum(axis=2)

    # Without hope of a new label, only the first term is left, which then favours valid decodes.
    hope = outlook.hope[:, None].astype(np.float32)
    weights = [score.weights[0], *(hope * weight for weight in score.weights[1:-1])]
    steady, picks = score.weights[-1] * np.square(pool.radii, dtype=np.float32), []
    # The more of the space the axes leave out, the less a place says about a free candidate.
    steady[:, tuning.POOL // 2 :] -= 1 - atlas.axes.shape[1] / len(atlas.axes)
    for _ in range(n):
        by_name = ((worth * left)[:, None] @ names[:, :INVALID])[:, 0]
        by_kind = (lacking[:, None] @ kinds)[:, 0]
        total = steady.copy()
        for weight, term in zip(weights, terms(by_name, by_kind, valid, crowds), strict=True):
            total += weight * term
        best = total.argmax(axis=1)
        at, chances = (sessions, best), names[sessions, :OTHER, best]
        novelty = by_name[at] * (1 if atlas.names else by_kind[at])
        picks.append(_Pick(best, novelty, chances, left[:, :-1].copy(), crowds[0][at]))

        left[:, :-1] *= 1 - chances
        lacking *= kinds_left(kinds[sessions, :, best], valid[at][:, None])
        overlaps = (places[sessions, :, best][:, None] @ places)[:, 0]
        crowds += crowding(np.abs(squares + squares[at][:, None] - 2 * overlaps))
        steady[at] = -np.inf
    return picks


def _described(
    atlas: Atlas, score: Score, picks: _Pick, worth: np.ndarray
) -> list[list[Diagnostics]]:
    """For each pick, the name that it is most likely to add, if any is in reach."""
    unnamed = {"mode": "aimed", "target": None, "chance": None}
    if not atlas.names:
        return [[unnamed] * len(row) for row in picks.candidate]
    gains = picks.names * picks.left * worth[:, None, :-1]
    targets = gains.argmax(axis=2, keepdims=True)
    gain, raw, left = (
        np.take_along_axis(each, targets, 2)[..., 0] for each in (gains, picks.names, picks.left)
    )
    chances = score.chance(raw, left, picks.crowd).round(3)
    targets = np.where(gain > tuning.SLIP, targets[..., 0], -1)
    return [
        [
            {"mode": "aimed", "target": atlas.names[t], "chance": chance} if t >= 0 else unnamed
            for t, chance in zip(*session, strict=True)
        ]
        for session in zip(targets.tolist(), chances.tolist(), strict=True)
    ]
