"""Measure temperature sampling against the latent, through the generation server."""

import random
import secrets
import sys
from dataclasses import dataclass
from typing import Any

import httpx
import problems
import table
from table import BUDGET, Run

PROMPTS_A_STEP, DECODES_A_STEP = 8, 4


@dataclass(frozen=True)
class Plan:
    problems: int = 64
    warm_up_problems: int = 32
    runs: int = 5
    temperatures: tuple[float, ...] = (0.7, 1.0, 1.3, 1.6)
    # The decodes a problem at each stage. Only the better half of the temperatures goes on.
    stages: tuple[int, ...] = (32, 80, 256)
    hinted_stages: tuple[int, ...] = (8, 16, 80)
    blind_methods: tuple[str, ...] = ("iid", "qmc", "kernel_reweighted")
    labellers: tuple[str, ...] = ("strategy", "program")


QUICK = Plan(12, 0, 3, (1.0,), (96,), (), ("iid",), ("strategy",))


class Comparison:
    def __init__(self, server: httpx.Client, plan: Plan) -> None:
        self._server, self._plan, self._name = server, plan, f"code-{secrets.token_hex(2)}"
        self._prompts = [p.signature for p in problems.load(problems.MEASURE)[: plan.problems]]
        self._others = [p.signature for p in problems.load(problems.FIT)[: plan.warm_up_problems]]

    def measure(self) -> tuple[dict[str, list[Run]], dict[float, Run], Run | None]:
        """Each sampler's runs; the samples at each temperature; and those of named approaches."""
        plan, seeds = self._plan, range(self._plan.runs)
        pools, named = self._race(plan.stages, hints=False)[0], None
        samplers = {f"temperature {t}": table.split(pool) for t, pool in pools.items()}
        samplers = {name: runs for name, runs in samplers.items() if len(runs) >= plan.runs}
        if plan.hinted_stages:
            hinted, best = self._race(plan.hinted_stages, hints=True)
            samplers[f"temperature {best}, named approach"] = table.split(named := hinted[best])
        for method in plan.blind_methods:
            samplers[f"latent, {method}"] = [
                self._ask(f"{method}-{seed}", self._prompts, BUDGET, method=method, seed=seed)
                for seed in seeds
            ]
        for labeller in plan.labellers:
            name = f"latent, guided by {labeller}"
            samplers[f"{name}, cold"] = [self._cold(labeller, seed) for seed in seeds]
            if self._others:
                samplers[f"{name}, warm"] = [self._warm(labeller, seed) for seed in seeds]
        return samplers, pools, named

    def _race(self, stages: tuple[int, ...], hints: bool) -> tuple[dict[float, Run], float]:
        """The samples at each temperature, and the temperature that finds most strategies."""
        racing = list(self._plan.temperatures)
        pools: dict[float, Run] = {t: [[] for _ in self._prompts] for t in racing}
        for size in stages:
            for t in racing:
                study, n = f"{'named' if hints else 'temperature'}-{t}", size - len(pools[t][0])
                more = self._ask(study, self._prompts, n, method="iid", temperature=t, hints=hints)
                pools[t] = [old + new for old, new in zip(pools[t], more, strict=True)]
            racing.sort(key=lambda t: -table.found([pools[t]], "strategy", size).mean())
            racing = racing[: max(1, len(racing) // 2)]
        return pools, racing[0]

    def _cold(self, labeller: str, seed: int) -> Run:
        return self._guide(f"{labeller}-cold-{seed}", self._prompts, seed, labeller=labeller)

    def _warm(self, labeller: str, seed: int) -> Run:
        earlier = f"{labeller}-warm-up-{seed}"
        self._guide(earlier, self._others, seed, labeller=labeller)
        options = {"labeller": labeller, "warm_from": f"{self._name}-{earlier}"}
        return self._guide(f"{labeller}-warm-{seed}", self._prompts, seed, **options)

    def _guide(self, study: str, prompts: list[str], seed: int, **options: Any) -> Run:
        """A few prompts at a time, in an order of the run's own, so that `guided` can learn."""
        order, options = random.Random(seed).sample(prompts, len(prompts)), options | {"seed": seed}
        solutions: dict[str, list] = {prompt: [] for prompt in prompts}
        for first in range(0, len(order), PROMPTS_A_STEP):
            step = order[first : first + PROMPTS_A_STEP]
            for _ in range(BUDGET // DECODES_A_STEP):
                rows = self._ask(study, step, DECODES_A_STEP, method="guided", **options)
                for prompt, row in zip(step, rows, strict=True):
                    solutions[prompt] += row
        return list(solutions.values())

    def _ask(self, study: str, prompts: list[str], n: int, **options: Any) -> Run:
        if sys.stderr.isatty():
            print(f"\r{study:40}\r", end="", file=sys.stderr, flush=True)
        ask = {"study": f"{self._name}-{study}", "prompts": prompts, "n": n, **options}
        reply = self._server.post("/generate", json=ask)
        if reply.is_error:
            sys.exit(f"The generation server answered {reply.status_code}: {reply.text}")
        return reply.json()["solutions"]


def compare(url: str, plan: Plan) -> str:
    with httpx.Client(base_url=url, timeout=None) as server:
        return table.render(*Comparison(server, plan).measure())
