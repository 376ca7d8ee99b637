"""Compare methods on matched seeds."""

from collections.abc import Sequence
from dataclasses import dataclass

from latent_scout.lab.pgpse.environments import Environment
from latent_scout.lab.pgpse.learner import Rates, Run, Setup
from latent_scout.lab.pgpse.methods import METHODS
from latent_scout.lab.pgpse.training import Advance, Trained, train, tune, tuning_runs


@dataclass(frozen=True)
class Comparison:
    env: Environment
    setup: Setup
    seeds: Sequence[int]
    rates: dict[str, Rates]
    trained: dict[str, Trained]


def compare(
    env: Environment,
    names: Sequence[str],
    setup: Setup,
    shared: Rates,
    seeds: Sequence[int],
    advance: Advance,
) -> Comparison:
    """Every method trains at the `shared` rates, unless the setup is a tuned one."""
    rates, trained = {}, {}
    for name in names:
        method = METHODS[name]
        rates[name] = tune(env, method, setup, advance) if setup.tuned else shared
        runs = [Run(seed, rates[name]) for seed in seeds]
        trained[name] = train(env, method, setup, runs, advance)
    return Comparison(env, setup, seeds, rates, trained)


def planned_updates(names: Sequence[str], setup: Setup, seeds: Sequence[int]) -> int:
    """What `compare` will report to `advance` in all."""
    tuning = sum(len(tuning_runs(METHODS[name])) for name in names) if setup.tuned else 0
    return (tuning + len(names) * len(seeds)) * setup.updates
