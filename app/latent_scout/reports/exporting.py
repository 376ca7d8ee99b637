"""A study as it stood at one moment, one row a sample.

Logs only grow, so a note of where each one ended stands for that moment. No snapshot stays open
while a slow reader takes the rows.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from latent_scout.errors import Conflict
from latent_scout.log import describing, replay
from latent_scout.log.config import Config
from latent_scout.log.renames import Renames, renames_of
from latent_scout.log.round import Round
from latent_scout.store import Store, reads
from latent_scout.store.base import Database, chunks, chunks_by_size
from latent_scout.store.extents import Extent, study_extents
from latent_scout.store.schema import SessionRow

Row = dict[str, Any]
# Table tools turn "007" into 7 and "NA" into nothing, but leave lists and objects alone. So prompt,
# label, worker, output and score are repeated in settings, labels, draw and result, which an import
# reads. Clients tell a whole file by the last two columns.
COLUMNS = (
    *("study", "prompt", "session", "round", "id", "status", "label", "labels", "method"),
    *("worker", "output", "score", "u", "z", "draw", "result", "original_labels", "settings"),
    *("router", "next_router", "renames", "row", "total_rows"),
)
_VALUES_AT_ONCE = 2**16
_ENTRY = np.dtype([(name, np.int64) for name in ("order", "session", "round", "seq", "size")])


@dataclass(frozen=True)
class Contents:
    dim: int
    renames: Renames
    entries: np.ndarray  # of _ENTRY: the rounds that have samples, in the order of their rows
    unused_rounds: dict[replay.Place, int]  # a current round with no sample, by the one before it

    @property
    def total_rows(self) -> int:
        return int(self.entries["size"].sum())


def contents_of(db: Database, name: str) -> Contents:
    """Rounds go in the order they were labelled, since a model learns from the latest labels."""
    study = reads.existing_study(db, name)
    unused: dict[replay.Place, int] = {}

    def entries() -> Iterator[tuple[int, ...]]:
        for extents in study_extents(db, name):
            used = [extent for extent in extents if extent.size]
            if used and used[-1] != extents[-1]:
                unused[used[-1].session, used[-1].round] = extents[-1].round
            yield from _entries(used)

    return Contents(
        study.dim, renames_of(db, study), np.sort(np.fromiter(entries(), _ENTRY)), unused
    )


def rows_of(store: Store, contents: Contents) -> Iterator[Row]:
    """Arrays stay arrays."""
    done, total = 0, contents.total_rows
    for session, round, unused in _rounds(store, contents):
        for ids in chunks(round.ids, _rows_at_once(contents.dim)):
            outputs = _outputs(store, round, ids)
            for sample in describing.samples(round, range(ids[0], ids[-1] + 1), outputs):
                done += 1
                row = _row(session, round, unused, sample) | {"row": done, "total_rows": total}
                if done == 1:
                    row["renames"] = contents.renames or None
                yield {name: row.get(name) for name in COLUMNS}


def _outputs(store: Store, round: Round, ids: Sequence[int]) -> describing.Outputs:
    """Without those of samples that were labelled after the export's moment."""
    with store.read() as db:
        found = reads.outputs(db, [(round.session_key, ids[0], ids[-1])])
    return {place: row for place, row in found.items() if row.id in round.tally.labels}


def _entries(extents: list[Extent]) -> Iterator[tuple[int, ...]]:
    """A late label never puts a round after the session's next one."""
    order = reads.WHOLE_LOG
    for extent in reversed(extents):
        if extent.last_position is not None:
            order = min(order, extent.last_position)
        yield order, extent.session, extent.round, extent.seq, extent.size


def _rows_at_once(dim: int) -> int:
    return max(_VALUES_AT_ONCE // (dim + 64), 1)


def _rounds(store: Store, contents: Contents) -> Iterator[tuple[SessionRow, Round, Round | None]]:
    for page in _pages(contents):
        unused = contents.unused_rounds
        wanted = page + [(key, unused[key, n], 0) for key, n, _ in page if (key, n) in unused]
        with store.snapshot() as db:
            sessions = {row.key: row for row in reads.sessions(db, {key for key, *_ in page})}
            rounds = replay.load(db, Round, wanted, contents.renames)
        for key, number, _ in page:
            if key not in sessions:
                raise Conflict("A session was deleted during the export. Export again")
            yield (
                sessions[key],
                rounds[key, number],
                rounds.get((key, unused.get((key, number), -1))),
            )


def _pages(contents: Contents) -> Iterator[list[tuple[int, int, int]]]:
    sized = (
        ((session, number, seq), size + contents.dim)  # a dense router is as large as d samples
        for _, session, number, seq, size in (entry.item() for entry in contents.entries)
    )
    return chunks_by_size(sized, 4 * _rows_at_once(contents.dim))


def _row(session: SessionRow, round: Round, unused: Round | None, sample: Row) -> Row:
    row = sample | {
        "study": session.study,
        "prompt": session.given_prompt,
        "session": session.id,
        "round": round.number,
        "labels": round.tally.labels.get(sample["id"]),
        "original_labels": round.originals.get(sample["id"]),
        "draw": {"worker": sample["worker"], **sample["diagnostics"]},
    }
    if (sample["output"], sample["score"]) != (None, None):
        row["result"] = {"output": sample["output"], "score": sample["score"]}
    if sample["id"] == round.first_id:
        config = Config.from_json(session.config)
        row["settings"] = {"prompt": session.given_prompt, **config.describe()}
        row["router"] = _router(round)
        # So that a file with only some of the sessions still has the merges that they need.
        used = chain(config.strategies or (), *round.originals.values())
        row["renames"] = {n: round.renames[n] for n in used if n in round.renames} or None
    if unused is not None and sample["id"] == round.next_id - 1:
        row["next_router"] = {"round": unused.number, **_router(unused)}
    return row


def _router(round: Round) -> Row:
    return {"mu": round.router.mu, "L": round.router.factor, "notes": round.notes}
