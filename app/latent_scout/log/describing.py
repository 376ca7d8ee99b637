"""Sessions, rounds and samples as callers see them."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from latent_scout.coverage.tally import Labels
from latent_scout.errors import ScoutError
from latent_scout.log.config import Config
from latent_scout.log.round import Batch, Ledger, Round
from latent_scout.sampling.base import Diagnostics
from latent_scout.store.schema import OutputRow, SessionRow

Outputs = Mapping[tuple[int, int], OutputRow]  # by session key and sample id


def summarise(row: SessionRow, ledger: Ledger) -> dict[str, Any]:
    strategies = ledger.declared(Config.from_json(row.config).strategies)
    summary = ledger.tally.summary(strategies, ledger.is_iid)
    summary["round"] = ledger.number
    return summary


def describe(row: SessionRow, ledger: Ledger) -> dict[str, Any]:
    return {
        "id": row.id,
        "prompt": row.given_prompt,
        "study": row.study,
        "dim": row.dim,
        "round": ledger.number,
        "created": row.created,
        **Config.from_json(row.config).describe(),
        "coverage": summarise(row, ledger),
    }


def describe_with_notes(row: SessionRow, round: Round) -> dict[str, Any]:
    notes = round.notes
    with suppress(ScoutError):  # a draw says what is wrong with its method
        method, params = Config.from_json(row.config).choose(None, None)
        notes = notes + method.notes(params, round.router.rank)
    return describe(row, round) | {"notes": notes}


def samples(round: Round, ids: range, outputs: Outputs) -> list[dict[str, Any]]:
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
                    "original_label": as_sent(round.originals.get(sample_id)),
                    **result_of(outputs.get((round.session_key, sample_id))),
                    "method": batch.method,
                    "worker": batch.worker,
                    "u": full_u[sample_id - ids.start],
                    "z": z[sample_id - ids.start],
                    "diagnostics": details,
                }
            )
    return records


def diagnostics_of(batch: Batch, u: np.ndarray, first_row: int = 0) -> list[Diagnostics]:
    """What happened in the draws of a batch, from one row on. `u` holds those rows."""
    data = batch.details
    common = {"attempts": 1, "fallback": False}
    if "model_version" in data:
        common["model_version"] = data["model_version"]
    own = data.get("diagnostics") or [{}] * batch.size
    radii = np.sqrt(np.vecdot(u, u)).tolist()
    return [common | own[first_row + row] | {"radius": radius} for row, radius in enumerate(radii)]


def result_of(row: OutputRow | None) -> dict[str, Any]:
    text = None if row is None or row.output is None else row.output.decode()
    return {"output": text, "score": row and row.score}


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
