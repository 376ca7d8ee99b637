"""Look at sessions without changing them."""

from collections import defaultdict
from typing import Any

import numpy as np

from latent_scout.coverage.tally import Labels
from latent_scout.credit import TeamCredit, team_credit
from latent_scout.credit.team import MAX_POLICIES
from latent_scout.engine.drawing import diagnostics_of
from latent_scout.engine.labelling import chance_of_new, summary_of
from latent_scout.engine.work import Work
from latent_scout.errors import InvalidInput
from latent_scout.log import replay
from latent_scout.log.round import Ledger, Round
from latent_scout.log.session import Outcome, Session, describe, session_id
from latent_scout.store import reads
from latent_scout.store.base import Database, chunks

_NO_CREDIT = TeamCredit([], [], None, 0, 0.0, 0.0, 0.0)


def session_page(
    db: Database, study: str | None, prompt: str | None, limit: int, offset: int
) -> dict[str, Any]:
    filters = {name: v for name, v in (("study", study), ("prompt", prompt)) if v is not None}
    if len(filters) == 2:
        filters = {"id": session_id(study, prompt)}
    rows, total = reads.session_page(db, filters, limit, offset)
    listed = []
    for some in chunks(rows, 64):
        heads = reads.heads(db, [row.id for row in some])
        ledgers = replay.load_whole(db, Ledger, [(h.key, h.round) for h in heads.values()])
        listed += [describe(row, ledgers[row.key, heads[row.id].round]) for row in some]
    return {"sessions": listed, "total": total, "limit": limit, "offset": offset}


def coverage(work: Work, session: Session, round: Round) -> dict[str, Any]:
    chance = chance_of_new(session, round, work.due_fit(session.row.study).model)
    counts = dict(sorted(round.tally.counts.items(), key=lambda item: (-item[1], item[0])))
    summary = summary_of(Outcome(session, round, chance))
    return summary | {"counts": counts, "curve": round.tally.curve()}


def samples(round: Round, ids: range) -> list[dict[str, Any]]:
    """One record for each sample, with `u` and `z` as arrays."""
    u = round.u_of(ids)
    full_u, z = round.router.pad(u), round.router.to_z(u)
    records: list[dict[str, Any]] = []
    while len(records) < len(ids):
        first = ids[len(records)]
        batch = round.batch_of(first)
        own = range(first, min(batch.ids.stop, ids.stop))
        diagnostics = diagnostics_of(batch, round.u_of(own), first - batch.first_id)
        for sample_id, details in zip(own, diagnostics, strict=True):
            labels = round.tally.labels.get(sample_id)
            records.append(
                {
                    "id": sample_id,
                    "status": status_of(round, sample_id),
                    "label": as_sent(labels),
                    "method": batch.method,
                    "worker": batch.worker,
                    "u": full_u[sample_id - ids.start],
                    "z": z[sample_id - ids.start],
                    "diagnostics": details,
                }
            )
    return records


def status_of(ledger: Ledger, sample_id: int) -> str:
    labels = ledger.tally.labels.get(sample_id)
    if labels is None:
        return "failed" if sample_id in ledger.tally.failed else "pending"
    return "labelled" if labels else "invalid"


def as_sent(labels: Labels | None) -> str | list[str] | None:
    """The form in which the labels route would take them."""
    if not labels:
        return None
    return labels[0] if len(labels) == 1 else list(labels)


def worker_credit(ledger: Ledger) -> dict[str, Any]:
    """Workers are the policies, and their labelled samples, by id, are the steps."""
    labels = ledger.tally.labels
    steps: dict[str | None, list[int]] = defaultdict(list)
    for batch in ledger.batches:
        steps[batch.worker] += [i for i in batch.ids if i in labels]
    if len(steps) > MAX_POLICIES:
        raise InvalidInput(
            f"Credit is limited to {MAX_POLICIES} workers. This round has {len(steps)}"
        )
    states = [[labels[i] for i in ids] for ids in steps.values()]
    credit = team_credit(states) if states else _NO_CREDIT
    own = {"round": ledger.number, "workers": list(steps), "ids": list(steps.values())}
    return own | vars(credit)


def latest_latents(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    """u and z of the round's last batch."""
    round = outcome.round
    u = round.u_of(round.batches[-1].ids)
    return round.router.pad(u), round.router.to_z(u)
