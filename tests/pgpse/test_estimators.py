"""The vectorised estimators against exact sums and literal formulas."""

from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.stats import entropy

from latent_scout.credit import CreditSettings, pooled_entropy, team_credit
from latent_scout.lab.pgpse.environments import load_environment
from latent_scout.lab.pgpse.environments.grids import grid_world
from latent_scout.lab.pgpse.learner import REPLAY_DELAY, Learner, Run, Setup
from latent_scout.lab.pgpse.methods import METHODS
from latent_scout.lab.pgpse.rewards import difference, weights
from latent_scout.lab.pgpse.rollout import (
    minus_baseline,
    policy_gradient,
    reward_to_go,
    roll_out,
    softmax,
)

TINY = grid_world("tiny", ".S.\n#.#", horizon=2, slip=0.3)
MAZE = load_environment("maze")


def team_entropy(states):
    return entropy(list(Counter(np.ravel(states)).values()))


def team_support(states):
    return len(set(np.ravel(states)))


def exact_gradient(logits, score):
    """Central differences of the expected score, summed over every pair of paths."""
    paths = [(0, *rest) for rest in product(range(TINY.size), repeat=2)]
    scores = np.array([[score([one, other]) for other in paths] for one in paths])
    dynamics = np.einsum("k,kast->ast", TINY.chance, np.eye(TINY.size)[TINY.successor])

    def expected(logits):
        moves = np.einsum("aps,ast->pst", softmax(logits[:, :, 0]), dynamics)
        one, other = ([move[a, b] * move[b, c] for a, b, c in paths] for move in moves)
        return one @ scores @ other

    nudges = 1e-5 * np.eye(logits.size).reshape(-1, *logits.shape)
    slopes = [(expected(logits + nudge) - expected(logits - nudge)) / 2e-5 for nudge in nudges]
    return np.reshape(slopes, logits.shape)


@pytest.mark.parametrize("baseline", [lambda returns: returns, minus_baseline])
@pytest.mark.parametrize(
    ("returns", "score"),
    [
        (lambda rollouts: pooled_entropy(rollouts.visits)[0][None], team_entropy),
        (lambda rollouts: reward_to_go(difference.entropy_gain(rollouts)), team_entropy),
        (lambda rollouts: reward_to_go(difference.support_gain(rollouts)), team_support),
    ],
)
def test_gradients_are_unbiased(returns, score, baseline):
    rng = np.random.default_rng(0)
    logits = rng.uniform(-1, 1, (4, 2, 1, TINY.size))
    probabilities = softmax(logits)
    rollouts = roll_out(TINY, probabilities, 400_000, [rng])
    estimate = policy_gradient(rollouts, probabilities, baseline(returns(rollouts)))
    exact = exact_gradient(logits, score)
    assert estimate == pytest.approx(exact, abs=0.12 * np.abs(exact).max())


def test_baseline_is_the_mean_of_the_other_rollouts():
    assert minus_baseline(np.array([1.0, 2.0, 6.0])) == pytest.approx([-3, -1.5, 4.5])


def sample(batch=3):
    return Learner(MAZE, METHODS["entropy"], Setup(), [Run(0), Run(1)]).sample(batch)


def as_labels(paths):
    return [[(state,) for state in path] for path in paths]


def test_trainer_weights_are_those_of_the_service():
    rollouts = sample()
    got = weights.coverage(rollouts, CreditSettings())
    for run, team in product(range(2), range(3)):
        served = team_credit(as_labels(rollouts.paths[:, :, run, team])).weights
        assert got[:, :, run, team] == pytest.approx(np.array(served)[:, 1:], rel=1e-4)


def test_marginal_entropy_is_the_entropy_lost_without_a_policy():
    rollouts = sample()
    lost, paths = weights.entropy_lost(rollouts)[:, :, 1, 2], rollouts.paths[:, :, 1, 2]
    for policy, step in np.ndindex(paths.shape):
        so_far = paths[:, : step + 1]
        literal = team_entropy(so_far) - team_entropy(np.delete(so_far, policy, axis=0))
        assert lost[policy, step] == pytest.approx(literal, abs=1e-5)


def test_mcc_with_equal_weights_is_triad_through_replay():
    equal = CreditSettings(mixture=1.0)
    methods = [METHODS["triad"], replace(METHODS["mcc"], credit=equal)]
    learners = [Learner(MAZE, method, Setup(batch=4), [Run(0)]) for method in methods]
    for learner, _ in product(learners, range(REPLAY_DELAY + 3)):
        learner.update()
    assert learners[0].logits == pytest.approx(learners[1].logits, abs=1e-4)
