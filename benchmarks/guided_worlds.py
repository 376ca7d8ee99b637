"""Synthetic generators, each built to break one assumption of the guided sampler."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from latent_scout.lab.sequences.generator import load

STRATEGIES = 12


@dataclass(frozen=True)
class World:
    """Each strategy has a centre, rarer ones farther out. A decode takes the nearest, with noise,
    and is invalid far from them all."""

    dim: int = 8
    wobble: float = 0.25  # how far each prompt moves each centre
    mu_spread: float = 0.2
    relative: bool = False  # the map moves with each prompt's mu
    turned: bool = False  # each prompt has its own deciding directions
    own_names: bool = False  # no two prompts share a label
    numbered: bool = False  # each prompt calls its strategies 0, 1, … in an order of its own
    seed: int = 0  # of the map
    deciding: int = 4  # directions that decide the label
    far: float = 3.2  # the distance of the rarest strategy
    one_off: float = 0  # the share of valid decodes whose label never comes again
    drift: float = 0  # radians that the map turns from one prompt to the next
    wall: float = np.inf  # decodes are invalid beyond this many typical radii
    narrow: bool = False  # the deciding directions are the router's narrowest coordinates
    collapsed: bool = False  # the decoder ignores the latent; each prompt has its own mix

    def router(self, prompt: int) -> tuple[np.ndarray, np.ndarray]:
        rng = np.random.default_rng((1, prompt))
        mu = self.mu_spread * rng.standard_normal(self.dim)
        std = np.exp(0.1 * rng.standard_normal(self.dim))
        std[self.dim // 2 :] *= 10 if self.narrow else 1
        return mu, std

    def decode(self, prompt: int, z: np.ndarray, rng: np.random.Generator) -> list[str | None]:
        mu, axes, centres = _layout(self, prompt)
        outside = np.linalg.norm(z - mu, axis=1) > self.wall * self.dim**0.5
        if self.collapsed:
            z = mu + rng.standard_normal(z.shape)
        places = (z - mu * self.relative) @ axes
        fits = -1.5 * np.square(places[:, None] - centres).sum(axis=2) - 0.4 * np.arange(STRATEGIES)
        fits = np.column_stack([fits, np.full(len(z), -7.0)])
        picks = np.where(outside, STRATEGIES, (fits + rng.gumbel(size=fits.shape)).argmax(axis=1))
        prefix = f"p{prompt}-" if self.own_names else ""
        numbers = np.arange(STRATEGIES + 1)
        if self.numbered:
            numbers = np.random.default_rng((3, prompt)).permutation(numbers)
        names = [
            f"once-{rng.integers(2**60)}"
            if rng.random() < self.one_off
            else f"{prefix}s{numbers[pick]}"
            for pick in picks
        ]
        return [
            name if pick < STRATEGIES else None for name, pick in zip(names, picks, strict=True)
        ]


@cache
def _layout(world: World, prompt: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shared, own = np.random.default_rng(world.seed), np.random.default_rng((2, prompt))
    centres = shared.standard_normal((STRATEGIES, world.deciding))
    centres *= (np.linspace(0.5, world.far, STRATEGIES) / np.linalg.norm(centres, axis=1))[:, None]
    centres += world.wobble * own.standard_normal(centres.shape)
    frame, signs = np.linalg.qr(
        (own if world.turned else shared).standard_normal((world.dim, 2 * world.deciding))
    )
    frame *= np.sign(signs.diagonal())  # QR alone favours one side
    frame = np.eye(*frame.shape) if world.narrow else frame
    angle = world.drift * prompt
    axes = np.cos(angle) * frame[:, : world.deciding] + np.sin(angle) * frame[:, world.deciding :]
    return world.router(prompt)[0], axes, centres


class Trained:
    """A shipped generator, with the interface of a `World`."""

    def __init__(self, task: str, dim: int, own_names: bool = False) -> None:
        self._generator, self.dim, self._own_names = load(task, dim), dim, own_names

    def router(self, prompt: int) -> tuple[np.ndarray, np.ndarray]:
        return self._generator.router(self._generator.prompts[prompt])

    def decode(self, prompt: int, z: np.ndarray, rng: np.random.Generator) -> list[str | None]:
        labels = self._generator.decode(self._generator.prompts[prompt], z, rng)
        return [label and f"{prompt} {label}" for label in labels] if self._own_names else labels


WORLDS = {
    "plain": World(),
    "d=64": World(dim=64),
    "d=1,024": World(dim=1024),
    "routers far apart": World(mu_spread=1.0),
    "map moves with mu": World(mu_spread=3.0, relative=True),
    "drifting map": World(drift=0.05),
    "own map for each prompt": World(turned=True),
    "own maps, d=64": World(dim=64, turned=True),
    "own maps, invalid tails": World(turned=True, wall=0.9),
    "own labels for each prompt": World(own_names=True),
    "30% one-off labels": World(one_off=0.3),
    "only one-off labels": World(one_off=1.0),
    "latent ignored": World(collapsed=True, mu_spread=1.0),
    "wide coordinates are idle": World(dim=64, narrow=True),
}

# These played no part in choosing the design or its constants.
UNSEEN = {
    "6 directions in 32": World(dim=32, deciding=6, far=2.6, seed=11),
    "3 directions in 16, maps that vary": World(dim=16, deciding=3, wobble=0.6, seed=12),
    "own labels, 2 directions in 24": World(dim=24, deciding=2, own_names=True, seed=13),
    "numbered labels": World(dim=6, deciding=3, numbered=True, seed=14),
    "own maps, d=24": World(dim=24, deciding=3, turned=True, seed=15),
}
