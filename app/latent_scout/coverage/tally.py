"""The running coverage of one round. Recording a label takes the same time however many came."""

import math
from collections.abc import Sequence
from itertools import filterfalse, islice
from typing import Any

Labels = tuple[str, ...]  # empty for an invalid decode
MOST_UNEXPECTED = 256  # in a summary, which must stay small where labels are free text


class Tally:
    __slots__ = (
        "_first_seen",
        "_is_labelled",
        "_mentions",
        "_spectrum",
        "counts",
        "failed",
        "first_id",
        "invalid",
        "labels",
    )

    def __init__(self, first_id: int = 0) -> None:
        self.first_id = first_id
        self.labels: dict[int, Labels] = {}
        self.failed: set[int] = set()
        self.counts: dict[str, int] = {}
        self.invalid = 0
        self._is_labelled = bytearray()  # a byte for each issued sample, for ranking ids quickly
        self._mentions = 0  # the sum of the counts
        self._spectrum: dict[int, int] = {}  # count → how many labels have that count
        self._first_seen: dict[str, int] | None = {}  # None after a correction, until needed

    @property
    def issued(self) -> int:
        return len(self._is_labelled)

    @property
    def nbytes(self) -> int:
        """An estimate of Python's objects, without the labels' own text."""
        samples = len(self.labels) + len(self.failed)
        return 140 * samples + 60 * self._mentions + 130 * len(self.counts)

    def issue_until(self, next_id: int) -> None:
        self._is_labelled += bytes(next_id - self.first_id - self.issued)

    def label(self, sample_id: int, labels: Labels) -> None:
        if sample_id in self.labels:
            self._forget(sample_id)
        self.failed.discard(sample_id)
        self.labels[sample_id] = labels
        self._is_labelled[sample_id - self.first_id] = 1
        self.invalid += not labels
        first_seen = self._first_seen
        for label in labels:
            self._count(label, 1)
            if first_seen is not None and first_seen.setdefault(label, sample_id) > sample_id:
                first_seen[label] = sample_id

    def fail(self, sample_id: int) -> None:
        if sample_id in self.labels:
            self._forget(sample_id)
        self.failed.add(sample_id)

    def summary(self, strategies: Sequence[str] | None = None, iid: bool = False) -> dict[str, Any]:
        """`iid` says that the draws were independent, which the two estimators assume."""
        labelled, distinct = len(self.labels), len(self.counts)
        once, twice = self._spectrum.get(1, 0), self._spectrum.get(2, 0)
        estimable = iid and labelled > 0
        summary: dict[str, Any] = {
            "issued": self.issued,
            "labelled": labelled,
            "invalid": self.invalid,
            "pending": self.issued - labelled - len(self.failed),
            "failed": len(self.failed),
            "distinct": distinct,
            "entropy": self._entropy(),
            "missing_mass": min(once / labelled, 1.0) if estimable else None,
            "chao1": distinct + once * (once - 1) / (2 * (twice + 1)) if estimable else None,
        }
        if strategies is not None:
            missing = [name for name in strategies if name not in self.counts]
            summary["fraction"] = (len(strategies) - len(missing)) / len(strategies)
            summary["missing"] = missing
            summary["samples_to_full"] = None if missing else self._samples_to_find(strategies)
            others = filterfalse(set(strategies).__contains__, self.counts)
            summary["unexpected"] = sorted(islice(others, MOST_UNEXPECTED))
        return summary

    def curve(self) -> list[int]:
        """Entry k − 1 is the number of distinct labels among the first k labelled samples."""
        seen: set[str] = set()
        curve = []
        for sample_id in sorted(self.labels):
            seen.update(self.labels[sample_id])
            curve.append(len(seen))
        return curve

    def _entropy(self) -> float:
        spectrum, total = self._spectrum.items(), self._mentions
        return math.fsum(many * count / total * math.log(total / count) for count, many in spectrum)

    def _samples_to_find(self, labels: Sequence[str]) -> int:
        if self._first_seen is None:
            newest_first = sorted(self.labels, reverse=True)
            self._first_seen = {name: i for i in newest_first for name in self.labels[i]}
        last = max(self._first_seen[label] for label in labels)
        return self._is_labelled.count(1, 0, last - self.first_id + 1)

    def _forget(self, sample_id: int) -> None:
        labels = self.labels.pop(sample_id)
        self._is_labelled[sample_id - self.first_id] = 0
        self.invalid -= not labels
        for label in labels:
            self._count(label, -1)
            if self._first_seen is not None and self._first_seen[label] == sample_id:
                self._first_seen = None

    def _count(self, label: str, change: int) -> None:
        spectrum, before = self._spectrum, self.counts.get(label, 0)
        self._mentions += change
        if before:
            spectrum[before] -= 1
            if not spectrum[before]:
                del spectrum[before]
        if after := before + change:
            self.counts[label] = after
            spectrum[after] = spectrum.get(after, 0) + 1
        else:
            del self.counts[label]
