import numpy as np
import pytest
from scipy import stats

from latent_scout.coverage.intervals import RESAMPLE_UP_TO, holm, mean_interval, sign_flip_p


def test_too_few_or_constant_values():
    assert mean_interval([]) is None
    assert mean_interval([3.0]) is None
    assert mean_interval([0.1] * 7) == (0.1, 0.1)
    assert sign_flip_p([]) == sign_flip_p([2.0]) == sign_flip_p([0.0] * 50) == 1.0
    assert holm([]) == []


@pytest.mark.parametrize("n", [200, RESAMPLE_UP_TO + 1, 100_000])
def test_interval_is_about_two_standard_errors(n):
    values = np.random.default_rng(n).exponential(size=n)
    error = values.std() / n**0.5
    expected = values.mean() + np.array([-1.96, 1.96]) * error
    assert mean_interval(values) == pytest.approx(expected, abs=0.15 * error)


@pytest.mark.parametrize("seed", range(5))
def test_exact_p_matches_scipy_with_ties_and_zeros(seed):
    differences = np.random.default_rng(seed).integers(-3, 6, size=8) / 10
    literal = stats.permutation_test(
        (differences,),
        lambda x, axis: abs(x.sum(axis)).round(9),
        permutation_type="samples",
        alternative="greater",
    )
    assert sign_flip_p(differences) == pytest.approx(literal.pvalue)


def test_smallest_exact_p():
    assert sign_flip_p(np.arange(1, 9)) == sign_flip_p(-np.arange(1, 9)) == 2 / 256


@pytest.mark.parametrize(("wins", "n"), [(26, 40), (525, 1_000), (50_300, 100_000)])
def test_estimated_p_matches_the_sign_test(wins, n):
    differences = np.where(np.arange(n) < wins, 1.0, -1.0)
    assert sign_flip_p(differences) == pytest.approx(stats.binomtest(wins, n).pvalue, abs=0.01)


def test_holm_steps_down():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])
    assert holm([0.6, 0.7]) == [1.0, 1.0]
