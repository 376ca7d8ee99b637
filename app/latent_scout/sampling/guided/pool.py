"""Candidates, in the few directions of each router's u that move a place. So d costs little."""

import numpy as np

from latent_scout.sampling.base import Context
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.atlas import Atlas
from latent_scout.sampling.guided.frame import FARTHEST
from latent_scout.sampling.guided.maths import TINY, lengths
from latent_scout.sampling.guided.outlook import Outlook

# Each pool takes a run of these, which costs far less than drawing its own.
_NORMALS = np.random.default_rng(0).standard_normal(2**16, np.float32)


class Pool:
    """Half lie near anchors, and half come from a widened router. Axis 0 is the session."""

    def __init__(
        self, outlook: Outlook, atlas: Atlas, limit: float, n: int, among: np.ndarray
    ) -> None:
        self._atlas, self._routers = atlas, [context.router for context in outlook.contexts]
        origins, steps = atlas.frame.placing(self._routers, atlas.axes)
        squares, turns = np.linalg.eigh(steps.mT @ steps)
        # A direction that a router can hardly move along gets none of its radius.
        moves = squares > 1e-8 * squares[:, -1:] + TINY
        gains = np.sqrt(np.where(moves, squares, 1))
        self._basis = steps @ (turns * (moves / gains)[:, None])
        to_place = turns * (moves * gains)[:, None]
        damped = moves * gains / (gains**2 + 1e-4 * gains[:, -1:] ** 2)
        from_place = (turns * damped[:, None]).mT

        drawn = (_random(context, among, len(atlas.axes.T), n) for context in outlook.contexts)
        points, self._anchors, uniform, self.noise = map(np.array, zip(*drawn, strict=True))
        half = tuning.POOL // 2
        uniform[:, :half] *= tuning.JITTER
        uniform[:, half:] = tuning.WIDENING[0] + np.ptp(tuning.WIDENING) * uniform[:, half:]
        points = points * (moves[..., None] * uniform[:, None])
        points[..., :half] += from_place @ (atlas.anchors[self._anchors].mT - origins[..., None])
        # Each has a limit of its own, or else those past it would coincide where the rank is 1.
        radii = np.sqrt(np.einsum("skm,skm->sm", points, points)) + TINY
        self._limits = limit * (1 - uniform / 100)
        self.radii = np.minimum(radii, self._limits)
        points *= (self.radii / radii)[:, None]
        self._points = points  # sessions × k × candidates, in the basis

        places = np.concatenate([to_place @ points, (outlook.u @ steps).mT], axis=2)
        places += origins[..., None]
        # sessions × k × (the candidates, then the session's own samples)
        self.places = places.clip(-FARTHEST, FARTHEST, out=places).astype(np.float32)

    def whole_anchors(self, picks: np.ndarray) -> np.ndarray:
        """The u of each picked candidate's anchor, or 0 if it has none."""
        half, atlas = tuning.POOL // 2, self._atlas
        anchors = atlas.whole_anchors[np.take_along_axis(self._anchors, picks % half, axis=1)]
        u = np.array(list(map(atlas.frame.to_u, self._routers, anchors)))
        return u * (picks < half)[..., None]

    def latents(self, picks: np.ndarray, rest: np.ndarray, radii: float | np.ndarray) -> np.ndarray:
        """The picked candidates, and in all other directions as much of `rest` as fits `radii`."""
        points = np.take_along_axis(self._points, picks[:, None], axis=2).mT
        rest = rest - rest @ self._basis @ self._basis.mT
        room = np.sqrt(np.maximum(radii**2 - lengths(points) ** 2, 0))
        limits = np.take_along_axis(self._limits, picks, axis=1)[..., None]
        return _inside(points @ self._basis.mT + _inside(rest, room), limits)


def _random(context: Context, anchors: np.ndarray, k: int, n: int) -> tuple[np.ndarray, ...]:
    """One session's offsets, anchors, scales, and noise for n whole latents."""
    rng, size = context.stream.generator(context.next_id), tuning.POOL * k
    start = int(rng.random() * (len(_NORMALS) - size))
    return (
        _NORMALS[start : start + size].reshape(-1, tuning.POOL),
        anchors[(start + np.arange(tuning.POOL // 2)) % len(anchors)],
        rng.random(tuning.POOL),
        rng.standard_normal((n, context.history.dim), np.float32),
    )


def _inside(rows: np.ndarray, limit: float | np.ndarray) -> np.ndarray:
    return rows * np.minimum(1, limit / lengths(rows))
