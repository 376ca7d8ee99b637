"""The model and its latent, as the server uses them."""

from pathlib import Path

import torch
from language_model import LanguageModel
from latent import DIM, Code, Latent
from problems import Problem
from solver import Labellers, Solution, Solver


class SteeredGenerator:
    dim = DIM

    def __init__(self, latent: Path, labellers: Labellers) -> None:
        self._latent = Latent.load(latent)
        self._solver = Solver(LanguageModel(self._latent.model), labellers)
        self._decoded: dict[tuple[Problem, Code], Solution] = {}

    def decode(self, problems: list[Problem], z: list[list[float]]) -> list[Solution]:
        """Greedy, so z is the only source of variety, and a repeat can come from memory."""
        keys = list(zip(problems, map(self._latent.code, z), strict=True))
        if new := [key for key in dict.fromkeys(keys) if key not in self._decoded]:
            rows, codes = zip(*new, strict=True)
            steering = self._latent.steering(*map(torch.tensor, zip(*codes, strict=True)))
            self._decoded.update(zip(new, self._solver.solve(rows, steering=steering), strict=True))
        return [self._decoded[key] for key in keys]

    def sample(
        self, problems: list[Problem], temperature: float, hints: list[str]
    ) -> list[Solution]:
        """From the plain model, with no steering."""
        return self._solver.solve(problems, hints, temperature=temperature)
