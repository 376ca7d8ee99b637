"""What the atlas's logits are linear in: a place, its square, and its nearness to landmarks."""

from dataclasses import dataclass

import numpy as np

from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.maths import squared_distances


def features(places: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """… × k × m places give … × features × m."""
    near = np.sqrt(squared_distances(landmarks, places))
    near *= -1 / tuning.WIDTH
    squares = np.square(places).sum(axis=-2, keepdims=True)
    return np.concatenate([np.exp(near, out=near), places, squares, squares**0], axis=-2)


@dataclass(frozen=True)
class Design:
    """The samples' features, mixed to be uncorrelated and to give each weight a N(0, 1) prior."""

    landmarks: np.ndarray  # k × landmarks
    mixing: np.ndarray  # mixed × features
    values: np.ndarray  # mixed × samples; the last row is constant
    squares: np.ndarray  # the sum of the squares of each row

    @classmethod
    def of(cls, places: np.ndarray, groups: np.ndarray) -> "Design":
        # Each group is as likely to get a landmark as any other, however rare.
        keys = np.random.default_rng(0).exponential(size=len(groups)) * np.bincount(groups)[groups]
        chosen = np.argsort(keys)[: tuning.LANDMARKS]
        landmarks, count = places[:, chosen], len(chosen)
        raw = features(places, landmarks).astype(float)

        # The prior is a Gaussian process, with a weaker linear trend and a weaker bowl still.
        prior = np.diag(np.r_[np.zeros(count), np.full(len(places), 1 / 3), 1 / 4, 0])[:-1]
        values, vectors = np.linalg.eigh(raw[:count, chosen])
        prior[:count, :count] = (vectors / np.sqrt(values.clip(1e-3))).T
        prior[:, -1] = -prior @ raw.mean(axis=1)
        centred = prior @ raw
        turned = np.linalg.eigh(centred @ centred.T)[1].T @ prior
        mixing = tuning.AMPLITUDE * np.vstack([turned, np.eye(len(raw))[-1] / 2])
        mixed = (mixing @ raw).astype(np.float32)
        return cls(landmarks, mixing.astype(np.float32), mixed, np.vecdot(mixed, mixed))
