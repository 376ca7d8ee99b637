"""Issue samples: drawn here by a method, or imported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import orjson

from latent_scout.engine.work import Work
from latent_scout.errors import InvalidInput
from latent_scout.learning.models import NO_FIT
from latent_scout.log.round import IMPORTED, Batch
from latent_scout.log.session import Outcome, Session
from latent_scout.sampling.base import Diagnostics
from latent_scout.sampling.router import Router

_SHARED_SAMPLES = 64
FARTHEST_IMPORT = 1e6  # standard deviations


@dataclass(frozen=True)
class DrawOptions:
    n: int = 1
    method: str | None = None
    params: Mapping[str, Any] | None = None
    worker: str | None = None


def draw(work: Work, sessions: Sequence[Session], options: DrawOptions) -> list[Outcome]:
    """n samples for each session. They are all of one study, or of none."""
    n, study_name = options.n, sessions[0].row.study
    check_request_size(work, n * len(sessions), sessions[0].row.dim)
    configs = {session.config for session in sessions}
    choices = {config: config.choose(options.method, options.params) for config in configs}
    cost = 0.0
    for session in sessions:
        check_room(work, session, n)
        (method, params), history = choices[session.config], session.current.history
        each = method.work(params, history.dim, len(history) + n // 2)
        cost += n * (each + session.current.router.factor.size) + method.setup_work(params, history)
    work.charge(cost)
    if len(sessions) > 1:  # what is drawn together must fit when it is labelled together
        work.check_history(sum(s.current.values + n * s.current.history.dim for s in sessions))

    fit = NO_FIT
    if any(method.learner for method, _ in choices.values()):
        fit = work.due_fit(study_name)
        if study := work.study(study_name):
            work.models.prepare_next(study, expected_labels=n * len(sessions))

    work.has_mutated = True
    outcomes = []
    for session in sessions:
        (method, params), round = choices[session.config], session.current
        u, diagnostics, _ = method.draw(session.context(round, fit.model), params, n)
        round.history.extend(u)
        details: dict[str, Any] = {"diagnostics": diagnostics} if any(diagnostics) else {}
        if method.learner:
            details["model_version"] = fit.version
        work.record(session, round.record_draw(method.name, options.worker, **details))
        outcomes.append(Outcome(session, round))
    return outcomes


def import_latents(
    work: Work, session: Session, z: np.ndarray, worker: str | None, method: str = IMPORTED
) -> range:
    """Add latents to the current round as if they had been drawn, and give their ids."""
    round, dim = session.current, session.row.dim
    if z.ndim != 2 or z.shape[1] != dim or not len(z):
        raise InvalidInput(f"must have shape (n, {dim}), with n ≥ 1; got {z.shape}", "z")
    check_request_size(work, len(z), dim, "z")
    check_room(work, session, len(z), "z")
    work.charge(round.router.factor.size * (2 * len(z) + (0 if round.router.is_diagonal else dim)))
    u = _whiten(round.router, z)
    work.has_mutated = True
    round.history.extend(u)
    work.record(session, round.record_draw(method, worker))
    return round.batches[-1].ids


def diagnostics_of(batch: Batch, u: np.ndarray, first_row: int = 0) -> list[Diagnostics]:
    """What happened in the draws of a batch, from one row on. `u` holds those rows."""
    data = orjson.loads(batch.data)
    common = {"attempts": 1, "fallback": False}
    if "model_version" in data:
        common["model_version"] = data["model_version"]
    own = data.get("diagnostics") or [{}] * batch.size
    radii = np.sqrt(np.vecdot(u, u)).tolist()
    return [common | own[first_row + row] | {"radius": radius} for row, radius in enumerate(radii)]


def check_request_size(work: Work, samples: int, dim: int, field: str = "n") -> None:
    limits = work.limits
    most = min(limits.max_request_samples, limits.max_request_values // dim)
    if samples > most:
        raise InvalidInput(
            f"one request is limited to {most} samples of {dim} dimensions. Split it up", field
        )
    if samples > _SHARED_SAMPLES:
        work.need_to_be_alone()


def check_room(work: Work, session: Session, n: int, field: str = "n") -> None:
    limits, round = work.limits, session.current
    if round.next_id + n > limits.max_session_samples:
        raise InvalidInput(
            f"a session is limited to {limits.max_session_samples} samples, and this one has "
            f"{round.next_id}. Ask for fewer, or go on in another study",
            field,
        )
    if (round.tally.issued + n) * session.row.dim > limits.max_round_values:
        raise InvalidInput(
            f"a round is limited to {limits.max_round_values // session.row.dim} samples of this "
            f"size, and this one has {round.tally.issued}. Ask for fewer, or start the next round",
            field,
        )


def _whiten(router: Router, z: np.ndarray) -> np.ndarray:
    too_far = InvalidInput("lies over a million standard deviations from this router's mu", "z")
    try:
        with np.errstate(all="ignore"):
            u = router.to_u(z)
    except np.linalg.LinAlgError:
        raise too_far from None
    if not np.abs(u).max() <= FARTHEST_IMPORT:
        raise too_far
    if router.rank < router.dim:
        # No more than rounding each latent to bf16 could have moved it.
        moved = np.linalg.norm(router.to_z(u) - z, axis=1)
        if (moved > 2**-8 * np.linalg.norm(z, axis=1) + 1e-9 * np.abs(router.factor).max()).any():
            raise InvalidInput("lies outside the range of this session's singular router", "z")
    return u
