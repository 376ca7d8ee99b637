import json
import math
from collections import Counter
from dataclasses import asdict
from itertools import combinations

import numpy as np
import pytest

from latent_scout.credit import Visits, ownership, redundancy, team_credit
from latent_scout.credit.team import MAX_LABELS, MAX_POLICIES, MAX_STEPS
from latent_scout.errors import InvalidInput

SEEDS = range(60)


def random_team(seed):
    """Ragged rollouts with empty, single and multiple labels, and some zero rewards."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(1, 15)
    states = [
        [tuple(rng.integers(labels, size=rng.choice([0, 1, 1, 1, 3])).tolist()) for _ in range(n)]
        for n in rng.integers(0, 12, size=rng.integers(1, 7))
    ]
    rewards = [(rng.random(len(row)) * (rng.random(len(row)) < 0.7)).tolist() for row in states]
    return states, rewards


def alone(seen):
    return [len(own - set().union(*seen[:i], *seen[i + 1 :])) for i, own in enumerate(seen)]


def literal(states, rewards):
    """The formulas of docs/credit.md, with sets, one step at a time."""
    seen, smooth = [set() for _ in states], [0.0] * len(states)
    weights, shared = [[] for _ in states], [[] for _ in states]
    for t in range(max(map(len, states))):
        running = [i for i, row in enumerate(states) if t < len(row)]
        for i in running:
            seen[i] |= set(states[i][t])
        for i in running:
            shares = [1 / sum(s in other for other in seen) for s in set(states[i][t])]
            credit = alone(seen)[i] + 0.5 * (np.mean(shares) if shares else 0)
            smooth[i] = 0.9 * smooth[i] + 0.1 * credit
        odds = sum(math.exp(smooth[i] / 0.5) for i in running)
        for i in running:
            weights[i].append(0.9 * math.exp(smooth[i] / 0.5) / odds + 0.1 / len(running))
        mass = sum(rewards[i][t] for i in running)
        tilted = sum(weights[i][t] * rewards[i][t] for i in running)
        for i in running:
            shared[i].append(weights[i][t] * rewards[i][t] * mass / tilted if mass else 0.0)
    return seen, weights, shared


def assert_rows_equal(got, expected):
    assert [pytest.approx(row, rel=1e-9) for row in expected] == got


def step_totals(rows):
    return [sum(row[t] for row in rows if t < len(row)) for t in range(max(map(len, rows)))]


@pytest.mark.parametrize("seed", SEEDS)
def test_matches_the_literal_formulas(seed):
    states, rewards = random_team(seed)
    seen, weights, shared = literal(states, rewards)
    got = team_credit(states, rewards)
    assert_rows_equal(got.weights, weights)
    assert_rows_equal(got.rewards, shared)
    counts = Counter(label for row in states for step in row for label in set(step))
    shares = [count / counts.total() for count in counts.values()]
    jaccard = [len(a & b) / max(len(a | b), 1) for a, b in combinations(seen, 2)]
    assert got.leave_one_out == alone(seen)
    assert got.support == len(counts)
    assert got.entropy == pytest.approx(-sum(p * math.log(p) for p in shares))
    assert got.overlap == pytest.approx(np.mean(jaccard) if jaccard else 0)
    assert got.unique_fraction == pytest.approx(sum(alone(seen)) / max(len(counts), 1))


@pytest.mark.parametrize("scale", [0.0, 5e-324, 1.0, 1e300])
def test_mass_is_conserved_and_nothing_is_negative(scale):
    for seed in SEEDS:
        states, rewards = random_team(seed)
        rewards = [[reward * scale for reward in row] for row in rewards]
        got = team_credit(states, rewards)
        assert step_totals(got.rewards) == pytest.approx(step_totals(rewards), 1e-12, 2e-323)
        assert all(total == pytest.approx(1) for total in step_totals(got.weights))
        assert all(reward >= 0 for row in got.rewards for reward in row)


def test_equal_credit_changes_nothing():
    rewards = np.random.default_rng(0).random((4, 9)).tolist()
    same = [[(t % 5,) for t in range(9)]] * 4
    disjoint = [[((i, t),) for t in range(9)] for i in range(4)]
    for states in (same, disjoint):
        assert_rows_equal(team_credit(states, rewards).rewards, rewards)


def test_permuting_the_policies_permutes_the_result():
    for seed in SEEDS:
        states, rewards = random_team(seed)
        order = np.random.default_rng(seed).permutation(len(states))
        before = team_credit(states, rewards)
        after = team_credit([states[i] for i in order], [rewards[i] for i in order])
        assert after.leave_one_out == [before.leave_one_out[i] for i in order]
        assert_rows_equal(after.weights, [before.weights[i] for i in order])
        assert_rows_equal(after.rewards, [before.rewards[i] for i in order])


def test_a_batch_of_teams_equals_each_alone():
    paths = np.random.default_rng(0).integers(12, size=(4, 9, 5))
    batch = Visits.of_paths(paths, 12)
    for team in range(5):
        single = Visits.of_paths(paths[:, :, team], 12)
        for together, apart in zip(ownership(batch), ownership(single), strict=True):
            assert together[:, team] == pytest.approx(apart[:, 0])
        for together, apart in zip(redundancy(batch), redundancy(single), strict=True):
            assert together[team] == pytest.approx(apart[0])


@pytest.mark.parametrize("states", [[[]], [[], []], [[()], [(), ()]]])
def test_nothing_covered(states):
    got = json.loads(json.dumps(asdict(team_credit(states)), allow_nan=False))
    assert got["leave_one_out"] == [0] * len(states)
    assert got["rewards"] is None
    assert got["support"] == got["entropy"] == got["overlap"] == got["unique_fraction"] == 0


def test_one_long_rollout_among_a_thousand_short_ones():
    states = [[(t,) for t in range(99_000)]] + [[(i,)] for i in range(1_000)]
    got = team_credit(states)
    assert got.leave_one_out == [98_000] + [0] * 1_000
    assert got.weights[0][1:] == pytest.approx([1.0] * 98_999)


@pytest.mark.parametrize(
    ("states", "rewards", "field"),
    [
        *(([[("a",)]], [[bad]], "rewards[0][0]") for bad in (-1, math.nan, math.inf, 10**400)),
        ([[("a",)], [("b",)]], [[1e308], [1e308]], "rewards[0][0]"),
        ([[("a",)]], [[1], [1]], "rewards"),
        ([[("a",)]], [[]], "rewards[0]"),
        ([], None, "states"),
        ([["bare label"]], None, "states"),
        ([[]] * (MAX_POLICIES + 1), None, "states"),
        ([[()] * (MAX_STEPS + 1)], None, "states"),
        ([[(0,) * (MAX_LABELS + 1)]], None, "states"),
    ],
)
def test_bad_input_names_its_field(states, rewards, field):
    with pytest.raises(InvalidInput) as caught:
        team_credit(states, rewards)
    assert caught.value.field == field


@pytest.mark.parametrize("size", [127, 128, 255, 256])
def test_counts_at_the_edges_of_narrow_integers(size):
    alone, _ = ownership(Visits.of_paths(np.arange(size).reshape(1, size, 1), size))
    assert alone[:, 0].tolist() == list(range(1, size + 1))
    _, special = ownership(Visits.of_paths(np.zeros((size, 1, 1), dtype=int), 1))
    assert special == pytest.approx(1 / size)
