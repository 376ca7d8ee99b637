"""Each method against a literal version of its formula."""

import tracemalloc

import numpy as np
import pytest
from scipy import stats

import literal_methods as literal
from latent_scout.sampling.base import Context
from latent_scout.sampling.history import History
from latent_scout.sampling.methods import METHODS
from latent_scout.sampling.qmc import gaussian_quantile
from latent_scout.sampling.router import Router
from latent_scout.sampling.stream import Stream

CROWD = np.array([[0.0, 0.0], [0.9, 0.3], [0.7, -0.8], [0.2, 1.1]])


def context_of(history, seed=0):
    dim = history.shape[1]
    context = Context(Router(np.zeros(dim), np.ones(dim)), Stream(seed), History(dim))
    context.history.extend(history)
    return context


def draw(name, context, n=1, **params):
    u, diagnostics, _ = METHODS[name].draw(context, METHODS[name].params(**params), n)
    context.history.extend(u)
    return u, diagnostics or [{}] * n


def next_draws(name, history, count, **params):
    """The next draw after one history, under many seeds."""
    draws = [draw(name, context_of(history, seed), **params) for seed in range(count)]
    return np.array([u[0] for u, _ in draws]), [diagnostics[0] for _, diagnostics in draws]


def alike(ours, theirs):
    views = (lambda u: u[:, 0], lambda u: u[:, -1], lambda u: np.linalg.norm(u, axis=1))
    return min(stats.ks_2samp(view(ours), view(theirs)).pvalue for view in views) > 1e-3


def test_iid_is_standard_normal_and_uncorrelated():
    u, _ = draw("iid", context_of(np.empty((0, 5))), 20_000)
    assert stats.kstest(u.ravel(), "norm").pvalue > 1e-3
    neighbours = np.hstack([u[:-1], u[1:]])
    assert np.abs(np.corrcoef(neighbours.T) - np.eye(10)).max() < 0.03


def test_qmc_follows_the_router_and_fills_it_evenly():
    firsts, _ = next_draws("qmc", np.zeros((2, 2)), 400)
    assert stats.kstest(firsts.ravel(), "norm").pvalue > 1e-3
    u, _ = draw("qmc", context_of(np.empty((0, 3))), 16)
    for column in np.floor(stats.norm.cdf(u) * 16).T:
        assert sorted(column) == list(range(16))
    # The first two coordinates are a net: one point in each cell of every grid of 256 cells.
    uniform = stats.norm.cdf(draw("qmc", context_of(np.empty((0, 2))), 256)[0])
    for across in 2 ** np.arange(9):
        assert len(np.unique(np.floor(uniform * [across, 256 / across]), axis=0)) == 256


def test_the_ends_of_the_unit_interval_give_finite_latents():
    low, high = gaussian_quantile(np.array([0.0, 1.0]))
    assert -9 < low < -8 < 8 < high < 9


@pytest.mark.parametrize("angular", [False, True])
@pytest.mark.parametrize(("dim", "ridge"), [(2, 1.0), (12, 0.01), (12, 1e-6), (200, 3.0)])
def test_elliptical_picks_the_largest_bonus_at_every_step(dim, ridge, angular):
    context = context_of(np.random.default_rng(1).normal(size=(1, dim)))
    name = "elliptical_angular" if angular else "elliptical"
    for step in range(110):
        if step % 25 == 3:  # other methods add to the same history
            draw("iid", context, 1 + step // 3)
        history = context.history.u.copy()
        candidates = context.stream.generator(context.next_id).standard_normal((16, dim))
        bonuses = literal.elliptical_bonus(candidates, history, ridge, angular)
        [u], [diagnostics] = draw(name, context, candidate_count=16, ridge=ridge)
        assert np.array_equal(u, candidates[bonuses.argmax()])
        assert diagnostics["bonus"] == pytest.approx(bonuses.max(), rel=1e-6)


def test_elliptical_builds_no_square_matrix_for_a_short_history():
    context = context_of(np.random.default_rng(0).normal(size=(8, 4096)))
    tracemalloc.start()
    draw("elliptical", context, 4)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4096**2 * 8 / 10


@pytest.mark.parametrize("length", [4, 80])
def test_rejection_draws_from_the_reweighted_density(length):
    history = np.random.default_rng(2).normal(0.4, 0.5, size=(length, 1))
    grid = np.linspace(-7, 7, 2801)
    weights = np.array([literal.kernel_weight(u, history, sigma=0.3) for u in grid[:, None]])
    density = stats.norm.pdf(grid) * weights
    cdf = (np.cumsum(density) - density / 2) / density.sum()
    u, diagnostics = next_draws("kernel_reweighted", history, 3000, sigma=0.3)
    assert stats.kstest(u[:, 0], lambda x: np.interp(x, grid, cdf)).pvalue > 1e-3
    assert stats.kstest(u[:, 0], "norm").pvalue < 1e-9
    acceptance = density.sum() * (grid[1] - grid[0])
    assert np.mean([d["attempts"] for d in diagnostics]) == pytest.approx(1 / acceptance, rel=0.07)
    assert diagnostics[0]["weight"] == pytest.approx(literal.kernel_weight(u[0], history, 0.3))


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("kernel_reweighted", {}),
        ("kernel_reweighted", {"max_rejection_attempts": 5, "fallback_candidate_count": 4}),
        ("kernel_sir", {"candidate_count": 8}),
        ("kernel_sir", {"candidate_count": 8, "epsilon": 0, "beta": 1}),
    ],
)
def test_kernel_methods_match_the_literal_samplers(name, params):
    rng = np.random.default_rng(3)
    theirs = np.array([getattr(literal, name)(rng, CROWD, **params) for _ in range(1500)])
    ours, _ = next_draws(name, CROWD, 1500, **params)
    assert alike(ours, theirs)
    assert not alike(ours, rng.normal(size=(1500, 2)))


def test_the_fallback_resamples_and_never_takes_the_maximum():
    params = {"max_rejection_attempts": 1, "fallback_candidate_count": 8, "beta": 2}
    u, diagnostics = next_draws("kernel_reweighted", CROWD, 2500, **params)
    ours = u[[d["fallback"] for d in diagnostics]]
    rng = np.random.default_rng(4)
    resampled = np.array([literal.kernel_sir(rng, CROWD, 8, beta=2) for _ in range(1500)])
    pools = rng.normal(size=(1500, 8, 2))
    heaviest = np.array([max(p, key=lambda u: literal.kernel_weight(u, CROWD)) for p in pools])
    assert len(ours) > 1000
    assert alike(ours, resampled)
    assert not alike(ours, heaviest)


def test_weights_that_all_underflow_still_give_a_draw():
    params = {"epsilon": 0, "beta": 1e6, "sigma": 50, "max_rejection_attempts": 70}
    [u], [diagnostics] = draw("kernel_reweighted", context_of(CROWD), **params)
    assert np.isfinite(u).all()
    assert (diagnostics["attempts"], diagnostics["fallback"]) == (70, True)


@pytest.mark.parametrize(("dim", "length"), [(2, 1), (2, 40), (8, 10), (64, 30), (1024, 5)])
def test_auto_sigma_gives_the_median_candidate_an_exponent_near_three(dim, length):
    rng = np.random.default_rng(5)
    history = rng.normal(size=(length, dim))
    _, diagnostics = next_draws("kernel_sir", history, 30, sigma="auto")
    sigma = np.median([d["sigma"] for d in diagnostics])
    weights = [literal.kernel_weight(u, history, sigma, 5, 0) for u in rng.normal(size=(800, dim))]
    assert -np.log(np.median(weights)) == pytest.approx(3, rel=0.25)
