"""Idempotency keys. A receipt holds places in the log, from which the first reply is made again."""

import time
from collections.abc import Callable
from typing import NamedTuple

import orjson

from latent_scout.engine.work import Work
from latent_scout.errors import Conflict
from latent_scout.log import replay
from latent_scout.log.round import Round
from latent_scout.log.session import Outcome, Session
from latent_scout.store import reads
from latent_scout.store.schema import ReceiptRow

KEPT_SECONDS = 24 * 3600
Change = Callable[[Work], list[Outcome]]


class Retry(NamedTuple):
    key: bytes  # a hash of the route and the Idempotency-Key
    fingerprint: bytes  # a hash of the body


def once(work: Work, retry: Retry | None, change: Change) -> list[Outcome]:
    """Make the change, unless a request with this key already did."""
    if retry is None:
        return change(work)
    receipt = work.receipts.get(retry.key)
    if receipt is not None and (earlier := _recall(work, receipt)) is not None:
        if receipt.fingerprint != retry.fingerprint:
            raise Conflict("was used before with another body. Use a new key", "Idempotency-Key")
        return earlier
    outcomes = change(work)
    if receipt is not None:
        work.changes.void_receipts.append(retry.key)
    places = [(r.session_key, r.number, r.seq, detail) for _, r, detail in outcomes]
    work.changes.receipts.append(ReceiptRow(*retry, time.time(), orjson.dumps(places)))
    return outcomes


def _recall(work: Work, receipt: ReceiptRow) -> list[Outcome] | None:
    """None if one of its sessions has been deleted."""
    work.need_to_be_alone()
    places = orjson.loads(receipt.data)
    rounds = replay.load(work.db, Round, [(key, number, seq) for key, number, seq, _ in places])
    rows = {row.key: row for row in reads.sessions(work.db, [key for key, *_ in places])}
    if len(rows) < len(places):
        return None
    return [
        Outcome(Session(rows[key], rounds[key, number]), rounds[key, number], detail)
        for key, number, _, detail in places
    ]
