"""The best samples of each label: by score, with the earlier one winning a tie."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from latent_scout.log import replay
from latent_scout.log.describing import result_of
from latent_scout.log.renames import renames_of
from latent_scout.log.round import Ledger
from latent_scout.store import Store, reads
from latent_scout.store.base import Database, chunks, chunks_by_size
from latent_scout.store.extents import study_extents
from latent_scout.store.schema import OutputRow, SessionRow

_SESSIONS_AT_ONCE, _SAMPLES_AT_ONCE, _OUTPUTS_AT_ONCE = 64, 65_536, 256
_LABELS_SHOWN = 200


class Best:
    """One sample for each session and label of a study. No snapshot is open between pages."""

    def __init__(
        self, db: Database, name: str, round: int | None, after: int, limit: int | None
    ) -> None:
        self._study = reads.existing_study(db, name)
        self._renames = renames_of(db, self._study)
        self._round, self._after, self._left = round, after, limit or math.inf
        self.next: str | None = None  # where to go on, once `pages` has stopped at the limit

    def pages(self, store: Store) -> Iterator[list[dict[str, Any]]]:
        while self._left > 0:
            with store.snapshot() as db:
                size = int(min(_SESSIONS_AT_ONCE, self._left))
                sessions = list(islice(study_extents(db, self._study.name, self._after), size))
                if not sessions:
                    return
                winners = self._winners(db, sessions)
            self._after, self._left = sessions[-1][0].session, self._left - len(sessions)
            for some in chunks(winners, _OUTPUTS_AT_ONCE):
                with store.read() as db:
                    outputs = reads.outputs(db, list({(row.key, i, i) for row, _, i, _ in some}))
                yield [
                    {"prompt": row.given_prompt, "label": label, "id": i}
                    | result_of(outputs.get((row.key, i)))
                    | {"session": row.id, "round": round}
                    for row, label, i, round in some
                ]
        self.next = str(self._after)

    def _winners(self, db: Database, sessions: list) -> list[tuple[SessionRow, str, int, int]]:
        rounds = [e for extents in sessions for e in extents if self._round in (None, e.round)]
        found: dict[int, dict[str, tuple[float, int, int]]] = defaultdict(dict)
        for some in chunks_by_size(((e[:3], e.size) for e in rounds), _SAMPLES_AT_ONCE):
            ledgers = replay.load(db, Ledger, some, self._renames).values()
            scores = _scores(db, ledgers)
            for ledger in ledgers:
                own = found[ledger.session_key]
                for label, ranks in _ranked(ledger, scores).items():
                    if label is not None:
                        first = (*ranks[0], ledger.number)
                        own[label] = min(own.get(label, first), first)
        return [
            (row, label, i, round)
            for row in sorted(reads.sessions(db, found))
            for label, (_, i, round) in found[row.key].items()
        ]


def by_label(db: Database, ledger: Ledger, limit: int) -> list[dict[str, Any]]:
    """The commonest labels first, and then the invalid decodes, as the label None."""
    key, ranked = ledger.session_key, _ranked(ledger, _scores(db, [ledger]))
    valid = sorted(ledger.tally.counts, key=lambda label: (-len(ranked[label]), label))
    listed = []
    for label in [*valid[:_LABELS_SHOWN], *([None] if None in ranked else [])]:
        outputs = reads.outputs(db, [(key, i, i) for _, i in ranked[label][:limit]])
        ids = [i for _, i in ranked[label][:limit] if (key, i) in outputs]
        shown = [{"id": i} | result_of(outputs[key, i]) for i in ids]
        listed.append({"label": label, "count": len(ranked[label]), "outputs": shown})
    return listed


def _scores(db: Database, ledgers: Iterable[Ledger]) -> dict[tuple[int, int], OutputRow]:
    spans = [(each.session_key, each.first_id, each.next_id - 1) for each in ledgers]
    return reads.outputs(db, spans, text=False)


def _ranked(
    ledger: Ledger, scores: Mapping[tuple[int, int], OutputRow]
) -> dict[str | None, list[tuple[float, int]]]:
    """Each label's samples as (−score, id), in order. One with no score comes last."""
    ranked: dict[str | None, list[tuple[float, int]]] = defaultdict(list)
    for i, labels in sorted(ledger.tally.labels.items()):
        row = scores.get((ledger.session_key, i))
        for label in labels or (None,):
            ranked[label].append((math.inf if not row or row.score is None else -row.score, i))
    return {label: sorted(ranks) for label, ranks in ranked.items()}
