"""What a caller says about some samples of one session."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from latent_scout.coverage.tally import Labels
from latent_scout.errors import InvalidInput

Result = tuple[bytes | None, float | None]  # a decode's output, and its score


class Verdicts(NamedTuple):
    labels: Mapping[int, Labels]
    failed: Sequence[int]
    results: Mapping[int, Result]
    ids: Sequence[int]  # all that it speaks of, in order

    @classmethod
    def of(
        cls,
        ids: Sequence[int],
        labels: Sequence[Labels],
        failed: Iterable[int] | None = None,
        outputs: Sequence[bytes | None] | None = None,
        scores: Sequence[float | None] | None = None,
    ) -> "Verdicts":
        for name, column in (("labels", labels), ("outputs", outputs), ("scores", scores)):
            if column is not None and len(column) != len(ids):
                raise InvalidInput(f"has {len(column)} entries for {len(ids)} ids", name)
        by_id, lost = _by_id(ids, labels, "labels. Send them as a list"), sorted(set(failed or ()))
        if not by_id.keys().isdisjoint(lost):
            raise InvalidInput("has an id that is also in ids. Send each in one place", "failed")
        results = {}
        if outputs or scores:
            blank = [None] * len(ids)
            pairs = list(zip(outputs or blank, scores or blank, strict=True))
            given = _by_id(ids, pairs, "outputs or scores")
            results = {i: pair for i, pair in given.items() if pair != (None, None)}
        return cls(by_id, lost, results, sorted([*by_id, *lost]))

    @classmethod
    def merged(cls, rows: Sequence["Verdicts"]) -> "Verdicts":
        if len(rows) == 1:
            return rows[0]
        ids = [i for row in rows for i in row.labels]
        labels = [label for row in rows for label in row.labels.values()]
        results = [row.results.get(i, (None, None)) for row in rows for i in row.labels]
        failed = [i for row in rows for i in row.failed]
        return cls.of(ids, labels, failed, [r[0] for r in results], [r[1] for r in results])

    def only(self, ids: Sequence[int]) -> "Verdicts":
        labels = {i: self.labels[i] for i in ids if i in self.labels}
        results = {i: self.results[i] for i in ids if i in self.results}
        return Verdicts(labels, [i for i in ids if i not in labels], results, ids)


def _by_id(ids: Sequence[int], values: Sequence[Any], what: str) -> dict[int, Any]:
    by_id = dict(zip(ids, values, strict=True))
    if len(by_id) < len(ids) and len(by_id) < len(set(zip(ids, values, strict=True))):
        raise InvalidInput(f"has one id twice, with different {what}", "ids")
    return by_id
