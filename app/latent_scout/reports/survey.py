"""A study's coverage in one round of each session: the figures of its report."""

import heapq
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from latent_scout.coverage.curves import Curves, common_k, mean_curve
from latent_scout.coverage.spellings import similar_labels, suggested_relabel
from latent_scout.log.renames import Renames
from latent_scout.reports.rounds import LONGEST_CURVE, Rounds
from latent_scout.reports.summary import Summary
from latent_scout.reports.verdict import REPEAT_IT, WHY_LINKED
from latent_scout.sampling.methods import METHODS

LABELS_LISTED, _LABELS_COMPARED = 100, 2000


class Survey(NamedTuple):
    curves: Curves  # of the sessions that have labels
    streams: np.ndarray  # of the same
    warm_from: str | None
    renames: Renames
    figures: dict[str, Any]

    @property
    def nbytes(self) -> int:
        return 80 * len(self.curves) + self.curves.values.nbytes


def survey(summary: Summary, round: int | None) -> Survey:
    chosen = summary.of_round(round)
    labelled = chosen.where(chosen.rows["labelled"] > 0)
    methods: Counter[str] = Counter()
    for code, rows in zip(*np.unique(chosen.rows["methods"], return_counts=True), strict=True):
        methods.update({name: size * int(rows) for name, size in summary.methods.values[code]})
    streams = np.sort(labelled.rows["stream"])
    # Nothing says that a method does not learn if it is not installed, or drew elsewhere.
    may_learn = any(name not in METHODS or METHODS[name].learner for name in methods)
    curves = labelled.curves(linked=may_learn or not np.diff(streams).all())
    figures = {
        **_totals(chosen.rows),
        "issued": methods.total(),
        "methods": dict(sorted(methods.items(), key=lambda item: (-item[1], item[0]))),
        **_coverage(labelled.rows, curves),
        **_labels(summary, labelled),
    }
    notes = _notes(figures, curves, int(chosen.rows["labelled"].max(initial=0)))
    origin = summary.study.warm_from
    return Survey(curves, streams, origin, summary.renames, figures | {"notes": notes})


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _totals(rows: np.ndarray) -> dict[str, Any]:
    sums = {name: int(rows[name].sum()) for name in ("labelled", "invalid", "pending", "failed")}
    rounds = rows["round"]
    return sums | {
        "rounds": {"first": int(rounds.min()), "last": int(rounds.max())} if len(rows) else None,
        "invalid_rate": share(sums["invalid"], sums["labelled"]),
    }


def _coverage(rows: np.ndarray, curves: Curves) -> dict[str, Any]:
    declared = int(np.isfinite(rows["fraction"]).sum())
    to_full = rows["to_full"][rows["to_full"] > 0]
    return {
        "labelled_sessions": len(rows),
        "declared_sessions": declared,
        "fully_covered": share(len(to_full), declared),
        "solved": share((rows["distinct"] > 0).sum(), len(rows)),
        "common_k": common_k(curves.lengths),
        "curve": [
            point | {"fully_covered": share((to_full <= point["k"]).sum(), declared)}
            for point in mean_curve(curves)
        ],
    }


def _labels(summary: Summary, labelled: Rounds) -> dict[str, Any]:
    names, codes = summary.labels.values, labelled.finds["label"]
    counts, sessions = np.bincount(codes, labelled.finds["count"]).astype(int), np.bincount(codes)
    commonest = _commonest(counts, names)
    total = labelled.rows["labelled"].sum()
    declared = {
        name
        for code in np.unique(labelled.rows["strategies"])[:_LABELS_COMPARED]
        for name in summary.strategies.values[code]
    }
    similar = similar_labels({names[c]: int(counts[c]) for c in commonest}, declared)
    return {
        "distinct": int(np.count_nonzero(counts)),
        "labels": [
            {
                "label": names[code],
                "count": int(counts[code]),
                "sessions": int(sessions[code]),
                "share": share(counts[code], total),
            }
            for code in commonest[:LABELS_LISTED]
        ],
        "similar_labels": similar[:LABELS_LISTED],
        "suggested_relabel": suggested_relabel(similar),
    }


def _commonest(counts: np.ndarray, names: list[str]) -> list[int]:
    """Ties go by name. Where labels are free text, nearly all are tied, so few are sorted."""
    least = max(np.sort(counts)[-_LABELS_COMPARED:].min(initial=counts.max(initial=0)), 1)
    above, tied = (np.flatnonzero(which).tolist() for which in (counts > least, counts == least))
    above.sort(key=lambda code: (-counts[code], names[code]))
    return above + heapq.nsmallest(_LABELS_COMPARED - len(above), tied, key=names.__getitem__)


def _notes(figures: dict[str, Any], curves: Curves, longest: int) -> list[str]:
    if not curves:
        return ["No sample has a label yet."]
    notes, rounds = [], figures["rounds"]
    if similar := figures["similar_labels"]:
        first, second, *_ = similar[0]["labels"]
        notes.append(
            f'Some labels differ only in case, spacing or punctuation, such as "{first}" and '
            f'"{second}", and count as different strategies. To merge them, pass the report\'s '
            "suggested_relabel to relabel."
        )
    if np.ptp(curves.lengths):
        notes.append(
            "Sessions have unequal numbers of labels, and the mean at k is over those that have at "
            f"least k. Nine in ten reach k = {figures['common_k']}; past that, the mean is of "
            "the ones that went on, which may be the harder prompts."
        )
    if curves.linked:
        notes.append(f"The curve has no interval: this is one run, and {WHY_LINKED}. {REPEAT_IT}")
    if longest > LONGEST_CURVE:
        notes.append(f"The curve stops at k = {LONGEST_CURVE:,}. The totals count every label.")
    if rounds["first"] != rounds["last"]:
        notes.append(
            "Each session counts with its latest round that has labels, from round "
            f"{rounds['first']} to round {rounds['last']}."
        )
    if other := figures["pending"] + figures["labelled"] + figures["failed"] - figures["issued"]:
        notes.append(f"Of the pending samples, {other:,} are in other rounds.")
    if figures["distinct"] > LABELS_LISTED:
        notes.append(f"The {LABELS_LISTED} commonest of {figures['distinct']:,} labels are listed.")
    return notes
