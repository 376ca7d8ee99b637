"""Take labels back, in any order and for any round. No latents are loaded for it."""

import logging
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping, Sequence

from latent_scout.engine.steps.opening import naming_the_prompt
from latent_scout.engine.steps.verdicts import Result, Verdicts
from latent_scout.engine.work import Outcome, Work
from latent_scout.errors import Conflict, InvalidInput, NotFound
from latent_scout.learning.models import Fit
from latent_scout.log import events
from latent_scout.log.renames import renamed
from latent_scout.log.round import Ledger
from latent_scout.log.session import Session
from latent_scout.sampling.base import Learner
from latent_scout.sampling.methods import DEFAULT_LEARNER, METHODS
from latent_scout.store import reads
from latent_scout.store.schema import OutputRow

log = logging.getLogger(__name__)


def label_many(
    work: Work, ids: Sequence[str], rows: Sequence[Verdicts], overwrite: bool
) -> list[Outcome]:
    """A session may have several rows."""
    rows_of: dict[str, list[Verdicts]] = defaultdict(list)
    for id, verdicts in zip(ids, rows, strict=True):
        rows_of[id].append(verdicts)
    touched: dict[str, list[Ledger]] = {}
    ready: dict[Ledger, Outcome] = {}
    outcomes: list[Outcome] = []
    with naming_the_prompt(outcomes):
        for id, verdicts in zip(ids, rows, strict=True):
            if (session := work.sessions.get(id)) is None:
                raise NotFound("this study has no session for it. Draw for it first", "prompts")
            if id not in touched:
                touched[id] = _label(work, session, Verdicts.merged(rows_of[id]), overwrite)
            own = touched[id]
            if len(own) > 1 and verdicts.ids:
                own = [round for round in own if round.first_id <= verdicts.ids[-1]]
            if own[-1] not in ready:
                ready[own[-1]] = with_p_new(work, session, own[-1])
            outcomes.append(ready[own[-1]])
    return outcomes


def label(work: Work, session: Session, verdicts: Verdicts, overwrite: bool) -> list[Outcome]:
    """The outcome is that of the newest round touched."""
    return [with_p_new(work, session, _label(work, session, verdicts, overwrite)[-1])]


def with_p_new(work: Work, session: Session, round: Ledger, wait: bool = False) -> Outcome:
    """A label never waits for a fit: it takes whichever model is at hand."""
    config = session.config
    own = METHODS[config.method].learner if config.method in METHODS else None
    learner = own or DEFAULT_LEARNER
    work.learners[learner] = bool(own) or work.learners.get(learner, False)
    fit = work.fit(learner) if wait else work.fit_at_hand(learner)
    return Outcome(session.row, round, _p_new(learner, fit, round, config.strategies))


def _p_new(
    learner: Learner, fit: Fit, round: Ledger, declared: Sequence[str] | None
) -> float | None:
    if fit.model is None:
        return None
    try:
        tally = round.tally
        chance = learner.p_new(fit.model, tally.labels, tally.counts, round.declared(declared))
        return None if chance is None else float(chance)
    except Exception:  # a forecast is not worth losing labels over
        log.exception("p_new could not be worked out")
        return None


def _label(work: Work, session: Session, verdicts: Verdicts, overwrite: bool) -> list[Ledger]:
    """It gives the rounds that were touched, oldest first."""
    current, ids = session.current, verdicts.ids
    if ids and ids[-1] >= current.next_id:
        raise InvalidInput(
            f"has an id that was never issued: this session has {current.next_id} samples, "
            "numbered from 0",
            "ids" if ids[-1] in verdicts.labels else "failed",
        )
    if not ids or ids[0] >= current.first_id:
        label_round(work, current, verdicts, overwrite)
        return [current]
    with work.read() as db:
        starts = reads.round_starts(db, session.row.key, ids[0])
    ids_of: dict[int, list[int]] = defaultdict(list)
    for i in ids:
        ids_of[starts[bisect_right(starts, (i, reads.WHOLE_LOG)) - 1][1]].append(i)
    rounds = [work.ledger(session, number) for number in ids_of]
    for round in rounds:
        label_round(work, round, verdicts.only(ids_of[round.number]), overwrite)
    return rounds


def label_round(work: Work, round: Ledger, verdicts: Verdicts, overwrite: bool) -> None:
    known, renames = round.tally.labels, round.renames
    labels = {
        i: new
        for i, new in verdicts.labels.items()
        if i not in known
        or known[i] != renamed(new, renames)
        or (overwrite and round.originals.get(i, known[i]) != new)  # the merge may be undone
    }
    failed = [i for i in verdicts.failed if i not in round.tally.failed]
    if not known.keys().isdisjoint([*verdicts.labels, *failed]):
        work.leave_any_group()  # its outputs may be in the group's changes, and not in the store
    corrected = [i for i in (*labels, *failed) if i in known]
    if corrected and not overwrite:
        raise _differs(corrected[0], "label", "labels" if corrected[0] in labels else "failed")
    work.changes.void_outputs += [(round.session_key, i) for i in failed if i in known]
    has_results = bool(verdicts.results) and _keep_results(work, round, verdicts.results, overwrite)
    if labels or failed or has_results:
        work.record(round, events.labels(round, labels, failed), len(corrected))


def _keep_results(
    work: Work, round: Ledger, results: Mapping[int, Result], overwrite: bool
) -> bool:
    """What is left out stays as it is. It says whether anything is new."""
    key, count, kept = round.session_key, len(work.changes.outputs), {}
    if again := [(key, i, i) for i in results if i in round.tally.labels]:
        with work.read() as db:
            kept = reads.outputs(db, again)
    for i, (output, score) in results.items():
        new = OutputRow(key, i, score, output)
        if old := kept.get((key, i)):
            new = old._replace(**{k: v for k, v in new._asdict().items() if v is not None})
            for name in ("output", "score"):
                if getattr(old, name) not in (None, getattr(new, name)) and not overwrite:
                    raise _differs(i, name, f"{name}s")
            if new == old:
                continue
            work.changes.void_outputs.append((key, i))
        work.changes.outputs.append(new)
    return len(work.changes.outputs) > count


def _differs(sample_id: int, what: str, field: str) -> Conflict:
    return Conflict(
        f"sample {sample_id} already has a different {what}. Send overwrite: true to replace it",
        field,
    )
