"""Issue samples that a method draws."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from latent_scout.engine import limits
from latent_scout.engine.steps.opening import Opening, open_many
from latent_scout.engine.work import Outcome, Work
from latent_scout.errors import MethodFailed, ScoutError
from latent_scout.log import events
from latent_scout.log.session import Session
from latent_scout.sampling.base import Draws, Method
from latent_scout.sampling.methods import BUILT_IN

FARTHEST = 1e6  # standard deviations, in any coordinate of u
_QUICK_WORK = 5e7  # multiply-adds: a few milliseconds
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class DrawOptions:
    n: int = 1
    method: str | None = None
    params: Mapping[str, Any] | None = None
    worker: str | None = None


def draw_for_session(work: Work, id: str, options: DrawOptions) -> list[Outcome]:
    session = work.session(id)
    limits.check_samples(work.settings, options.n, session.row.dim)
    work.load_latents([session], more_values=options.n * session.row.dim)
    return _draw(work, [session], options)


def draw_for_prompts(work: Work, opening: Opening, options: DrawOptions) -> list[Outcome]:
    return _draw(work, open_many(work, opening, options.n * len(opening.ids)), options)


def _draw(work: Work, rows: Sequence[Session], options: DrawOptions) -> list[Outcome]:
    """n samples for each row. The rows of one session share a batch, in order."""
    alike: dict[tuple[bytes, int], list[Session]] = defaultdict(list)
    for session, repeats in Counter(rows).items():
        alike[session.row.config, options.n * repeats].append(session)
    groups = [
        (sessions, n, *sessions[0].config.choose(options.method, options.params))
        for (_, n), sessions in alike.items()
    ]
    limits.check_work(work.settings, cost := sum(_admit(work, *group) for group in groups))
    # An installed method may not say what it costs.
    if cost > _QUICK_WORK or any(method not in BUILT_IN for _, _, method, _ in groups):
        work.leave_any_group()

    for sessions, n, method, params in groups:
        fit = work.fit(method.learner, labels_to_come=options.n * len(rows))
        rounds = [work.round(session) for session in sessions]
        contexts = [s.context(round, fit.model) for s, round in zip(sessions, rounds, strict=True)]
        with _blaming(method):
            for round, draws in zip(rounds, method.draw_each(contexts, params, n), strict=True):
                u, diagnostics, notes = _checked(draws, (n, round.router.rank))
                details: dict[str, Any] = {"model_version": fit.version} if method.learner else {}
                if any(diagnostics):
                    details["diagnostics"] = diagnostics
                if notes or fit.notes:
                    details["notes"] = [*notes, *fit.notes]
                work.record(round, events.draw(round, u, method.name, options.worker, **details))
        work.issued[method.name] += n * len(sessions)
    return [Outcome(session.row, session.current) for session in rows]


def _admit(work: Work, sessions: list[Session], n: int, method: Method, params: Any) -> float:
    """Check that the rounds have room, and estimate the multiply-adds."""
    cost = 0.0
    for round in map(work.round, sessions):
        limits.check_room(work.settings, round, n)
        history = round.history
        each = method.work(params, history.dim, len(history) + n // 2) + round.router.factor.size
        cost += n * each + method.setup_work(params, history)
    return cost


@contextmanager
def _blaming(method: Method) -> Iterator[None]:
    try:
        yield
    except ScoutError:
        raise
    except Exception as error:
        log.exception("The method %s failed", method.name)
        reason = f"{type(error).__name__}: {error}"[:300]
        raise MethodFailed(
            f"{method.name} failed, and nothing was drawn. {reason}", "method"
        ) from error


def _checked(draws: Draws, shape: tuple[int, int]) -> Draws:
    """A method may be anyone's, and the log is for good, so nothing is taken on trust."""
    if not isinstance(draws, Draws):
        raise TypeError(f"it must return Draws(u), and returned {type(draws).__name__}")
    u, diagnostics, notes = draws
    u = np.asarray(u).astype(float, casting="same_kind", copy=False)
    if u.shape != shape:
        raise ValueError(f"u must have shape {shape}, and has {u.shape}")
    if not np.vdot(u, u) <= FARTHEST**2:
        raise ValueError("u must be finite, and within a million standard deviations")
    if len(diagnostics) not in (0, len(u)) or not set(map(type, diagnostics)) <= {dict}:
        raise ValueError("diagnostics must be a dict for each row of u")
    return Draws(u, diagnostics, [notes] if isinstance(notes, str) else list(map(str, notes)))
