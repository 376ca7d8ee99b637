"""What reports need of every round of a study. Only the rounds that change are read again."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

from latent_scout.errors import NotFound
from latent_scout.log import replay
from latent_scout.log.config import Config
from latent_scout.log.renames import renames_of
from latent_scout.log.round import Ledger
from latent_scout.reports.rounds import FIND, ROW, Rounds
from latent_scout.sampling.stream import Stream
from latent_scout.store import reads, report_reads
from latent_scout.store.base import Database, Row, chunks_by_size
from latent_scout.store.schema import SessionRow, StudyRow

_ROUNDS_AT_ONCE, _SAMPLES_AT_ONCE = 64, 16_384
T = TypeVar("T", bound=Hashable)


class Codes(Generic[T]):
    """Numbers that stand for values in an array."""

    def __init__(self) -> None:
        self.values: list[T] = []
        self.nbytes = 0
        self._codes: dict[T, int] = {}

    def of(self, value: T) -> int:
        code = self._codes.setdefault(value, len(self.values))
        if code == len(self.values):
            self.values.append(value)
            self.nbytes += 150 + len(str(value))
        return code


class Summary:
    """Labels are under their merged names, so a relabel needs a new one."""

    def __init__(self, db: Database, study: StudyRow) -> None:
        self.study = study
        self.labels: Codes[str] = Codes()
        self.methods: Codes[tuple[tuple[str, int], ...]] = Codes()
        self.strategies: Codes[tuple[str, ...]] = Codes()
        self.renames = renames_of(db, study)
        parts = self._read(db, report_reads.every_round(db, study))
        self.rounds = Rounds.merged([Rounds(np.empty(0, ROW), np.empty(0, FIND)), *parts])
        # Draws do not move the clock, so the log gives these again next time.
        self._seen = report_reads.events_since(db, study, study.clock)

    @property
    def nbytes(self) -> int:
        parts = self.rounds, self.labels, self.methods, self.strategies
        return 1000 + sum(part.nbytes for part in parts) + 200 * len(self._seen)

    def catch_up(self, db: Database, study: StudyRow) -> None:
        events = report_reads.events_since(db, study, self.study.clock) - self._seen
        changed = sorted({(key, round) for key, round, _ in events})
        rounds = Rounds.merged([self.rounds, *self._read(db, changed)])
        if study.revision != self.study.revision:
            keys = [key for page in report_reads.session_pages(db, study, "key") for (key,) in page]
            rounds = rounds.where(np.isin(rounds.rows["session"], keys))
        seen = report_reads.events_since(db, study, study.clock)
        self.study, self.rounds, self._seen = study, rounds, seen

    def of_round(self, round: int | None) -> Rounds:
        """A row for each session that has that round. None is each one's latest with labels."""
        if round is None:
            return self.rounds.latest()
        numbers = self.rounds.rows["round"]
        if round not in numbers:
            span = (
                f". Its rounds are from {numbers.min()} to {numbers.max()}" if numbers.size else ""
            )
            raise NotFound(f"no session of {self.study.name} has that round{span}", "round")
        return self.rounds.where(numbers == round)

    def _read(self, db: Database, places: Iterable[replay.Place]) -> Iterator[Rounds]:
        for page in chunks_by_size(((place, 1) for place in places), _ROUNDS_AT_ONCE):
            sessions = {row.key: row for row in reads.sessions(db, {key for key, _ in page})}
            sizes = report_reads.sample_counts(db, [p for p in page if p[0] in sessions])
            rows, finds = [], []
            for some in chunks_by_size(sizes, _SAMPLES_AT_ONCE):
                for ledger in replay.load_whole(db, Ledger, some, self.renames).values():
                    firsts = _firsts(ledger)
                    rows.append(self._row(sessions[ledger.session_key], ledger, firsts))
                    counts = ledger.tally.counts
                    finds += [(self.labels.of(x), at, counts[x]) for x, at in firsts.items()]
            yield Rounds(np.array(rows, ROW), np.array(finds, FIND))

    def _row(self, session: SessionRow, ledger: Ledger, firsts: dict[str, int]) -> Row:
        config, tally = Config.from_json(session.config), ledger.tally
        methods: Counter[str] = Counter()
        for batch in ledger.batches:
            methods[batch.method] += batch.size
        declared: Sequence[str] = ledger.declared(config.strategies) or ()
        found_at = [firsts[name] for name in declared if name in firsts]
        return (
            session.key,
            ledger.number,
            session.key if session.prompt is None else _hash(0, session.prompt),
            _hash(config.seed, session.prompt or ""),
            len(tally.labels),
            tally.invalid,
            tally.issued - len(tally.labels) - len(tally.failed),
            len(tally.failed),
            len(firsts),
            self.methods.of(tuple(methods.items())),
            self.strategies.of(tuple(declared)),
            len(found_at) / len(declared) if declared else np.nan,
            max(found_at, default=0) if len(found_at) == len(declared) else 0,
        )


def _firsts(ledger: Ledger) -> dict[str, int]:
    """For each label, how many samples had labels by the one that first showed it."""
    labels = ledger.tally.labels
    ranked = list(enumerate(sorted(labels), start=1))
    return {name: at for at, sample_id in reversed(ranked) for name in labels[sample_id]}


def _hash(seed: int, prompt: str) -> int:
    return Stream(seed, prompt).key[0] >> 1
