"""Train a method's runs to the end, and choose its rates on seeds that no result uses."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from latent_scout.credit import redundancy
from latent_scout.lab.pgpse.environments import Environment
from latent_scout.lab.pgpse.learner import Learner, Rates, Run, Setup
from latent_scout.lab.pgpse.methods import Method

FINAL_SHARE = 0.2  # of the updates
EVALUATION_BATCH = 64
TUNING_SEEDS = (1000, 1001, 1002)
LEARNING_RATES = (0.1, 0.2, 0.4, 0.8)
SHRINKAGES = (0.0, 0.01, 0.03, 0.1)
BONUS_WEIGHTS = (0.02, 0.1, 0.5, 2.5)
_WORK_AT_ONCE = 60_000  # visits and table entries: enough to hide Python's overhead

Advance = Callable[[int], None]  # told how many updates of single runs were just made


@dataclass(frozen=True)
class Trained:
    objective: np.ndarray  # runs × updates: team entropy / ln(states)
    support: np.ndarray  # runs × updates
    overlap: np.ndarray  # runs; this and the next two are from fresh rollouts after training
    unique_fraction: np.ndarray  # runs
    paths: np.ndarray  # of the first run: policies × steps × rollouts
    cpu_seconds: float


def train(
    env: Environment,
    method: Method,
    setup: Setup,
    runs: Sequence[Run],
    advance: Advance = lambda _: None,
) -> Trained:
    work = setup.policies * (env.horizon * setup.batch + env.size * env.actions)
    together = max(1, _WORK_AT_ONCE // work)
    curves, repeats, paths, seconds = [], [], None, 0.0
    for first in range(0, len(runs), together):
        group = runs[first : first + together]
        learner = Learner(env, method, setup, group)
        curve = np.empty((2, len(group), setup.updates))
        for update in range(setup.updates):
            started = time.thread_time()
            curve[:, :, update] = learner.update()
            seconds += time.thread_time() - started
            advance(len(group))
        curves.append(curve)
        fresh = learner.sample(EVALUATION_BATCH)
        _, *by_team = redundancy(fresh.visits)
        repeats.append(np.reshape(by_team, (2, len(group), -1)).mean(axis=2))
        paths = fresh.paths[:, :, 0] if paths is None else paths
    assert paths is not None
    entropy, support = np.concatenate(curves, axis=1)
    overlap, unique_fraction = np.concatenate(repeats, axis=1)
    return Trained(entropy / np.log(env.size), support, overlap, unique_fraction, paths, seconds)


def final_window(curves: np.ndarray) -> np.ndarray:
    window = max(1, round(FINAL_SHARE * curves.shape[-1]))
    return curves[..., -window:].mean(axis=-1)


def tuning_runs(method: Method) -> list[Run]:
    """One grid for every method. The bonus weight means nothing to a method without a bonus."""
    grid = product(LEARNING_RATES, SHRINKAGES, BONUS_WEIGHTS if method.bonus else [0.0])
    return [Run(seed, Rates(*rates)) for rates in grid for seed in TUNING_SEEDS]


def tune(env: Environment, method: Method, setup: Setup, advance: Advance) -> Rates:
    """The rates with the highest final support on the tuning seeds."""
    runs = tuning_runs(method)
    support = final_window(train(env, method, setup, runs, advance).support)
    best = support.reshape(-1, len(TUNING_SEEDS)).mean(axis=1).argmax()
    return runs[best * len(TUNING_SEEDS)].rates
