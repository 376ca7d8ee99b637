import numpy as np
import pytest
from scipy.special import log_softmax

from latent_scout.lab.pgpse.environments import load_environment
from latent_scout.lab.pgpse.rewards import bonuses, networks
from latent_scout.lab.pgpse.rollout import roll_out

MAZE = load_environment("maze")


def rngs(seed=0):
    return [np.random.default_rng(seed)]


def sample(seed=0, odds=(0.25, 0.25, 0.25, 0.25)):
    probabilities = np.broadcast_to(np.reshape(odds, (4, 1, 1, 1)), (4, 3, 1, MAZE.size))
    return roll_out(MAZE, probabilities, 8, rngs(seed))


def assert_descends_on(loss, parameters, learn):
    """The gradient that `learn` hands to each parameter is the slope of a literal loss."""
    gradients = {}
    for parameter in parameters:
        parameter.descend = lambda gradient, key=parameter: gradients.update({key: gradient})
    learn()
    for parameter in parameters:
        start = parameter.value.astype(float)
        direction = np.random.default_rng(1).standard_normal(start.shape)
        losses = []
        for nudge in (1e-5, -1e-5, 0):
            parameter.value = start + nudge * direction
            losses.append(loss())
        slope = (losses[0] - losses[1]) / 2e-5
        assert np.sum(gradients[parameter] * direction) == pytest.approx(slope, rel=0.01)


def test_predictor_gradients_and_error():
    net = networks.Predictor(rngs(), members=2, actions=3, states=5)
    targets = networks.normal(rngs(2), (2, networks.FEATURES, 15))
    shares = np.abs(networks.normal(rngs(3), (2, 15)))

    def errors():
        squared = np.zeros((2, 2, 15))
        for member, outcome, action, state in np.ndindex(2, 2, 3, 5):
            hidden = (
                net.by_action.value[0, member, :, action] + net.by_state.value[0, member, :, state]
            )
            miss = (
                net.output.value[0, member] @ np.tanh(hidden)
                - targets[0, outcome, :, action * 5 + state]
            )
            squared[member, outcome, action * 5 + state] = miss @ miss
        return squared

    assert net.error(targets)[0] == pytest.approx(errors().mean(axis=0), rel=1e-4)
    parameters = [net.by_action, net.by_state, net.output]
    assert_descends_on(
        lambda: np.sum(errors() * shares) / 2, parameters, lambda: net.fit(targets, shares)
    )


def test_icm_features_learn_from_the_inverse_model():
    icm, rollouts = bonuses.Curiosity(MAZE, 3, rngs()), sample()
    before, after = rollouts.paths[:, :-1].ravel(), rollouts.paths[:, 1:].ravel()
    actions = rollouts.transitions.ravel() // MAZE.size % MAZE.actions

    def cross_entropy():
        features = np.tanh(icm.embedding.value[0]) / networks.FEATURES**0.5
        first, second = icm.inverse.value[0]
        guess = log_softmax(first @ features[:, before] + second @ features[:, after], axis=0)
        return -guess[actions, np.arange(len(actions))].mean()

    assert_descends_on(cross_entropy, [icm.embedding, icm.inverse], lambda: icm.learn(rollouts))


def test_count_novelty_is_each_policy_s_own():
    count, past, now = bonuses.Count(MAZE, 3, rngs()), sample(0), sample(1)
    count.learn(past)
    for (policy, *rest), reward in np.ndenumerate(count.score(now)):
        visits = np.sum(past.paths[policy, 1:] == now.paths[:, 1:][policy, *rest])
        assert reward == pytest.approx((1 + visits) ** -0.5)


@pytest.mark.parametrize(
    "kind", [bonuses.Count, bonuses.Curiosity, bonuses.RandomDistillation, bonuses.Online]
)
def test_familiar_ground_earns_less_than_new_ground(kind):
    bonus = kind(MAZE, 3, rngs())
    left, right = sample(odds=(1, 0, 0, 0)), sample(odds=(0, 0, 0.5, 0.5))
    for _ in range(100):
        bonus.learn(left)
    assert bonus.score(left).min() >= 0
    assert bonus.score(left).mean() < 0.5 * bonus.score(right).mean()
