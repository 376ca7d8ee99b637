"""Methods that go wrong, which the tests install beside the documented one."""

import numpy as np

from latent_scout.sampling import Draws, Learner, Method


def count_labels(evidence):
    if ("poison",) in evidence.labels:
        raise ArithmeticError("the fit diverged")
    return len(evidence.labels)


def say_model(context, params, n):
    return Draws(np.zeros((n, context.router.rank)), [{"seen": context.model}] * n)


COUNTING = Method("counting", "", say_model, learner=Learner(count_labels))
WIDE = Method("wide", "", lambda context, params, n: Draws(np.zeros((n, 99))))
NAN = Method("nan", "", lambda context, params, n: Draws(np.full((n, 2), np.nan)))
BARE = Method("bare", "", lambda context, params, n: np.zeros((n, 2)))
RAISING = Method("raising", "", lambda context, params, n: 1 / 0)
VANDAL = Method("vandal", "", lambda context, params, n: context.history.u.fill(0))
ODD = Method("odd", "", lambda context, params, n: Draws(np.zeros((n, 2)), [{"x": {1}}] * n))
