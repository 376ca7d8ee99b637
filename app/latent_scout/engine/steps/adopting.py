"""Add latents that were drawn elsewhere to a session, as if they had been drawn here."""

import numpy as np

from latent_scout.engine import limits
from latent_scout.engine.steps.drawing import FARTHEST
from latent_scout.engine.work import Work
from latent_scout.errors import InvalidInput
from latent_scout.log import events
from latent_scout.log.round import IMPORTED
from latent_scout.log.session import Session
from latent_scout.sampling.router import Router


def adopt(work: Work, session: Session, z: np.ndarray, worker: str | None) -> range:
    """It gives their ids."""
    dim = session.row.dim
    if z.ndim != 2 or z.shape[1] != dim or not len(z):
        raise InvalidInput(f"must have shape (n, {dim}), with n ≥ 1; got {z.shape}", "z")
    limits.check_samples(work.settings, len(z), dim, "z")
    limits.check_room(work.settings, session.current, len(z), "z")
    round = work.round(session)
    inverting = 0 if round.router.is_diagonal else dim
    limits.check_work(work.settings, round.router.factor.size * (2 * len(z) + inverting))
    work.record(round, events.draw(round, _whiten(round.router, z), IMPORTED, worker))
    work.issued[IMPORTED] += len(z)
    return round.batches[-1].ids


def _whiten(router: Router, z: np.ndarray) -> np.ndarray:
    too_far = InvalidInput("lies over a million standard deviations from this router's mu", "z")
    try:
        with np.errstate(all="ignore"):
            u = router.to_u(z)
    except np.linalg.LinAlgError:
        raise too_far from None
    if not np.abs(u).max() <= FARTHEST:
        raise too_far
    if router.rank < router.dim:
        # No more than rounding each latent to bf16 could have moved it.
        moved = np.linalg.norm(router.to_z(u) - z, axis=1)
        if (moved > 2**-8 * np.linalg.norm(z, axis=1) + 1e-9 * np.abs(router.factor).max()).any():
            raise InvalidInput("lies outside the range of this session's singular router", "z")
    return u
