"""The coordinates in which a study's prompts are compared: z itself, or each router's own u."""

from dataclasses import dataclass

import numpy as np

from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided.subspace import balanced, slopes
from latent_scout.sampling.guided.table import Table
from latent_scout.sampling.router import Router

_MARGIN = 1.15  # a decoder sees z, so u must explain the labels clearly better
_FARTHEST = 100  # in router widths; it keeps float32 sums finite


@dataclass(frozen=True)
class Frame:
    """A latent's standard form is (z − centre) / scale, or u − centre if `relative`."""

    relative: bool
    centre: np.ndarray
    scale: np.ndarray  # the routers' typical width along each coordinate

    def standardise(self, evidence: Evidence) -> np.ndarray:
        x = (evidence.u if self.relative else evidence.z) - self.centre
        if not self.relative:
            with np.errstate(over="ignore"):
                x /= self.scale
        return x.clip(-_FARTHEST, _FARTHEST, out=x)

    def placing(self, router: Router, axes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """`origin` and `steps`, such that a latent's standard form @ axes is origin + u @ steps."""
        axes = axes.astype(float)
        if self.relative:
            return -self.centre @ axes, router.unpad(axes.T).T
        axes /= self.scale[:, None]
        return (router.mu - self.centre) @ axes, router.pull_back(axes)


def frame_of(evidence: Evidence, table: Table, relative: bool) -> Frame:
    centre = (evidence.u if relative else evidence.z).mean(axis=0, dtype=float)
    return Frame(relative, centre.astype(np.float32), _router_scale(evidence, table))


def best_frame(evidence: Evidence, table: Table) -> tuple[Frame, np.ndarray]:
    """The frame that explains the labels better, and the evidence in its standard form."""
    targets = balanced(table.outcomes)
    frames = [frame_of(evidence, table, relative) for relative in (False, True)]
    forms = [frame.standardise(evidence) for frame in frames]
    by_z, by_u = (np.vdot(x @ slopes(x, targets), targets) for x in forms)
    best = int(by_u > _MARGIN * by_z)
    return frames[best], forms[best]


def _router_scale(evidence: Evidence, table: Table) -> np.ndarray:
    """Steps in z over steps in u within rounds, which does not depend on how they were drawn."""
    rows = slice(-256, None)
    previous = table.rounds.previous()[rows]
    in_z, in_u = (
        np.square(x[rows] - x[previous], dtype=float).sum(axis=0) for x in (evidence.z, evidence.u)
    )
    if in_z.any():
        scale = np.sqrt(in_z / np.maximum(in_u, 0.01 * in_u.mean() + 1e-30))
    else:  # one sample a round
        scale = evidence.z[rows].std(axis=0, dtype=float)
    moves = scale > 1e-30
    return np.where(moves, scale, scale[moves].min() if moves.any() else 1).astype(np.float32)
