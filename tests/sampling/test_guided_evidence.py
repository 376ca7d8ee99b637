"""Fits, diagnoses and draws hold up on any evidence, and the array maths matches plain loops."""

import json
from collections import Counter
from itertools import islice, pairwise

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import chi2

from latent_scout.sampling import guided
from latent_scout.sampling.base import Context, Evidence
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.dependence import surprises
from latent_scout.sampling.guided.maths import logistic
from latent_scout.sampling.guided.rounds import Rounds
from latent_scout.sampling.guided.subspace import ridge_operator
from latent_scout.sampling.guided.table import Table
from latent_scout.sampling.history import History
from latent_scout.sampling.router import Router
from latent_scout.sampling.stream import Stream

pytestmark = pytest.mark.filterwarnings("error")


def by_sign(row, u):
    return ("up",) if u[0] > 0.5 else ("down",) if u[0] < -0.5 else ()


def evidence_of(count=300, dim=6, label=by_sign, each=10, scale=1.0, mu=0.0, rank=None):
    u = np.random.default_rng(0).standard_normal((count, dim)).astype(np.float32)
    u[:, rank or dim :] = 0
    labels = [label(row, point) for row, point in enumerate(u)]
    return Evidence((mu + scale * u).astype(np.float32), u, labels, np.arange(count) // each)


AWKWARD = {
    "no rows": {"count": 0},
    "one row": {"count": 1},
    "a few rows": {"count": 17},
    "all invalid": {"label": lambda row, u: ()},
    "one label": {"label": lambda row, u: ("only",)},
    "one label, early": {"label": lambda row, u: ("only",), "count": 40},
    "all unique": {"label": lambda row, u: (str(row),)},
    "many labels a row": {"label": lambda row, u: tuple(map(str, np.flatnonzero(u > 0)))},
    "hundreds of labels": {"label": lambda row, u: (str(int(40 * u[0])),), "count": 3000},
    "d=1": {"dim": 1},
    "d=16,384": {"dim": 16_384, "count": 48},
    "singular": {"rank": 2},
    "tiny": {"scale": 1e-25},
    "below float32": {"scale": 1e-9, "mu": 1e6},
    "huge": {"scale": 1e15, "mu": 1e15},
    "uneven": {"scale": np.logspace(-20, 15, 6)},
    "identical z": {"scale": 0.0},
    "own names": {"label": lambda row, u: (f"{row // 10} {u[0] > 0}",), "dim": 20},
    "one session": {"each": 1000},
    "one sample a round": {"each": 1},
}


@pytest.mark.parametrize("case", AWKWARD)
def test_any_evidence_gives_a_model_that_any_router_can_draw_from(case):
    evidence = evidence_of(**AWKWARD[case])
    dim = evidence.z.shape[1]
    model = guided.fit(evidence)
    assert model.nbytes < 100_000 + 1100 * dim
    json.dumps([guided.diagnose(evidence), guided.calibration(model)], allow_nan=False)
    directions = guided.label_directions(evidence)
    assert directions.shape == (dim, 2)
    assert np.allclose(np.linalg.norm(directions, axis=0)[:dim], 1)

    ones = np.ones(dim)
    routers = [Router(0 * ones, ones), Router(1e15 * ones, 1e-200 * ones)]
    routers += [Router(ones, 1e15 * ones), Router(ones, np.eye(dim, 1)[::-1, 0])]
    if 1 < dim < 100:
        routers.append(Router(ones, np.tri(dim) * (np.arange(dim) != 1)))
    for router in routers:
        context = Context(router, Stream(0), History(router.rank), model=model)
        for target in (None, "up"):
            draws = guided.GUIDED.draw(context, guided.GUIDED.params(target=target), 18)
            json.dumps(draws.diagnostics, allow_nan=False)
            assert len(np.unique(draws.u, axis=0)) == 18
            assert np.square(draws.u).sum(axis=1).max() <= chi2.ppf(0.9999, router.rank) * 1.000001
    chance = guided.p_new(model, {0: ("up",)}, {"up": 1}, None)
    assert chance is None or 0 <= chance <= 1


def test_a_fit_is_deterministic_and_leaves_its_evidence_alone():
    evidence = evidence_of()
    first, second = guided.fit(evidence), guided.fit(evidence)
    assert np.array_equal(first.atlas.weights, second.atlas.weights)
    assert np.array_equal(first.atlas.anchors, second.atlas.anchors)
    assert np.array_equal(evidence.z, evidence_of().z)
    assert np.array_equal(evidence.u, evidence_of().u)


def test_refits_start_often_and_settle_to_a_fixed_stride():
    counts = list(islice(guided.refit_counts(), 300))
    strides = [b - a for a, b in pairwise(counts)]
    assert counts[0] == 0
    assert strides == sorted(strides)
    assert 0 < strides[0] <= 16
    assert strides[-1] == strides[-100] >= 1000


def test_label_directions_find_the_coordinate_that_decides():
    assert abs(guided.label_directions(evidence_of(dim=20))[0, 0]) > 0.95


def test_sums_within_interleaved_rounds_match_a_loop():
    rng = np.random.default_rng(0)
    of_row, values = rng.permutation(np.arange(60) % 7), rng.random((60, 3))
    rounds = Rounds(of_row)
    surprise = surprises(values, rounds)
    for row in range(60):
        earlier, later = (
            [i for i in part if of_row[i] == of_row[row]]
            for part in (range(row), range(row + 1, 60))
        )
        assert np.allclose(rounds.before(values)[row], values[earlier].sum(axis=0))
        assert rounds.previous()[row] == (earlier or [row])[-1]
        gap = values[row] - values[later].mean(axis=0) if later else 0
        assert np.allclose(surprise[row], gap * (len(later) / (len(later) + 1)) ** 0.5, atol=1e-6)


def test_the_table_counts_what_a_loop_counts():
    evidence = evidence_of(**AWKWARD["many labels a row"])
    table, seen = Table.of(evidence.labels, Rounds(evidence.rounds)), Counter()
    for row, (labels, round) in enumerate(zip(evidence.labels, evidence.rounds, strict=True)):
        assert table.sum_of_finds()[row] == sum((round, y) not in seen for y in labels)
        seen.update((round, y) for y in labels)
        shares = [(name in labels) / max(len(labels), 1) for name in table.names]
        assert np.allclose(table.outcomes[row], [*shares, 0, not labels])


@pytest.mark.parametrize("rows", [200, 3])
def test_the_ridge_operator_solves_the_ridge_regression(rows):
    rng = np.random.default_rng(0)
    x, targets, relevance = (
        rng.normal(size=(rows, 5)),
        rng.normal(size=(rows, 3)),
        rng.random(5) + 1,
    )
    literal = np.linalg.solve(x.T @ x + np.diag(5 * tuning.RIDGE / relevance**2), x.T @ targets)
    assert np.allclose(ridge_operator(x, relevance).T @ targets, literal, atol=1e-3)


def test_the_logistic_regression_finds_the_likeliest_weights_from_a_poor_prior():
    rng = np.random.default_rng(0)
    x, prior, doubts = rng.normal(size=(300, 3)), np.array([-4.0, 3, 0]), np.array([1.0, 2, 3])
    y = x @ [2, -1, 0] + rng.logistic(size=300) > 0

    def loss(w):
        return (
            np.logaddexp(0, (1 - 2 * y) * (x @ w)).sum() + np.sum(((w - prior) / doubts) ** 2) / 2
        )

    assert np.allclose(logistic(x, y, prior, doubts), minimize(loss, prior).x, atol=0.01)


@pytest.mark.parametrize("label", [None, by_sign, lambda row, u: (f"{row // 10} {u[0] > 0}",)])
@pytest.mark.parametrize("quantile", [1e-9, 0.9999])
def test_a_draw_is_the_same_alone_as_in_bulk_and_stays_inside_the_radius(label, quantile):
    model = label and guided.fit(evidence_of(count=60, dim=20, label=label))
    params, contexts = guided.GUIDED.params(quantile), []
    for seed in range(6):
        router = Router(np.full(20, seed / 10), 1.0 * (np.arange(20) >= seed % 2))
        contexts.append(Context(router, Stream(seed), History(router.rank), model=model))
        contexts[-1].history.extend(
            np.random.default_rng(seed).normal(size=(seed // 4, router.rank))
        )
    for context, together in zip(
        contexts, guided.GUIDED.draw_many(contexts, params, 20), strict=True
    ):
        alone = guided.GUIDED.draw(context, params, 20)
        assert np.array_equal(alone.u, together.u)
        assert alone.diagnostics == together.diagnostics
        assert len(np.unique(alone.u, axis=0)) == 20
        assert np.square(alone.u).sum(axis=1).max() <= chi2.ppf(quantile, context.router.rank) * (
            1 + 1e-9
        )
