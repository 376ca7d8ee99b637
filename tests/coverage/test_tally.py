from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy

from latent_scout.coverage.tally import Tally

FIRST, ISSUED, DECLARED = 100, 12, ("a", "b")
verdicts = st.none() | st.sets(st.sampled_from("abcd"), max_size=2).map(lambda s: (*sorted(s),))


def tally_of(labels):
    tally = Tally()
    tally.issue_until(len(labels))
    for sample_id, label in enumerate(labels):
        tally.label(sample_id, (label,))
    return tally


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(st.tuples(st.integers(FIRST, FIRST + ISSUED - 1), verdicts), max_size=30))
def test_running_figures_equal_a_recount_after_labels_and_corrections_in_any_order(steps):
    tally, latest = Tally(FIRST), {}
    tally.issue_until(FIRST + ISSUED)
    for sample_id, verdict in steps:
        tally.fail(sample_id) if verdict is None else tally.label(sample_id, verdict)
        latest[sample_id] = verdict
        rows = [latest[i] for i in sorted(latest) if latest[i] is not None]
        counts = Counter(label for row in rows for label in row)
        seen = [set().union(*rows[:k]) for k in range(1, len(rows) + 1)]
        once, twice = (sum(count == n for count in counts.values()) for n in (1, 2))
        assert tally.curve() == [len(labels) for labels in seen]
        assert tally.summary(DECLARED, iid=True) == {
            "issued": ISSUED,
            "labelled": len(rows),
            "invalid": rows.count(()),
            "pending": ISSUED - len(latest),
            "failed": len(latest) - len(rows),
            "distinct": len(counts),
            "entropy": pytest.approx(entropy(list(counts.values())) if counts else 0),
            "missing_mass": min(once / len(rows), 1) if rows else None,
            "chao1": len(counts) + once * (once - 1) / (2 * twice + 2) if rows else None,
            "fraction": len(counts.keys() & DECLARED) / 2,
            "missing": [label for label in DECLARED if label not in counts],
            "samples_to_full": next((k + 1 for k, s in enumerate(seen) if s >= {*DECLARED}), None),
            "unexpected": sorted(counts.keys() - DECLARED),
        }


@pytest.mark.parametrize(("labels", "chao1"), [("aaaaaabb", 2), ("abc", 6), ("", None)])
def test_chao1(labels, chao1):
    assert tally_of(labels).summary(iid=True)["chao1"] == chao1
    assert tally_of(labels).summary(iid=False)["chao1"] is None
