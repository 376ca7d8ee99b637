import pytest

from latent_scout.coverage.spellings import similar_labels, suggested_relabel


def suggested(*labels, declared=()):
    """The labels are given commonest first."""
    counts = {label: len(labels) - rank for rank, label in enumerate(labels)}
    return suggested_relabel(similar_labels(counts, declared))


@pytest.mark.parametrize(
    "labels",
    [
        ["for loop", "For Loop", "for_loop", "for-loop", "FOR  LOOP.", "ForLoop", "'for loop'"],
        ["recursion", "Recursion!", "**Recursion**", '"recursion".', "`recursion`"],
        ["k-means", "kmeans", "K means"],
        ["Dijkstra's", "dijkstras", "Dijkstra’s"],
        ["strategy 1", "Strategy_1", "strategy-1"],
        ["DP (memo)", "dp, memo"],
        ["C++", "c++"],
        ["Straße", "STRASSE"],
    ],
)
def test_spellings_of_one_name_map_to_the_commonest(labels):
    assert suggested(*labels) == dict.fromkeys(labels[1:], labels[0])


@pytest.mark.parametrize(
    "labels",
    [
        ["C", "C++", "C#"],
        ["A", "A*", "A'", "A-"],
        ["a+b", "a-b", "a*b", "a/b", "ab", "a.b", "(a+b)"],
        ["1.5", "15", "-15", "1 5", "1-5", "1,5"],
        ["return 1", "return -1", "return .1"],
        ["1 23", "12 3"],
        ["n", "n!", "n-1", "n1"],
        ["f(x)", "f(X)", "fx", "f[x]"],
        ["return total-count", "return total/count", "return total+count"],
        ["if x:\n  a\nb", "if x:\n  a\n  b"],
        ["init", "__init__", "_init"],
        ["?", "!", "...", "**", "'"],
    ],
)
def test_programs_numbers_and_other_names_stay_apart(labels):
    assert suggested(*labels) == {}


def test_a_declared_spelling_is_kept_even_if_never_seen():
    assert suggested("Loop", "LOOP", declared=["loop"]) == {"Loop": "loop", "LOOP": "loop"}
    assert suggested("a", "A", declared=["a", "A"]) == {}
