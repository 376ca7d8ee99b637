"""One method on one set of prompts, from a cold start."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from latent_scout.coverage.tally import Tally
from latent_scout.lab.evaluation.sources import Source
from latent_scout.lab.evaluation.subject import Subject
from latent_scout.sampling.base import Labels
from latent_scout.sampling.stream import Stream

Advance = Callable[[int], None]  # told how many decodes have just been made


@dataclass(frozen=True)
class Plan:
    prompts: int = 64  # in each repeat
    budget: int = 16  # decodes a prompt
    batch: int = 4  # latents a prompt between two reports of labels
    together: int = 8  # prompts in one call
    repeats: int = 8
    reference: int = 1024  # iid decodes a prompt behind the saving
    seed: int = 0

    def repeats_of(self, prompts: Sequence[str]) -> list[tuple[int, list[str]]]:
        """Each repeat's seed and prompts, which every method shares."""
        rng = np.random.default_rng(self.seed)
        return [
            (
                int(rng.integers(2**53)),
                [prompts[row] for row in rng.permutation(len(prompts))[: self.prompts]],
            )
            for _ in range(self.repeats)
        ]


@dataclass(frozen=True)
class Trial:
    """Entry k − 1 of an array is the state after k decodes."""

    curves: dict[str, np.ndarray]  # each prompt's distinct labels
    fully_covered: np.ndarray | None  # a share of the prompts; None without declared strategies
    invalid: float
    radius: float  # |u| under the generator's own router
    notes: Sequence[str]

    @property
    def distinct(self) -> np.ndarray:
        return np.mean(list(self.curves.values()), axis=0)

    @property
    def solved(self) -> np.ndarray:
        return np.mean([curve > 0 for curve in self.curves.values()], axis=0)


def run_trial(
    subject: Subject, source: Source, prompts: list[str], plan: Plan, seed: int, advance: Advance
) -> Trial:
    labels: dict[str, list[Labels]] = {prompt: [] for prompt in prompts}
    radii = []
    for start in range(0, len(prompts), plan.together):
        group = prompts[start : start + plan.together]
        noise = [decoder_noise(seed, prompt) for prompt in group]
        for first_id in range(0, plan.budget, plan.batch):
            n = min(plan.batch, plan.budget - first_id)
            latents = source.draw(group, first_id, n)
            for prompt, z, rng in zip(group, latents, noise, strict=True):
                labels[prompt] += subject.decode(prompt, z, rng)
                radii += np.linalg.norm(subject.router(prompt).to_u(z), axis=1).tolist()
            source.label([labels[prompt][first_id:] for prompt in group])
            advance(n * len(group))
    tallies = [_tally(row) for row in labels.values()]
    return Trial(
        curves={p: np.array(tally.curve()) for p, tally in zip(labels, tallies, strict=True)},
        fully_covered=_fully_covered(tallies, subject.strategies, plan.budget),
        invalid=float(np.mean([tally.invalid for tally in tallies])) / plan.budget,
        radius=float(np.mean(radii)),
        notes=source.notes,
    )


def decoder_noise(seed: int, prompt: str) -> np.random.Generator:
    """A prompt's decoder meets the same random numbers under every method."""
    return np.random.default_rng(Stream(seed, prompt).key)


def _tally(row: list[Labels]) -> Tally:
    tally = Tally()
    tally.issue_until(len(row))
    for sample_id, labels in enumerate(row):
        tally.label(sample_id, labels)
    return tally


def _fully_covered(
    tallies: list[Tally], strategies: list[str] | None, budget: int
) -> np.ndarray | None:
    if strategies is None:
        return None
    needed = [tally.summary(strategies)["samples_to_full"] or np.inf for tally in tallies]
    return np.less_equal.outer(needed, np.arange(1, budget + 1)).mean(axis=0)
