"""Take labels back, in any order and for any round."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from latent_scout.coverage.tally import Labels
from latent_scout.engine.work import Work
from latent_scout.errors import Conflict, InvalidInput
from latent_scout.log.round import Round
from latent_scout.log.session import Outcome, Session, summarise
from latent_scout.sampling.guided import p_new
from latent_scout.store import reads

_SHARED_LABELS = 512


class Verdicts(NamedTuple):
    """What a caller says about some samples of one session."""

    labels: Mapping[int, Labels]
    failed: Sequence[int] = ()

    @classmethod
    def of(cls, ids: Sequence[int], labels: Sequence[Labels], failed: Sequence[int]) -> "Verdicts":
        if len(ids) != len(labels):
            raise InvalidInput(f"has {len(labels)} entries for {len(ids)} ids", "labels")
        by_id = dict(zip(ids, labels, strict=True))
        if len(by_id) < len(ids) and len(by_id) < len(set(zip(ids, labels, strict=True))):
            raise InvalidInput(
                "has one id twice, with different labels. Send them as a list", "ids"
            )
        if not by_id.keys().isdisjoint(failed):
            raise InvalidInput("has an id that is also in ids. Send each in one place", "failed")
        return cls(by_id, sorted(set(failed)))


def label(work: Work, session: Session, verdicts: Verdicts, overwrite: bool) -> Outcome:
    """The outcome is that of the newest round touched, and its detail is `p_new`."""
    if len(verdicts.labels) + len(verdicts.failed) > _SHARED_LABELS:
        work.need_to_be_alone()
    parts = _by_round(work, session, verdicts)
    for round, part in parts:
        _label_round(work, session, round, part, overwrite)
    newest, study = parts[0][0], work.study(session.row.study)
    # A label never waits for a fit, so this is whichever model is at hand.
    model = work.models.at_hand(study).model if study else None
    return Outcome(session, newest, chance_of_new(session, newest, model))


def chance_of_new(session: Session, round: Round, model: Any) -> float | None:
    return (
        None
        if model is None
        else p_new(model, round.tally.labels, round.tally.counts, session.config.strategies)
    )


def summary_of(outcome: Outcome) -> dict[str, Any]:
    summary = summarise(outcome.round, outcome.session.config)
    summary["p_new"] = outcome.detail
    return summary


def _by_round(work: Work, session: Session, verdicts: Verdicts) -> list[tuple[Round, Verdicts]]:
    """Newest round first."""
    current, ids = session.current, sorted([*verdicts.labels, *verdicts.failed])
    if ids and ids[-1] >= current.next_id:
        raise InvalidInput(
            f"has an id that was never issued: this session has {current.next_id} samples, "
            "numbered from 0",
            "ids" if ids[-1] in verdicts.labels else "failed",
        )
    if not ids or ids[0] >= current.first_id:
        return [(current, verdicts)]
    work.need_to_be_alone()
    parts, failed = [], set(verdicts.failed)
    while ids:
        round = work.round(session, reads.round_of_sample(work.db, session.row.key, ids[-1]))
        own = []
        while ids and ids[-1] >= round.first_id:
            own.append(ids.pop())
        labels = {i: verdicts.labels[i] for i in reversed(own) if i not in failed}
        parts.append((round, Verdicts(labels, [i for i in own if i in failed])))
    return parts


def _label_round(
    work: Work, session: Session, round: Round, verdicts: Verdicts, overwrite: bool
) -> None:
    known = round.tally.labels
    labels = {i: new for i, new in verdicts.labels.items() if known.get(i) != new}
    failed = [i for i in verdicts.failed if i not in round.tally.failed]
    corrected = [i for i in (*labels, *failed) if i in known]
    if corrected and not overwrite:
        raise Conflict(
            f"sample {corrected[0]} already has a different label. "
            "Send overwrite: true to replace it",
            "labels" if corrected[0] in labels else "failed",
        )
    if labels or failed:
        work.record(session, round.record_labels(labels, failed))
    if corrected and (study := work.study(session.row.study)):
        work.change_study(study).revision += 1
