"""The samples of a study that still wait for a label, in every round."""

import time
from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from typing import Any

import numpy as np

from latent_scout.log import replay
from latent_scout.log.replay import Place
from latent_scout.log.round import Ledger
from latent_scout.store import reads
from latent_scout.store.base import Database, chunks_by_size
from latent_scout.store.extents import study_extents
from latent_scout.store.schema import StudyRow

_VALUES_A_PAGE, _SAMPLES_AT_ONCE = 2**22, 4096


def pending_page(
    db: Database, name: str, older_than: float, after: str, limit: int
) -> dict[str, Any]:
    """`after` is "KEY-ID": the session's key and the id of the last sample of the page before."""
    study = reads.existing_study(db, name)
    key, last_id = (min(int(part), reads.WHOLE_LOG) for part in after.split("-"))
    limit = min(limit, max(_VALUES_A_PAGE // study.dim, 1))
    drawn_by = time.time() - older_than if older_than else np.inf
    later = (s for s in _pending(db, study, key, drawn_by) if (s[0][0], s[1]) > (key, last_id))
    found = list(islice(later, limit))
    rows = {row.key: row for row in reads.sessions(db, {place[0] for place, _ in found})}
    ids_of = {place: [i for _, i in own] for place, own in groupby(found, itemgetter(0))}
    z = {
        place: round.router.to_z(round.history.u[np.subtract(ids_of[place], round.first_id)])
        for place, round in replay.each_whole(db, list(ids_of), {})
    }
    return {
        "prompts": [rows[key].given_prompt for (key, _), _ in found],
        "sessions": [rows[key].id for (key, _), _ in found],
        "rounds": [round for (_, round), _ in found],
        "ids": [i for _, i in found],
        "z": np.concatenate([np.empty((0, study.dim)), *map(z.get, ids_of)]),
        "dim": study.dim,
        "next": f"{found[-1][0][0]}-{found[-1][1]}" if len(found) == limit else None,
    }


def _pending(
    db: Database, study: StudyRow, first_key: int, drawn_by: float
) -> Iterator[tuple[Place, int]]:
    # Where no label was ever withdrawn, none was given twice, so counting finds the full rounds.
    can_count = study.clock == study.labelled and not study.revision
    unsure = (
        (extent[:3], extent.size)
        for extents in study_extents(db, study.name, first_key - 1)
        for extent in extents
        if extent.size and not (can_count and extent.fresh == extent.size)
    )
    for some in chunks_by_size(unsure, _SAMPLES_AT_ONCE):
        for place, ledger in sorted(replay.load(db, Ledger, some, {}).items()):
            done = ledger.tally.labels.keys() | ledger.tally.failed
            old = (batch for batch in ledger.batches if batch.time <= drawn_by)
            yield from ((place, i) for batch in old for i in batch.ids if i not in done)
