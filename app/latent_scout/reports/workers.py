"""Marginal coverage credit for the workers of one round."""

from collections import defaultdict
from typing import Any

from latent_scout.credit import TeamCredit, team_credit
from latent_scout.credit.team import MAX_POLICIES
from latent_scout.errors import InvalidInput
from latent_scout.log.round import Ledger

_NO_CREDIT = TeamCredit([], [], None, 0, 0.0, 0.0, 0.0)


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
