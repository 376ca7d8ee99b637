"""The generators under iid router draws: python -m latent_scout.lab.sequences.measure."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

from latent_scout.lab.sequences.generator import WEIGHTS, SequenceGenerator, load

BUDGETS = (4, 8, 32, 128)


@dataclass(frozen=True)
class Behaviour:
    shares: np.ndarray  # of all decodes, one a strategy; the rest are invalid
    distinct: np.ndarray  # distinct[k - 1]: the mean number of strategies found by k decodes
    same_latent: float  # how often two valid decodes of one latent have the same strategy
    other_latent: float  # the same for two independent latents; equal if z is ignored


def measure(
    generator: SequenceGenerator, prompts: list[str], draws: int, rng: np.random.Generator
) -> Behaviour:
    decodes = []
    for prompt in prompts:
        mu, std = generator.router(prompt)
        z = mu + std * rng.standard_normal((draws, generator.dim))
        decodes.append([generator.decode(prompt, z, rng) for _ in range(2)])
    # prompts × draws × strategies, for the first and the second decode of each latent
    first, second = np.array(decodes, dtype=object).swapaxes(0, 1)[..., None] == np.array(
        generator.strategies, dtype=object
    )
    return Behaviour(
        shares=first.mean(axis=(0, 1)),
        distinct=np.logical_or.accumulate(first, axis=1).sum(axis=2).mean(axis=0),
        same_latent=agreement(first, second),
        other_latent=agreement(first, np.roll(second, 1, axis=1)),
    )


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    both_valid = first.any(axis=2) & second.any(axis=2)
    return float((first & second).sum() / max(both_valid.sum(), 1))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure generators under iid router draws.")
    parser.add_argument("folder", nargs="?", type=Path, default=WEIGHTS, help="of weights")
    paths = sorted(parser.parse_args().folder.glob("*_d*.npz"))
    if not paths:
        parser.error("the folder has no weights; give the one that training had as --out")
    summary = Table("Model", "Valid", *(f"k={k}" for k in BUDGETS), "Same z", "Other z")
    shares = Table("Model", "Each strategy's share of the decodes, %")
    for path in paths:
        task, dim = path.stem.rsplit("_d", 1)
        generator = load(task, int(dim), path.parent)
        seen = measure(generator, generator.prompts, max(BUDGETS), np.random.default_rng(0))
        summary.add_row(
            path.stem,
            f"{seen.shares.sum():.1%}",
            *(f"{seen.distinct[k - 1]:.2f}" for k in BUDGETS),
            f"{seen.same_latent:.0%}",
            f"{seen.other_latent:.0%}",
        )
        shares.add_row(path.stem, " ".join(f"{100 * share:4.1f}" for share in seen.shares))
    Console().print(summary, shares)


if __name__ == "__main__":
    main()
