"""Where each label lives: kernel regression in the subspace that decides labels."""

from dataclasses import dataclass

import numpy as np

from latent_scout.sampling.guided.dependence import t_score
from latent_scout.sampling.guided.subspace import deciding_axes
from latent_scout.sampling.guided.table import OTHER

_LANDMARKS, _ANCHORS, _MOST_ROWS = 192, 256, 2048
# Lengths are in places, where a router draw is about 1 from its mean.
_KERNEL_WIDTH = 3.0
_VISIT_WIDTH = 0.42
_TREND = 0.35  # the kernel's linear part, which carries a label outward past its samples
_PENALTY = 0.25
_FEWEST_TO_FORGET = 160
_SURE_OF_DRIFT = 2.0


@dataclass(frozen=True)
class Atlas:
    """A latent's place is its standard form @ axes."""

    axes: np.ndarray  # dim × k
    landmarks: np.ndarray  # the places of some samples
    visits: np.ndarray  # how many samples lie nearest to each landmark
    weights: np.ndarray  # landmarks × outcomes
    base: np.ndarray  # the share of each outcome
    anchors: np.ndarray  # places worth aiming at, for each label in turn

    def survey(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each place: the chance of each outcome, and how many samples the study has near."""
        squares = squared_distances(places, self.landmarks)
        chances = self.base + _kernel(places, self.landmarks, squares) @ self.weights
        chances = np.maximum(chances, 1e-4)
        nearby = nearness(squares, _VISIT_WIDTH) @ self.visits
        return chances / chances.sum(axis=1, keepdims=True), nearby


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squares = a @ (-2 * b.T)
    squares += np.vecdot(a, a)[:, None]
    squares += np.vecdot(b, b)
    return np.abs(squares, out=squares)


def nearness(squares: np.ndarray, width: float) -> np.ndarray:
    return np.exp(np.maximum(squares * -(width**-2), -40))  # smaller values would be slow denormals


def current_atlas(x: np.ndarray, outcomes: np.ndarray, relevance: np.ndarray) -> Atlas:
    """The atlas of all rows, or of the later ones where those predict the very latest better."""
    latest = len(x) - min(len(x) // 8, 256)

    def errors(start: int) -> np.ndarray:
        atlas = _fit(x[start:latest], outcomes[start:latest], relevance)
        return np.square(atlas.survey(x[latest:] @ atlas.axes)[0] - outcomes[latest:]).sum(axis=1)

    start, longer = 0, None
    while latest - start >= _FEWEST_TO_FORGET:
        later = latest - (latest - start) // 3
        longer, shorter = errors(start) if longer is None else longer, errors(later)
        if t_score(longer - shorter) < _SURE_OF_DRIFT:
            break
        start, longer = later, shorter
    return _fit(x[start:], outcomes[start:], relevance)


def _fit(x: np.ndarray, outcomes: np.ndarray, relevance: np.ndarray) -> Atlas:
    rng = np.random.default_rng(0)
    axes = deciding_axes(x, outcomes, relevance)
    # Rows of common outcomes are thinned, and weigh more for it. Rare ones come first.
    totals = outcomes.sum(axis=0)
    order = np.argsort(rng.exponential(size=len(x)) / (outcomes @ (1 / (totals + 1))))[:_MOST_ROWS]
    places, kept, base = (x @ axes)[order], outcomes[order], totals / len(x)
    stands_for = kept @ (totals / np.maximum(kept.sum(axis=0), 1e-3))

    landmarks = places[:_LANDMARKS].copy()
    squares = squared_distances(places, landmarks)
    kernel = _kernel(places, landmarks, squares)
    root = np.sqrt(stands_for, dtype=float)[:, None]
    design = kernel * root
    gram = design.T @ design + _PENALTY * kernel[:_LANDMARKS]
    gram += (1e-3 + 1e-9 * gram.diagonal().max()) * np.eye(len(gram))
    weights = np.linalg.solve(gram, design.T @ (root * (kept - base))).astype(np.float32)
    visits = np.bincount(squares.argmin(axis=1), stands_for, len(landmarks)).astype(np.float32)
    return Atlas(axes, landmarks, visits, weights, base, _anchors(places, kept, rng))


def _kernel(a: np.ndarray, b: np.ndarray, squares: np.ndarray) -> np.ndarray:
    kernel = np.sqrt(squares)
    kernel *= -1 / _KERNEL_WIDTH
    np.exp(kernel, out=kernel)
    kernel += a @ (_TREND * b.T)
    return kernel


def _anchors(places: np.ndarray, outcomes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Randomly weighted means of each label's samples.

    In a new prompt they find the label more often than the regression's own peak, which chases
    noise. The regression's job is to choose among them, and to veto a mean between two regions.
    """
    found = np.flatnonzero(outcomes[:, :OTHER].any(axis=0))
    if not len(found):
        return places[:_ANCHORS].copy()
    weights = rng.standard_exponential((_ANCHORS, len(places)), np.float32) + 1e-3
    weights *= outcomes.T[found[np.arange(_ANCHORS) % len(found)]]
    return weights @ places / weights.sum(axis=1, keepdims=True)
