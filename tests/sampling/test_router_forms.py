import numpy as np
import pytest

from latent_scout.errors import InvalidInput
from latent_scout.sampling.router_equality import same_router
from latent_scout.sampling.router_forms import RouterForm


def build(form, spread):
    spread = np.asarray(spread, float)
    return RouterForm.of(np.zeros(len(spread)), form, spread).build(0)


def covariance(router):
    factor = np.diag(router.factor) if router.is_diagonal else router.factor
    return factor @ factor.T


def bf16(array):
    bits = array.astype("f4").view("u4")
    return ((bits + 0x8000) & 0xFFFF0000).view("f4")


@pytest.mark.parametrize("scale", [1e-9, 1.0, 1e9])
@pytest.mark.parametrize(("dim", "rank"), [(2, 1), (3, 3), (16, 2), (64, 8), (64, 64), (300, 1)])
@pytest.mark.parametrize(("rounded", "error"), [(np.float32, 1e-4), (bf16, 0.15)])
def test_a_rounded_covariance_is_accepted_at_any_scale(dim, rank, scale, rounded, error):
    rng = np.random.default_rng(dim + rank)
    root = rng.normal(size=(dim, rank)) * 10 ** rng.uniform(-2, 2, size=(dim, 1))
    cov = scale * root @ root.T
    router, notes = build("cov", rounded(cov * (1 + 1e-7 * rng.normal(size=cov.shape))))
    sizes = np.sqrt(np.outer(cov.diagonal(), cov.diagonal()))
    assert np.abs((covariance(router) - cov) / sizes).max() < error
    if rank < dim - 1:
        assert "repaired" in notes[0]


@pytest.mark.parametrize("scale", [1e-12, 1.0, 1e12])
@pytest.mark.parametrize(
    ("cov", "cause"),
    [
        ([[1, 0.9], [0.1, 1]], "not symmetric"),
        ([[1, 2], [2, 1]], "not positive semidefinite"),
        ([[1, 1.05], [1.05, 1]], "not positive semidefinite"),
        ([[1, 0], [0, -0.01]], "not positive semidefinite"),
        ([[0, 1], [1, 1]], "not positive semidefinite"),
        ([[1e6, 0, 0], [0, 1e-3, 2e-3], [0, 2e-3, 1e-3]], "not positive semidefinite"),
        ([[0, 0], [0, 0]], "no variance"),
    ],
)
def test_a_really_bad_covariance_is_refused_at_any_scale(cov, cause, scale):
    with pytest.raises(InvalidInput, match=cause):
        build("cov", scale * np.array(cov))


@pytest.mark.parametrize(
    ("form", "spread"),
    [("std", [2, 0, 1]), ("cov", np.outer([1, 2, 3], [1, 2, 3]) + np.diag([0, 0, 1]))],
)
def test_a_singular_router_maps_its_range_both_ways(form, spread):
    router, notes = build(form, spread)
    u = np.random.default_rng(0).normal(size=(5, 2))
    assert router.rank == 2
    assert "rank 2 of 3" in notes[-1]
    assert np.allclose(router.to_u(router.to_z(u)), u)


def test_diagonals_stay_implicit_and_every_form_of_one_router_is_the_same():
    std = np.array([0.1, 3.0])
    forms = {"std": std, "logvar": 2 * np.log(std), "L": np.diag(std), "cov": np.diag(std**2)}
    for form, spread in forms.items():
        router, _ = build(form, spread.astype("f4"))
        assert router.is_diagonal
        assert same_router(router, build("std", std)[0])
        assert not same_router(router, build("std", std * 1.001)[0])


@pytest.mark.parametrize("rank", [3, 16])
def test_a_covariance_sent_again_in_float32_is_the_same_router(rank):
    for root in np.random.default_rng(0).normal(size=(30, 16, rank)):
        existing, _ = build("cov", root @ root.T)
        for scale, same in ((1, True), (1.05, False)):
            form = RouterForm.of(
                np.zeros(16), "cov", np.float32(scale * root @ root.T).astype(float)
            )
            assert form.agrees(form.build(0)[0], existing) == same
