"""Idempotency keys. A receipt holds places in the log, from which the first reply is made again."""

import time
from typing import Any

import orjson

from latent_scout.engine.job import Job
from latent_scout.engine.work import Outcome, Work
from latent_scout.errors import Conflict
from latent_scout.log.round import Ledger
from latent_scout.store import reads
from latent_scout.store.schema import ReceiptRow

KEPT_SECONDS = 24 * 3600


def once(work: Work, job: Job) -> Any:
    """Take the job's step, unless a request with its key already did."""
    if job.retry is None:
        return job.step(work)
    receipt = work.receipts.get(job.retry.key)
    if receipt and (earlier := _recall(work, receipt, job.needs_latents)) is not None:
        if receipt.fingerprint != job.retry.fingerprint:
            raise Conflict("was used before with another body. Use a new key", "Idempotency-Key")
        return earlier
    outcomes = job.step(work)
    if receipt:
        work.changes.void_receipt = job.retry.key
    places = [(r.session_key, r.number, r.seq, detail) for _, r, detail in outcomes]
    work.changes.receipts.append(ReceiptRow(*job.retry, time.time(), orjson.dumps(places)))
    return outcomes


def _recall(work: Work, receipt: ReceiptRow, needs_latents: bool) -> list[Outcome] | None:
    """None if one of its sessions has been deleted."""
    work.leave_any_group()
    places = orjson.loads(receipt.data)
    keys = {key for key, *_ in places}
    rounds = work.load(Ledger, {(key, number, seq) for key, number, seq, _ in places})
    with work.read() as db:
        rows = {row.key: row for row in reads.sessions(db, keys)}
    if len(rows) < len(keys):
        return None
    if needs_latents:
        rounds = dict(zip(rounds, work.with_latents(list(rounds.values())), strict=True))
    return [Outcome(rows[key], rounds[key, number], detail) for key, number, _, detail in places]
