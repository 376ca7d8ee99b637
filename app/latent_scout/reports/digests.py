"""What a report needs from each session. Only sessions that have changed are read again."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from latent_scout.log import replay
from latent_scout.log.config import Config
from latent_scout.log.renames import Renames, renames_of
from latent_scout.log.round import Ledger
from latent_scout.memory import sized_cache
from latent_scout.sampling.stream import Stream
from latent_scout.store import reads, report_reads
from latent_scout.store.base import Database, chunks_by_size
from latent_scout.store.schema import SessionRow, StudyRow

LONGEST_CURVE = 4096
_SESSIONS_AT_ONCE, _SAMPLES_AT_ONCE = 64, 16_384


class Digest(NamedTuple):
    """One round of one session."""

    prompt: int  # a hash; a session with no prompt has its own key, and pairs with none
    stream: int  # a hash of the seed and the prompt, which decide the draws
    round: int
    curve: np.ndarray
    counts: dict[str, int]
    methods: dict[str, int]
    labelled: int
    invalid: int
    failed: int
    declared: bool
    samples_to_full: int | None


class _Kept(NamedTuple):
    version: int
    digest: Digest | None  # None where the session has no such round
    nbytes: int


class Digests:
    """For one thread at a time."""

    def __init__(self, max_bytes: int) -> None:
        self._kept = sized_cache(max_bytes)

    def of(self, db: Database, study: StudyRow, round: int | None) -> Iterator[Digest]:
        """That round of each session, oldest first. None is its latest round that has labels."""
        renames = renames_of(db, study)
        for page in report_reads.session_versions(db, study):
            versions: dict[int, int] = dict(page)
            found = {key: self._kept.get((key, round, study.relabels)) for key in versions}
            stale = [k for k, kept in found.items() if not kept or kept.version != versions[k]]
            fresh = _read(db, stale, round, renames)
            for key, kept in found.items():
                if not kept or kept.version != versions[key]:
                    digest = next(fresh)
                    kept = self._kept[key, round, study.relabels] = _Kept(
                        versions[key], digest, _size(digest)
                    )
                if kept.digest:
                    yield kept.digest


def _read(
    db: Database, keys: list[int], round: int | None, renames: Renames
) -> Iterator[Digest | None]:
    """One for each key, in order."""
    sizes = report_reads.sample_counts(db, keys)
    for some in chunks_by_size(sizes, _SAMPLES_AT_ONCE, _SESSIONS_AT_ONCE):
        rows = {row.key: row for row in reads.sessions(db, some)}
        ledgers = (
            _latest_labelled(db, some, renames)
            if round is None
            else _load(db, [(k, round) for k in some], renames)
        )
        for key in some:
            yield _digest(rows[key], ledgers[key]) if key in ledgers else None


def _latest_labelled(db: Database, keys: list[int], renames: Renames) -> dict[int, Ledger]:
    """A session with no labels at all gives its current round, for its pending samples."""
    ledgers: dict[int, Ledger] = {}
    wanted = [(key, reads.WHOLE_LOG) for key in keys]
    while wanted:
        rounds = report_reads.last_labelled_rounds(db, wanted)
        ledgers |= _load(
            db, [(key, now if last is None else last) for key, last, now in rounds], renames
        )
        # A round's labels may all have been withdrawn since.
        wanted = [
            (key, last)
            for key, last, _ in rounds
            if last is not None and not ledgers[key].tally.labels
        ]
    return ledgers


def _load(db: Database, places: list[replay.Place], renames: Renames) -> dict[int, Ledger]:
    return {
        key: ledger for (key, _), ledger in replay.load_whole(db, Ledger, places, renames).items()
    }


def _digest(row: SessionRow, ledger: Ledger) -> Digest:
    config = Config.from_json(row.config)
    tally, strategies = ledger.tally, ledger.declared(config.strategies)
    methods: Counter[str] = Counter()
    for batch in ledger.batches:
        methods[sys.intern(batch.method)] += batch.size
    return Digest(
        row.key if row.prompt is None else Stream(0, row.prompt).key[0] >> 1,
        Stream(config.seed, row.prompt or "").key[0] >> 1,
        ledger.number,
        np.array(tally.curve()[:LONGEST_CURVE], np.int32),
        tally.counts,
        methods,
        len(tally.labels),
        tally.invalid,
        len(tally.failed),
        strategies is not None,
        tally.summary(strategies)["samples_to_full"] if strategies else None,
    )


def _size(digest: Digest | None) -> int:
    if digest is None:
        return 400
    return 1200 + digest.curve.nbytes + 90 * len(digest.counts) + sum(map(len, digest.counts))
