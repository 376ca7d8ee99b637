"""Where a trial's latents come from."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from latent_scout.lab.evaluation.arms import Arm
from latent_scout.lab.evaluation.subject import Subject
from latent_scout.sampling.base import Labels
from latent_scout.sampling.stream import Stream
from latent_scout_client import Study


class Source(Protocol):
    notes: Sequence[str]

    def draw(self, prompts: list[str], first_id: int, n: int) -> np.ndarray:
        """prompts × n × d latents."""

    def label(self, labels: list[list[Labels]]) -> None:
        """What the last draw decoded to."""


class ServiceSource:
    def __init__(self, study: Study, subject: Subject, arm: Arm, seed: int) -> None:
        self._study, self._subject, self._arm, self._seed = study, subject, arm, seed
        self.notes: Sequence[str] = ()

    def draw(self, prompts: list[str], first_id: int, n: int) -> np.ndarray:
        opening = {} if first_id else self._opening(prompts)
        self._draw = self._study.next(prompts, n=n, **opening)
        self.notes = self._draw.notes
        return self._draw.z

    def label(self, labels: list[list[Labels]]) -> None:
        self._study.label(self._draw, [[list(one) or None for one in row] for row in labels])

    def _opening(self, prompts: list[str]) -> dict:
        routers = [self._subject.router(prompt) for prompt in prompts]
        factors = [router.factor * self._arm.widening for router in routers]
        if all(router.is_diagonal for router in routers):
            spread = {"std": np.abs(factors)}
        else:
            spread = {"L": np.array([np.diag(f) if f.ndim == 1 else f for f in factors])}
        return spread | {
            "mu": np.array([router.mu for router in routers]),
            "method": self._arm.method,
            "params": self._arm.params,
            "seed": self._seed,
            "strategies": self._subject.strategies,
        }


class ReplaySource:
    """One earlier z for each label that other prompts found, the commonest first; then iid."""

    notes: Sequence[str] = ()

    def __init__(self, subject: Subject, seed: int) -> None:
        self._subject, self._seed = subject, seed
        self._rng = np.random.default_rng(seed)
        self._hits: dict[str, list[np.ndarray]] = defaultdict(list)

    def draw(self, prompts: list[str], first_id: int, n: int) -> np.ndarray:
        if not first_id:
            ranked = sorted(self._hits.values(), key=len, reverse=True)
            self._queues = [
                [hits[self._rng.integers(len(hits))] for hits in ranked] for _ in prompts
            ]
        self._z = np.array([self._iid(prompt, first_id, n) for prompt in prompts])
        for z, queue in zip(self._z, self._queues, strict=True):
            if replayed := queue[first_id : first_id + n]:
                z[: len(replayed)] = replayed
        return self._z

    def label(self, labels: list[list[Labels]]) -> None:
        for latents, row in zip(self._z, labels, strict=True):
            for z, names in zip(latents, row, strict=True):
                for name in names:
                    self._hits[name].append(z)

    def _iid(self, prompt: str, first_id: int, n: int) -> np.ndarray:
        router = self._subject.router(prompt)
        return router.to_z(Stream(self._seed, prompt).normal(first_id, n, router.rank))
