"""Studies on the synthetic generators, run by the engine itself, and the simple alternatives."""

import uuid
from collections import Counter
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from latent_scout.lab.evaluation.reference import rarefied

K, BUDGET, BATCH, PROMPTS = 8, 16, 4, 64
REFERENCE = 512  # iid decodes a prompt behind a saving


@dataclass
class Run:
    name: str
    labels: list = field(default_factory=list)  # of each prompt, in the order drawn
    p_new: list = field(default_factory=list)  # each forecast, and whether the next draw was new
    chance: list = field(default_factory=list)  # each forecast, and whether it hit its target


def run(scout, world, seed=0, prompts=range(PROMPTS), warm_from=None, **options):
    """A new study that takes its prompts in turn."""
    made, rng = Run(uuid.uuid4().hex), np.random.default_rng(seed)
    for prompt in prompts:
        mu, factor = world.router(prompt)
        router = {"mu": mu, "std" if factor.ndim == 1 else "L": factor}
        session = scout.session(
            prompt=prompt, study=made.name, seed=seed, warm_from=warm_from, **router, **options
        )
        labels, p_new = [], None
        for _ in range(BUDGET // BATCH):
            draw = session.next(BATCH)
            decoded = world.decode(prompt, draw.z, rng)
            if p_new is not None:
                made.p_new.append((p_new, decoded[0] not in [None, *labels]))
            for said, label in zip(draw.diagnostics, decoded, strict=False):
                if said.get("chance") is not None:
                    made.chance.append((said["chance"], said["target"] == label))
            labels += decoded
            p_new = session.label(draw, decoded).p_new
        made.labels.append(labels)
    return made


def simple(world, seed, widening=1, replay=False):
    """iid draws. With `replay`, they start with an earlier z of each label found so far."""
    rng, seen, made = np.random.default_rng(seed), {}, Run("")
    for prompt in range(PROMPTS):
        z = iid(world, prompt, BUDGET, rng, widening)
        for row, hits in enumerate(sorted(seen.values(), key=len, reverse=True)[:BUDGET]):
            z[row] = hits[rng.integers(len(hits))]
        made.labels.append(world.decode(prompt, z, rng))
        for label, latent in zip(made.labels[-1], z, strict=True):
            if replay and label is not None:
                seen.setdefault(label, []).append(latent)
    return made


def iid(world, prompt, n, rng, widening=1):
    (mu, factor), u = world.router(prompt), widening * rng.standard_normal((n, world.dim))
    return mu + (u * factor if factor.ndim == 1 else u @ factor.T)


def found(rows, k=K):
    """The mean number of distinct labels among a prompt's first k."""
    return np.mean([len(set(labels[:k]) - {None}) for labels in rows])


@cache
def iid_curve(world):
    rng, curve = np.random.default_rng(0), np.zeros(REFERENCE)
    for prompt in range(PROMPTS):
        counts = Counter(world.decode(prompt, iid(world, prompt, REFERENCE, rng), rng))
        curve += rarefied([n for label, n in counts.items() if label is not None], REFERENCE)
    return curve / PROMPTS


def saving(world, runs, prompts=slice(None)):
    """The iid decodes that find as many labels as the first K, over K; and its standard error."""
    counts = [found(each.labels[prompts]) for each in runs]
    decodes = np.interp([np.mean(counts), *counts], [0, *iid_curve(world)], range(REFERENCE + 1))
    return decodes[0] / K, np.std(decodes[1:] / K, ddof=1) / len(runs) ** 0.5


def calibration(forecasts):
    """In each bin: the mean forecast, the share that came true, and their number."""
    said, seen = np.array(forecasts, float).T
    bins = np.searchsorted((0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9), said)
    groups = (bins == each for each in np.unique(bins))
    return [(said[g].mean(), seen[g].mean(), int(g.sum())) for g in groups]
