"""The few directions of the latent space that decide the label."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.maths import TINY
from latent_scout.sampling.guided.rounds import group_sums


class Subspace(NamedTuple):
    axes: np.ndarray  # dim × k: orthogonal, strongest first, each as long as its direction matters
    # rows × k: how far each row's own label pulled its place, which at large d is most of the way.
    pulls: np.ndarray


def prior_relevance(widths: np.ndarray) -> np.ndarray:
    """A trained router tends to be widest along the coordinates that its decoder reads."""
    relevance = np.square((widths / np.median(widths)).clip(1 / 4, 4))
    return (relevance / np.sqrt(np.mean(relevance**2))).astype(np.float32)


def deciding_subspace(x: np.ndarray, groups: np.ndarray, relevance: np.ndarray) -> Subspace:
    """The directions along which groups of rows differ by more than noise. x is centred."""
    dim, operator = x.shape[1], ridge_operator(x, relevance)
    # Scaled so that a rare label has a say, and a single sample not too much.
    say = (np.bincount(groups) + 4).astype(np.float32) ** -0.5
    slopes = say[:, None] * group_sums(groups, operator)
    directions, mixes, signal = _principal(slopes)
    noise = np.square(say[groups, None] * (operator @ directions)).sum(axis=0)
    strengths = np.sqrt(signal / (signal + dim**0.5 * noise + TINY))
    strengths /= np.linalg.norm(strengths) + TINY

    likeliest = np.argsort(-relevance, kind="stable")[: tuning.KINDS]
    spare = np.zeros((dim, len(likeliest)), np.float32)
    spare[likeliest, np.arange(len(likeliest))] = tuning.SPARE * relevance[likeliest] / dim**0.5
    axes, turn, squares = _principal(np.hstack([directions * strengths, spare]).T)
    size = np.sqrt(squares.sum()) + TINY

    # The learned part of the axes is a ridge fit to these targets, so leverage gives the pulls.
    targets = (say[:, None] * mixes * strengths / np.sqrt(signal + TINY))[groups]
    leverage = np.vecdot(x, operator)[:, None]
    pulls = leverage / (1 - leverage) * (targets - x @ directions * strengths)
    return Subspace(axes * np.sqrt(squares) / size, pulls @ turn[: len(signal)] / size)


def ridge_operator(x: np.ndarray, relevance: np.ndarray) -> np.ndarray:
    """rows × dim, such that the slopes of y are yᵀ @ it. A slope's prior size is its relevance."""
    x = x * relevance
    is_tall = len(x) >= x.shape[1]
    gram = x.T @ x if is_tall else x @ x.T
    identity = np.eye(len(gram), dtype=np.float32)
    gram += (tuning.RIDGE * x.shape[1] + 1e-5 * gram.trace()) * identity  # and float32's rounding
    inverse = cho_solve(cho_factor(gram), identity)
    return (x @ inverse if is_tall else inverse @ x) * relevance


def _principal(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The leading right and left singular vectors, and squared values, by the smaller Gram."""
    is_tall = len(rows) >= rows.shape[1]
    tall = rows if is_tall else rows.T
    squares, vectors = np.linalg.eigh(tall.T @ tall)
    squares, vectors = squares[::-1][: tuning.KINDS].clip(0), vectors[:, ::-1][:, : tuning.KINDS]
    others = tall @ vectors / np.sqrt(squares + 1e-6 * squares[0] + TINY)
    return (vectors, others, squares) if is_tall else (others, vectors, squares)
