"""Where each label lives: the chance of each name, and of each hidden kind, at any place."""

from dataclasses import dataclass

import numpy as np

from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.features import Design, features
from latent_scout.sampling.guided.frame import Frame
from latent_scout.sampling.guided.heads import fit_kinds, fit_names
from latent_scout.sampling.guided.maths import TINY, softmax
from latent_scout.sampling.guided.samples import Samples
from latent_scout.sampling.guided.table import OTHER, Table


@dataclass(frozen=True)
class Atlas:
    """A latent's place is its standard form @ axes. Places are columns."""

    frame: Frame
    axes: np.ndarray  # dim × k
    landmarks: np.ndarray
    names: tuple[str, ...]  # empty unless prompts share their names
    counts: np.ndarray  # of each name's samples
    other_novelty: float
    weights: np.ndarray  # members × (names, other, invalid, kinds) × features
    anchors: np.ndarray  # places worth trying, as rows
    whole_anchors: np.ndarray  # their standard forms, which keep what the axes miss
    homes: np.ndarray  # the mean place of each name, as rows

    def survey(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """… × members × classes × places: the chances of (names, other, invalid), and of kinds."""
        logits = self.weights @ features(places, self.landmarks)[..., None, :, :]
        return softmax(logits[..., : -tuning.KINDS, :]), softmax(logits[..., -tuning.KINDS :, :])


def fit_atlas(samples: Samples, axes: np.ndarray) -> Atlas:
    table, places = samples.table, (samples.x @ axes).T.copy()
    design = Design.of(places, table.groups)
    by_name, by_kind = fit_names(design, table), fit_kinds(design, table, places)
    kinds = softmax(by_kind @ features(places, design.landmarks)).reshape(-1, len(table))
    named = table.outcomes[:, :OTHER].T
    anchors = _anchors(table, named, np.square(kinds) * table.valid)
    counts = np.count_nonzero(named, axis=1)
    return Atlas(
        samples.frame,
        axes,
        design.landmarks,
        table.names,
        counts,
        table.other_novelty if table.names else 1,
        np.concatenate([by_name, by_kind], axis=1),
        anchors @ places.T,
        anchors @ samples.x,
        _means(named) @ places.T,
    )


def _anchors(table: Table, named: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """anchors × samples: random means of each class, and samples that were rare in their round.

    Whatever the errors of the axes, a mean of latents is also their mean in the true directions.
    """
    rng, count = np.random.default_rng(0), tuning.POOL
    classes = kinds[rng.integers(len(kinds), size=count)]
    if len(named):
        classes[count // 6 :] = named[np.arange(count - count // 6) % len(named)]
    means = _means(classes * rng.standard_exponential(classes.shape, np.float32))
    means *= rng.uniform(1, 1 + tuning.JITTER, (count, 1))
    rare = np.argsort(rng.exponential(size=len(table)) / (table.rarity**2 + TINY))[: count // 3]
    return rng.permutation(np.vstack([means, rare[:, None] == np.arange(len(table))]))


def _means(weights: np.ndarray) -> np.ndarray:
    return weights / (weights.sum(axis=1, keepdims=True) + TINY)
