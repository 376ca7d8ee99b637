"""The pure statistics, against SciPy and against cases worked by hand."""

import numpy as np
import pytest
from scipy import stats

from latent_scout.coverage import comparison
from latent_scout.coverage.curves import Curves, mean_curve

FLAT, SKEWED = np.full(6, 1 / 6), np.array([0.6, 0.2, 0.08, 0.06, 0.04, 0.02])


def run_of(curves, linked=False):
    return Curves.by_prompt(curves if isinstance(curves, dict) else dict(enumerate(curves)), linked)


def compare(study, baseline, k=None):
    """A side is one run of independent prompts, or a list of runs of a method that learns."""
    sides = [
        Curves.pooled([run_of(run, True) for run in side]) if type(side) is list else run_of(side)
        for side in (study, baseline)
    ]
    return comparison.compare(*sides, k)


def simulate(rng, chances, prompts, length, first=0):
    draws = rng.choice(len(chances), (prompts, length), p=chances)
    found = np.maximum.accumulate(draws[:, :, None] == np.arange(len(chances)), axis=1).sum(axis=2)
    return dict(enumerate(found, first))


def test_the_mean_at_k_is_over_the_prompts_that_got_that_far():
    rng = np.random.default_rng(0)
    curves = [c[: rng.integers(4, 13)] for c in simulate(rng, SKEWED, 30, 12).values()]
    points = mean_curve(run_of(curves))
    assert [point["k"] for point in points] == list(range(1, 13))
    for point in points[1:]:
        values = [curve[point["k"] - 1] for curve in curves if len(curve) >= point["k"]]
        low, high = stats.ttest_1samp(values, 0).confidence_interval()
        if np.var(values) * len(values) < 3:
            continue
        assert point["sessions"] == len(values)
        assert point["common"] == (len(values) >= 27)
        assert [point["mean"], point["low"], point["high"]] == pytest.approx(
            [np.mean(values), max(low, 0), high]
        )


def test_one_prompt_has_no_interval_and_none_has_no_curve():
    [point] = mean_curve(run_of([[1]]))
    assert (point["mean"], point["low"], point["high"]) == (1, None, None)
    assert mean_curve(run_of([])) == []


def test_a_rare_event_that_no_prompt_showed_is_inside_the_interval():
    for chance in np.linspace(0.002, 0.2, 34):
        held = 0
        for invalid in range(30):
            [point] = mean_curve(run_of([[0]] * invalid + [[1]] * (64 - invalid)))
            held += stats.binom.pmf(invalid, 64, chance) * (
                point["low"] <= 1 - chance <= point["high"]
            )
        assert held > 0.9


def test_a_prompt_that_stopped_once_solved_stays_solved():
    points = mean_curve(run_of([[1], [0, 0, 1], [0, 0, 0], [0, 2, 2]]))
    assert [point["solved"] for point in points] == [0.25, 0.5, 0.75]


def test_a_long_curve_is_thinned_and_keeps_its_end():
    ks = [point["k"] for point in mean_curve(run_of([range(1, 3002)]))]
    assert ks[:128] == list(range(1, 129))
    assert {256, 512, 1024, 2048, 3001} <= set(ks)
    assert len(ks) < 220


@pytest.mark.parametrize("paired", [True, False])
def test_differences_agree_with_scipy(paired):
    rng = np.random.default_rng(6)
    study = simulate(rng, FLAT, 12, 4)
    baseline = simulate(rng, SKEWED, 12 if paired else 19, 9, first=0 if paired else 100)
    result = compare(study, dict(reversed(baseline.items())))
    own, other = (np.array([curve[3] for curve in group.values()]) for group in (study, baseline))
    if paired:
        reference = stats.ttest_rel(own, other)
        p = stats.permutation_test((own - other,), np.mean, permutation_type="samples").pvalue
    else:
        reference = stats.ttest_ind(own, other, equal_var=False)
        p = reference.pvalue
    test = result["test"]
    assert (result["paired"], test["k"]) == (paired, 4)
    assert list(test["difference"].values()) == pytest.approx(
        [own.mean() - other.mean(), *reference.confidence_interval()]
    )
    assert test["p_value"] == pytest.approx(p)


def test_the_saving_interpolates_the_baseline():
    study = {0: [1, 2], 1: [1, 2]}
    baseline = {0: [1, 1, 1, 1, 3], 1: [1, 1, 1, 2, 2]}  # means of 1.5 at 4, and 2.5 at 5
    saving = compare(study, baseline)["saving"]
    assert (saving["k"], saving["baseline_decodes"], saving["value"]) == (2, 4.5, 2.25)
    assert not saving["lower_bound"]
    assert compare(baseline, study, k=3)["saving"]["value"] == pytest.approx(1 / 3)


def test_a_baseline_that_never_gets_there_gives_a_lower_bound():
    result = compare({p: [1, 2, 3, 3] for p in (0, 1)}, {p: [1] * 8 for p in (0, 1)})
    saving = result["saving"]
    assert (saving["k"], saving["value"], saving["lower_bound"]) == (2, 4, True)
    assert saving["high"] is None
    assert result["by_k"][3]["saving"]["value"] == 2


def test_a_study_saves_nothing_over_itself_even_once_it_has_found_everything():
    study = simulate(np.random.default_rng(2), FLAT, 8, 100)
    result = compare(study, study)
    assert result["saving"]["value"] == pytest.approx(1)
    assert (result["test"]["p_value"], result["verdict"]) == (1, "unclear")


