"""The trainer's speed, as ratios of CPU time measured in turns. Takes about 20 seconds.

python benchmarks/pgpse_speed.py
"""

import math
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median

import numpy as np
from threadpoolctl import threadpool_limits

from latent_scout.lab.pgpse.environments import Environment, load_environment
from latent_scout.lab.pgpse.learner import Learner, Rates, Run, Setup
from latent_scout.lab.pgpse.methods import FAMILIES, METHODS
from latent_scout.lab.pgpse.protocol import compare

SEEDS = 8
TURNS = 15

Choose = Callable[[Sequence[float]], int]


class PlainLoop:
    """The Entropy method, stepping one copy of the environment at a time."""

    def __init__(self, env: Environment, choose: Choose) -> None:
        self.env, self.choose, self.setup = env, choose, Setup()
        self.successor, self.chance = env.successor.tolist(), env.chance.tolist()
        shape = (self.setup.policies, env.size, env.actions)
        self.logits = np.random.default_rng(0).uniform(-1, 1, shape)

    def update(self) -> None:
        odds = np.exp(self.logits)
        policies = (odds / odds.sum(axis=2, keepdims=True)).tolist()
        gradient = np.zeros_like(self.logits).tolist()
        for _ in range(self.setup.batch):
            counts, steps = Counter({0: len(policies)}), []
            for policy, slopes in zip(policies, gradient, strict=True):
                state = 0
                for _ in range(self.env.horizon):
                    action = self.choose(policy[state])
                    steps.append((policy[state], slopes[state], action))
                    state = self.successor[self.choose(self.chance)][action][state]
                    counts[state] += 1
            total = counts.total()
            entropy = -sum(count / total * math.log(count / total) for count in counts.values())
            for chances, slope, action in steps:
                for other, chance in enumerate(chances):
                    slope[other] += entropy * ((other == action) - chance)
        self.logits += Rates().learning_rate * np.array(gradient) / self.setup.batch


def seconds_in_turns(work: dict[str, tuple[Callable[[], object], int]]) -> dict[str, float]:
    """The median CPU time of one call, from name → (function, calls a turn)."""
    times: dict[str, list[float]] = {name: [] for name in work}
    for _ in range(TURNS):
        for name, (function, calls) in work.items():
            started = time.process_time()
            for _ in range(calls):
                function()
            times[name].append((time.process_time() - started) / calls)
    return {name: median(seconds) for name, seconds in times.items()}


def updater(env: Environment, method: str, seeds: int) -> Callable[[], object]:
    return Learner(env, METHODS[method], Setup(), [Run(seed) for seed in range(seeds)]).update


def against_plain_loops() -> None:
    maze, rng = load_environment("maze"), np.random.default_rng(0)
    loops: dict[str, Choose] = {
        "Generator.choice": lambda chances: rng.choice(len(chances), p=chances),
        "random.choices": lambda chances: random.choices(range(len(chances)), chances)[0],
    }
    seconds = seconds_in_turns(
        {name: (PlainLoop(maze, choose).update, 2) for name, choose in loops.items()}
        | {str(seeds): (updater(maze, "entropy", seeds), 100) for seeds in (1, SEEDS)}
    )
    print("Entropy on Maze, batch 40, in updates of one seed a second (target: 50× a plain loop)")
    for name in loops:
        print(f"  plain loop drawing with {name}: {1 / seconds[name]:,.0f}")
    for seeds in (1, SEEDS):
        rate = seeds / seconds[str(seeds)]
        ratios = " and ".join(f"{rate * seconds[name]:,.0f}×" for name in loops)
        print(f"  the trainer, {seeds} at a time: {rate:,.0f}, or {ratios}")


def cost_of_credit() -> None:
    print("MCC's cost over Triad on the bottleneck, batch 40 (target: under +21.5%)")
    env = load_environment("bottleneck")
    for seeds in (1, SEEDS):
        seconds = seconds_in_turns({m: (updater(env, m, seeds), 20) for m in ("triad", "mcc")})
        triad, mcc = 1000 * seconds["triad"], 1000 * seconds["mcc"]
        print(f"  {seeds} at a time: {mcc:.2f} ms against {triad:.2f}, or {mcc / triad - 1:+.1%}")


def whole_comparison() -> None:
    env, names = load_environment("bottleneck"), list(FAMILIES["paper"])
    started = time.process_time()
    compare(env, names, Setup(), Rates(), range(SEEDS), lambda _: None)
    seconds = time.process_time() - started
    print(f"The seven methods on the bottleneck: {seconds:.1f} CPU seconds (target: 120)")


if __name__ == "__main__":
    with threadpool_limits(1):
        against_plain_loops()
        cost_of_credit()
        whole_comparison()
