"""Draws aimed, by the study's atlas, at the labels that the session lacks."""

import numpy as np

from latent_scout.sampling.base import Context, Diagnostics
from latent_scout.sampling.guided.atlas import nearness, squared_distances
from latent_scout.sampling.guided.model import Model
from latent_scout.sampling.guided.outlook import Outlook
from latent_scout.sampling.guided.table import INVALID, OTHER

_AIMED, _FREE = 96, 96  # candidates: near an anchor, and anywhere
_JITTER = 0.35
_WIDENING = 1.5
_FILLING = 0.6  # the spread outside the subspace: enough to learn from, without spoiling the aim
_CROWDING, _CROWD_WIDTH = 3.2, 0.3
_MISS = 0.55  # how much a miss says that this prompt keeps the label elsewhere
_PENDING = 0.98
_CURIOSITY = 0.1  # the worth of a place that the study has not visited
_TAIL_COST = 0.05  # for each unit of |u|², times the study's invalid rate


def aim(context: Context, limit: float, n: int) -> list[Diagnostics]:
    model, outlook = context.model, Outlook(context)
    rng = context.stream.generator(context.next_id)
    # Candidates live in the few directions of u that move a place, so their cost ignores d.
    origin, steps = model.frame.placing(context.router, model.atlas.axes)
    basis, gains, turn = np.linalg.svd(steps, full_matrices=False)
    pool = _inside(_candidates((model.atlas.anchors - origin) @ turn.T, gains, rng), limit)
    both = np.vstack([(pool * gains) @ turn, outlook.u @ steps]) + origin
    both = both.clip(-1e3, 1e3).astype(np.float32)
    places, own_places = np.split(both, [len(pool)])
    all_chances, nearby = model.atlas.survey(both)
    chances, own_chances = np.split(all_chances, [len(pool)])
    unvisited = 1 / np.sqrt(1 + nearby[: len(pool)])

    repeat, new = _worth(model, outlook, own_chances)
    near = _CROWDING * nearness(squared_distances(places, own_places), _CROWD_WIDTH)
    crowding = 1 + near.sum(axis=1)
    steady = chances @ repeat + near @ outlook.repeat_worth
    steady += _CURIOSITY * outlook.hope * unvisited * (1 - (1 - outlook.hope) * chances[:, INVALID])
    credit = np.exp(-_TAIL_COST * model.atlas.base[INVALID] * np.vecdot(pool, pool))

    picks, diagnostics = [], []
    for _ in range(n):
        best = ((chances @ new + steady) * credit / crowding).argmax()
        picks.append(best)
        diagnostics.append(_described(model, chances[best], new))
        new[:OTHER] *= 1 - _PENDING * chances[best, :OTHER]
        offsets = places - places[best]
        crowding += _CROWDING * nearness(np.vecdot(offsets, offsets), _CROWD_WIDTH)
        credit[best] = -1
    context.history.extend(_filled(pool[picks], basis, limit, rng))
    return diagnostics


def _candidates(goals: np.ndarray, gains: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    pool = rng.standard_normal((_AIMED + _FREE, len(gains)))
    pool[_AIMED:] *= _WIDENING
    pool[:_AIMED] *= _JITTER * rng.random((_AIMED, 1))
    goals = goals[(rng.integers(len(goals)) + np.arange(_AIMED)) % len(goals)]
    # A direction that this router can hardly move along gets none of its radius.
    inverse = gains / (gains**2 + 1e-4 * gains[0] ** 2 + 1e-30)
    pool[:_AIMED] += goals * inverse
    return pool


def _worth(model: Model, outlook: Outlook, own_chances: np.ndarray) -> tuple[np.ndarray, ...]:
    """Of each outcome: as a repeat, and what its being new would add."""
    repeat, new = outlook.worth(model.names)
    spent = np.where(outlook.pending, _PENDING, _MISS)[:, None] * own_chances[:, :OTHER]
    other = outlook.worth_of_unnamed(model.names) * model.other_novelty
    return np.append(repeat, [repeat.max(), 0]), np.append(new * (1 - spent).prod(0), [other, 0])


def _described(model: Model, chances: np.ndarray, new: np.ndarray) -> Diagnostics:
    gains = chances[:OTHER] * new[:OTHER]
    target = gains.argmax()
    if gains[target] < 0.01:
        return {"mode": "aimed", "target": None, "chance": None}
    return {"mode": "aimed", "target": model.names[target], "chance": float(chances[target])}


def _filled(
    picks: np.ndarray, basis: np.ndarray, limit: float, rng: np.random.Generator
) -> np.ndarray:
    """Whole latents: the picks, and noise in the other directions."""
    rest = _FILLING * rng.standard_normal((len(picks), len(basis)))
    rest -= rest @ basis @ basis.T
    room = np.sqrt(np.maximum(limit**2 - np.vecdot(picks, picks), 0))
    return picks @ basis.T + _inside(rest, room)


def _inside(rows: np.ndarray, limit: float | np.ndarray) -> np.ndarray:
    return rows * np.minimum(1, limit / (np.sqrt(np.vecdot(rows, rows)) + 1e-30))[:, None]
