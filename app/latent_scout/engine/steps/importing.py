"""Take in rounds that another server exported. What is here already is checked, and skipped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from latent_scout.coverage.tally import Labels
from latent_scout.engine import limits
from latent_scout.engine.steps import labelling, opening, studies
from latent_scout.engine.steps.drawing import FARTHEST
from latent_scout.engine.steps.verdicts import Result, Verdicts
from latent_scout.engine.work import Outcome, Work
from latent_scout.errors import Conflict, InvalidInput, NotFound, ScoutError
from latent_scout.log import events
from latent_scout.log.config import Config, Stated
from latent_scout.log.renames import Renames, renamed
from latent_scout.log.round import Round
from latent_scout.log.session import Prompt, Session, session_id
from latent_scout.sampling.router import Router
from latent_scout.sampling.router_equality import same_router
from latent_scout.sampling.router_forms import RouterForm

_ROUNDING = 1e-6  # table tools save fewer digits than they read


class Sample(NamedTuple):
    labels: Labels | None  # None while it is pending or failed
    failed: bool
    result: Result
    method: str
    worker: str | None
    diagnostics: dict[str, Any]


@dataclass(frozen=True)
class Part:
    """Consecutive samples of one round."""

    source: str  # the session's id where it was exported
    prompt: Prompt | None
    stated: Stated
    round: int
    router: opening.NotedRouter | None  # not yet checked. Only a round's first part needs it
    first_id: int
    u: np.ndarray | None
    samples: Sequence[Sample]


def possible_ids(study: str, source: str, prompt: Prompt | None) -> list[str]:
    """The id that an import gives a session; then, if it has no prompt, the id it had at home."""
    if prompt is not None:
        return [session_id(study, prompt.text)]
    return [session_id(study, f"\0{source}"), source]  # no prompt can hold a NUL


def import_parts(
    work: Work,
    study: str,
    parts: Sequence[Part],
    renames: Renames,
    overwrite: bool,
    warm_from: str | None,
) -> list[Outcome]:
    """An outcome for each session. Its detail is the samples added and overwritten, and the
    number of labels that the whole import has merged."""
    if warm_from and (first := parts[0].router):
        studies.join(work, study, first[0].dim, warm_from)
    added: Counter[str] = Counter()
    overwritten: Counter[str] = Counter()
    last_round: dict[str, int] = {}
    for part in parts:
        ids = possible_ids(study, part.source, part.prompt)
        id = ids[-1] if ids[-1] in work.sessions else ids[0]
        try:
            if last_round.get(id, -1) >= part.round:
                raise InvalidInput("must rise from one part of a session to the next", "round")
            last_round[id] = part.round
            round = _round_for(work, id, study, part)
            added[id] += _add_samples(work, work.sessions[id], round, part)
            overwritten[id] += _add_labels(work, round, part, overwrite)
        except ScoutError as error:
            place = f"at session {part.source}, round {part.round} of the export"
            raise type(error)(f"{error.message} ({place})", error.field) from None
    merged = _add_renames(work, study, renames, overwrite)
    counts = {id: [added[id], overwritten[id], merged] for id in added}
    return [Outcome(work.sessions[id].row, work.sessions[id].current, counts[id]) for id in counts]


def _add_renames(work: Work, study: str, renames: Renames, overwrite: bool) -> int:
    own = work.renames
    lacking = {old: new for old, new in renames.items() if own.get(old) != own.get(new, new)}
    if (clashes := lacking.keys() & own.keys()) and not overwrite:
        old = min(clashes)
        raise Conflict(
            f"the export merges {old[:64]!r} into {lacking[old][:64]!r}, and this study into "
            f"{own[old][:64]!r}. Send overwrite: true to take the export's",
            "renames",
        )
    studies.relabel(work, study, lacking)
    return sum(own.get(old) != work.renames.get(old) for old in lacking)


def _round_for(work: Work, id: str, study: str, part: Part) -> Round:
    router = part.router and _checked(work, part.router)
    session = work.sessions.get(id)
    if session is not None:
        try:
            session.config.check_agrees(part.stated, work.renames)
        except Conflict as error:
            raise _differs(str(error.field)) from None
    if session is None or part.round > session.current.number:
        if router is None:
            raise InvalidInput("is required with the first samples of a round", "router")
        if session is None:
            studies.join(work, study, router[0].dim)
            config = Config.of(part.stated)
            return work.round(opening.create(work, id, part.prompt, router, config, part.round))
        if session.current.next_id > part.first_id:
            raise _differs("u")
        opening.start_round(work, session, router, part.round)
        return work.round(session)
    try:
        round = work.round(session, part.round)
    except NotFound:
        raise _differs("round") from None
    if router and not same_router(router[0], round.router):
        raise _differs("router")
    return round


def _checked(work: Work, noted: opening.NotedRouter) -> opening.NotedRouter:
    """The factor is kept as it is, signs and zero columns included, so that u gives the same z."""
    router = noted[0]
    if router.is_diagonal:
        form = RouterForm.of(router.mu, "std", np.abs(router.factor))
    else:
        form = RouterForm.of(router.mu, "L", router.factor)
    limits.check_routers(work.settings, form)
    if router.rank in (0, router.dim):
        form.build(0)  # refuses a factor that has no inverse
    return noted


def _add_samples(work: Work, session: Session, round: Round, part: Part) -> int:
    if part.first_id > round.next_id:
        raise InvalidInput(
            f"the samples from {round.next_id} to {part.first_id - 1} are missing. "
            "Import whole sessions, in order",
            "first_id",
        )
    if part.first_id < round.first_id:
        raise _differs("first_id")
    u = _checked_u(work, round.router, part)
    known = min(round.next_id - part.first_id, len(u))
    here = round.u_of(range(part.first_id, part.first_id + known))
    is_closed = round is not session.current
    if not np.allclose(u[:known], here, _ROUNDING, _ROUNDING) or (is_closed and known < len(u)):
        raise _differs("u")
    if known < len(u):
        limits.check_room(work.settings, round, len(u) - known, "u")
    start = known
    for (method, worker), run in groupby(part.samples[known:], lambda s: (s.method, s.worker)):
        diagnostics = [sample.diagnostics for sample in run]
        own = u[start : (start := start + len(diagnostics))]
        work.record(round, events.draw(round, own, method, worker, diagnostics=diagnostics))
        work.issued[method] += len(own)
    return len(u) - known


def _checked_u(work: Work, router: Router, part: Part) -> np.ndarray:
    shape = len(part.samples), router.dim
    u = np.empty((0, router.dim)) if part.u is None else part.u
    if u.shape != shape:
        raise InvalidInput(f"must have shape {shape}, a row for each sample; got {u.shape}", "u")
    limits.check_samples(work.settings, len(u), router.dim, "u")
    live = router.unpad(u)
    if np.abs(u).max(initial=0) > FARTHEST or (router.pad(live) != u).any():
        raise InvalidInput("lies outside this round's router", "u")
    return live


def _add_labels(work: Work, round: Round, part: Part, overwrite: bool) -> int:
    """A label that came here later than the export is kept. It counts the samples overwritten."""
    known, changes = round.tally.labels, work.changes
    samples = dict(enumerate(part.samples, part.first_id))
    labels = {id: sample.labels for id, sample in samples.items() if sample.labels is not None}
    failed = [id for id, sample in samples.items() if sample.failed and id not in known]
    results = {id: samples[id].result for id in labels if samples[id].result != (None, None)}
    changed = {id for id in labels.keys() & known if known[id] != renamed(labels[id], work.renames)}
    replaced = len(changes.void_outputs)
    labelling.label_round(work, round, Verdicts(labels, failed, results, []), overwrite)
    return len(changed | {id for _, id in changes.void_outputs[replaced:]})


def _differs(field: str) -> Conflict:
    return Conflict(
        "differs from that of the session which this study has for the prompt. "
        "Import into another study, or delete that session",
        field,
    )