@pytest.mark.parametrize("first", [[1], [0]])
def test_a_study_that_has_collapsed_to_one_label_is_a_loss(first):
    collapsed = {p: [1] * 16 for p in range(20)} | {0: first + [1] * 15}
    healthy = simulate(np.random.default_rng(0), FLAT, 20, 16)
    for side in (collapsed, [collapsed]):
        result = compare(side, healthy)
        assert (result["verdict"], result["saving"]["k"]) == ("loss", 16)
        assert result["saving"]["value"] == pytest.approx(1 / 16)


def test_a_slower_way_to_the_same_plateau_is_a_loss():
    slow = dict.fromkeys(range(30), np.repeat([1, 2, 3, 4], 3))
    assert compare(slow, dict.fromkeys(slow, (1, 2, 3, 4)))["verdict"] == "loss"


def test_one_linked_run_has_a_saving_and_no_interval():
    rng = np.random.default_rng(0)
    result = compare([simulate(rng, FLAT, 30, 6)], simulate(rng, SKEWED, 30, 40))
    assert result["saving"]["value"] > 1.5
    assert result["test"]["p_value"] is result["solved"]["p_value"] is None
    estimates = [result["saving"], result["test"]["difference"], *result["curves"]["study"]]
    assert {(one["low"], one["high"]) for one in estimates} == {(None, None)}
    assert result["curves"]["baseline"][-1]["low"] is not None


def test_two_single_runs_a_little_apart_get_no_verdict():
    rng = np.random.default_rng(0)
    first, second = ([simulate(rng, SKEWED, 30, 8)] for _ in range(2))
    assert compare(first, second)["verdict"] == compare(second, first)["verdict"] == "unclear"


def test_the_interval_of_several_runs_against_the_literal_formula():
    rng = np.random.default_rng(4)
    study = [simulate(rng, FLAT, 30, 5) for _ in range(3)]
    baseline = [simulate(rng, SKEWED, 30, 5) for _ in range(4)]
    own, other = (np.array([[c[-1] for c in run.values()] for run in s]) for s in (study, baseline))
    test = compare(study, baseline)["test"]

    def margin(tail):
        spreads = own.mean(1), other.mean(1), own.mean(0) - other.mean(0)
        return np.linalg.norm([stats.t.isf(tail / 2, len(x) - 1) * stats.sem(x) for x in spreads])

    gap = own.mean() - other.mean()
    expected = [gap, gap - margin(0.05), gap + margin(0.05)]
    assert list(test["difference"].values()) == pytest.approx(expected)
    assert margin(test["p_value"]) == pytest.approx(gap)


def test_unequal_budgets_are_compared_at_the_same_total():
    study = {0: [1, 1], 1: [1, 2, 3, 4, 5, 5], 2: [1, 2, 2]}  # 11 decodes find 8 labels
    baseline = {p: [1, 1, 1, 2, 2, 3] for p in range(3)}
    equal = compare(study, baseline)["equal_total"]
    assert equal["decodes"] == pytest.approx(11 / 3)
    assert equal["coverage"] == pytest.approx({"study": 8 / 3, "baseline": 5 / 3})
    assert equal["saving"]["baseline_decodes"] == pytest.approx(5 + 2 / 3)
    # The other way round, it is the study that is cut back.
    assert compare(baseline, study)["equal_total"]["difference"]["mean"] == pytest.approx(-1)
    assert compare(baseline, baseline)["equal_total"] is None


def test_prompts_that_stopped_for_their_luck_leave_no_p_value_but_that_of_the_total():
    rng = np.random.default_rng(5)
    study = {p: c[:4] if c[3] > 2 else c for p, c in simulate(rng, SKEWED, 200, 8).items()}
    result = compare(study, simulate(rng, SKEWED, 200, 8), k=8)
    assert result["stopped_early"] and result["test"]["difference"]["mean"] < -0.2
    assert result["test"]["p_value"] is result["saving"]["low"] is None
    assert result["equal_total"]["p_value"] > 0.05


@pytest.mark.parametrize("first", [0, 1000])
def test_the_savings_interval_holds_the_true_saving_about_95_times_in_100(first):
    def expected(chances, ks):
        return (1 - (1 - chances) ** ks[:, None]).sum(axis=1)

    budgets = np.arange(1, 49)
    truth = np.interp(expected(FLAT, np.array([6]))[0], expected(SKEWED, budgets), budgets) / 6
    rng, held = np.random.default_rng(3), 0
    for _ in range(150):
        result = compare(simulate(rng, FLAT, 14, 6), simulate(rng, SKEWED, 14, 48, first), k=6)
        held += result["saving"]["low"] <= truth <= (result["saving"]["high"] or np.inf)
    assert 133 <= held <= 149


def test_one_fixed_set_of_prompts_is_compared():
    study = {p: [1, 2, 3, 4] for p in range(20)} | {20: [1], 21: [0, 0, 0, 0]}
    baseline = {p: [1, 1, 2, 2] for p in range(20)} | {20: [1, 2, 3, 4]}
    baseline[0] = [1, 1, 2, 2, 3, 4, 5]  # one survivor does not extend the baseline
    result = compare(study, baseline, k=4)
    assert result["sessions"] == {"study": 20, "baseline": 20}
    assert result["left_out"] == {"study": 2, "baseline": 1}
    assert result["test"]["difference"]["mean"] == 2
    assert result["saving"]["lower_bound"]


@pytest.mark.parametrize(
    ("study", "baseline", "k"),
    [({}, {}, None), ({1: [1]}, {}, None), ({1: [1]}, {1: [1]}, 5), ({1: [0]}, {1: [1]}, 1)],
)
def test_too_little_gives_no_saving(study, baseline, k):
    assert compare(study, baseline, k)["saving"] is None
