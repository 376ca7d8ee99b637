"""A study's coverage, summed over its sessions in one pass."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from latent_scout.coverage.curves import Curves, common_k, mean_curve
from latent_scout.coverage.frequencies import MOST_TRACKED, Frequencies
from latent_scout.reports.digests import LONGEST_CURVE, Digest
from latent_scout.reports.verdict import REPEAT_IT, WHY_LINKED
from latent_scout.sampling.methods import METHODS

LABELS_LISTED = 100


class Survey(NamedTuple):
    curves: Curves  # of the sessions that have labels
    streams: np.ndarray  # of the same
    figures: dict[str, Any]

    @property
    def nbytes(self) -> int:
        return 200_000 + 250 * len(self.curves) + 4 * self.figures["labelled"]


def survey(digests: Iterable[Digest]) -> Survey:
    curves, rounds, frequencies = {}, set(), Frequencies()
    methods: Counter[str] = Counter()
    labelled = invalid = failed = declared = longest = 0
    to_full, streams = [], []
    for digest in digests:
        rounds.add(digest.round)
        for method, count in digest.methods.items():
            methods[method] += count
        failed += digest.failed
        if not digest.labelled:
            continue
        curves[digest.prompt] = digest.curve
        streams.append(digest.stream)
        frequencies.add(digest.counts)
        labelled += digest.labelled
        invalid += digest.invalid
        longest = max(longest, digest.labelled)
        declared += digest.declared
        if digest.samples_to_full:
            to_full.append(digest.samples_to_full)

    to_full.sort()
    learns = any(name not in METHODS or METHODS[name].learner for name in methods)
    run = Curves.by_prompt(curves, linked=learns or len(set(streams)) < len(streams))
    curve = mean_curve(run)
    for point in curve:
        point["fully_covered"] = _share(bisect_right(to_full, point["k"]), declared)
    labels = frequencies.top(LABELS_LISTED)
    figures = {
        "rounds": {"first": min(rounds), "last": max(rounds)} if rounds else None,
        "labelled_sessions": len(curves),
        "declared_sessions": declared,
        "issued": methods.total(),
        "labelled": labelled,
        "invalid": invalid,
        "pending": methods.total() - labelled - failed,
        "failed": failed,
        "invalid_rate": _share(invalid, labelled),
        "fully_covered": _share(len(to_full), declared),
        "solved": curve[-1]["solved"] if curve else None,
        "methods": dict(methods.most_common()),
        "common_k": common_k(run.lengths),
        "curve": curve,
        "distinct": frequencies.distinct,
        "labels": [row | {"share": row["count"] / labelled} for row in labels],
    }
    notes = _notes(figures, frequencies, longest)
    if run and run.linked:
        notes.append(f"The curve has no interval: this is one run, and {WHY_LINKED}. {REPEAT_IT}")
    return Survey(run, np.array(streams, int), figures | {"notes": notes})


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _notes(figures: dict[str, Any], frequencies: Frequencies, longest: int) -> list[str]:
    if not figures["curve"]:
        return ["No sample has a label yet."]
    notes, rounds = [], figures["rounds"]
    if figures["curve"][-1]["sessions"] < figures["labelled_sessions"]:
        notes.append(
            "Sessions have unequal numbers of labels, and the mean at k is over those that have at "
            f"least k. Nine in ten reach k = {figures['common_k']}; past that, the mean is of "
            "the ones that went on, which may be the harder prompts."
        )
    if longest > LONGEST_CURVE:
        notes.append(f"The curve stops at k = {LONGEST_CURVE:,}. The totals count every label.")
    if rounds["first"] != rounds["last"]:
        notes.append(
            "Each session counts with its latest round that has labels, from round "
            f"{rounds['first']} to round {rounds['last']}."
        )
    if not frequencies.exact:
        notes.append(
            f"There are over {MOST_TRACKED:,} distinct labels. The {LABELS_LISTED} commonest are "
            "listed, and their counts and the number of labels are lower bounds."
        )
    elif frequencies.distinct > LABELS_LISTED:
        notes.append(
            f"The {LABELS_LISTED} commonest of {frequencies.distinct:,} labels are listed."
        )
    return notes
