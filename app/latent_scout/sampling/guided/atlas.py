"""Where each label lives: a kernel classifier in the subspace that decides labels."""

from dataclasses import dataclass

import numpy as np

from latent_scout.sampling.guided.subspace import balanced, metric, slopes
from latent_scout.sampling.guided.table import INVALID

CENTRES, WIDTH, PENALTY = 256, 1.0, 0.3


@dataclass(frozen=True)
class Atlas:
    """A place is (latent − centre) @ projection."""

    centre: np.ndarray
    projection: np.ndarray
    landmarks: np.ndarray
    weights: np.ndarray
    base: np.ndarray
    anchors: np.ndarray

    def chances(self, places: np.ndarray) -> np.ndarray:
        raw = (self.base + similarity(places, self.landmarks, WIDTH) @ self.weights).clip(1e-3)
        return raw / raw.sum(axis=1, keepdims=True)


def similarity(a: np.ndarray, b: np.ndarray, width: float) -> np.ndarray:
    squares = a @ (-2 * b.T)
    squares += np.vecdot(a, a)[:, None]
    squares += np.vecdot(b, b)
    np.sqrt(np.abs(squares, out=squares), out=squares)
    squares *= -1 / width
    return np.exp(squares, out=squares)


def fit_atlas(x: np.ndarray, outcomes: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> Atlas:
    axes = metric(slopes(x, balanced(outcomes)))
    places = x @ axes.astype(np.float32)
    rng = np.random.default_rng(0)
    priority = rng.exponential(size=len(x)) / (outcomes @ (1 / (outcomes.sum(axis=0) + 1)))
    chosen = np.argsort(priority)[:CENTRES]
    landmarks = places[chosen]
    features = similarity(places, landmarks, WIDTH)
    base = outcomes.mean(axis=0)
    gram = features.T @ features + PENALTY * features[chosen] + 1e-2 * np.eye(len(chosen))
    weights = np.linalg.solve(gram, features.T @ (outcomes - base)).astype(np.float32)
    anchors = landmarks[outcomes[chosen, INVALID] == 0]
    return Atlas(centre, axes / scale[:, None], landmarks, weights, base, anchors)
