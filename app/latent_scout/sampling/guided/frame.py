"""The coordinates in which a study's prompts are compared: z itself, or each router's own u."""

from dataclasses import dataclass

import numpy as np

from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided.rounds import Rounds
from latent_scout.sampling.router import Router

FARTHEST = 100  # in router widths; it keeps float32 sums finite


@dataclass(frozen=True)
class Frame:
    """A latent's standard form x is (z − centre) / scale, or u − centre if `relative`."""

    relative: bool
    centre: np.ndarray
    scale: np.ndarray  # the routers' typical width along each coordinate

    @classmethod
    def of(cls, evidence: Evidence, rounds: Rounds, relative: bool) -> "Frame":
        centre = (evidence.u if relative else evidence.z).mean(axis=0, dtype=float)
        return cls(relative, centre.astype(np.float32), _router_scale(evidence, rounds))

    def standardise(self, evidence: Evidence) -> np.ndarray:
        x = (evidence.u if self.relative else evidence.z) - self.centre
        if not self.relative:
            with np.errstate(over="ignore"):
                x /= self.scale
        return x.clip(-FARTHEST, FARTHEST, out=x)

    def to_u(self, router: Router, x: np.ndarray) -> np.ndarray:
        """What takes this router nearest to each standard form."""
        if self.relative:
            return router.unpad(self.centre + x)
        with np.errstate(over="ignore"):
            return router.to_u(self.centre + x * self.scale.astype(float)).clip(-FARTHEST, FARTHEST)

    def placing(self, routers: list[Router], axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each router's `origin` and `steps`, such that a latent's place is origin + u @ steps."""
        axes = axes.astype(float)
        if self.relative:
            origins = [-self.centre @ axes] * len(routers)
            return np.array(origins), np.array([router.unpad(axes.T).T for router in routers])
        axes /= self.scale[:, None]
        origins = [(router.mu - self.centre) @ axes for router in routers]
        return np.array(origins), np.array([router.pull_back(axes) for router in routers])


def _router_scale(evidence: Evidence, rounds: Rounds) -> np.ndarray:
    """Steps in z over steps in u within rounds, which does not depend on how they were drawn."""
    rows = slice(-256, None)
    previous = rounds.previous()[rows]
    in_z, in_u = (
        np.square(x[rows] - x[previous], dtype=float).sum(axis=0) for x in (evidence.z, evidence.u)
    )
    if in_z.any():
        scale = np.sqrt(in_z / np.maximum(in_u, 0.01 * in_u.mean() + 1e-30))
    else:  # one sample a round
        scale = evidence.z[rows].std(axis=0, dtype=float)
    moves = scale > 1e-30
    return np.where(moves, scale, scale[moves].min() if moves.any() else 1).astype(np.float32)
