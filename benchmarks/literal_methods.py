"""The reference methods, written straight from their formulas, with nothing of the product's.

The tests check the product against them, and samplers.py times it against them.
"""

import numpy as np


def elliptical_bonus(candidates, history, ridge=1.0, angular=False):
    if angular:
        candidates = candidates / (np.linalg.norm(candidates, axis=1, keepdims=True) + 1e-12)
        history = history / (np.linalg.norm(history, axis=1, keepdims=True) + 1e-12)
    design = ridge * np.eye(history.shape[1]) + history.T @ history
    return np.sum((candidates @ np.linalg.inv(design)) * candidates, axis=1)


def elliptical(rng, history, candidate_count=64, ridge=1.0, angular=False):
    candidates = rng.standard_normal((candidate_count, history.shape[1]))
    return candidates[np.argmax(elliptical_bonus(candidates, history, ridge, angular))]


def kernel_weight(u, history, sigma=0.75, beta=5.0, epsilon=0.02):
    density = np.sum(np.exp(-np.sum((u - history) ** 2, axis=1) / (2 * sigma**2)))
    return epsilon + (1 - epsilon) * np.exp(-beta * density)


def kernel_sir(rng, history, candidate_count=64, **kernel):
    pool = rng.standard_normal((candidate_count, history.shape[1]))
    weights = np.array([kernel_weight(u, history, **kernel) for u in pool])
    return pool[rng.choice(candidate_count, p=weights / weights.sum())]


def kernel_reweighted(
    rng, history, max_rejection_attempts=500, fallback_candidate_count=64, **kernel
):
    for _ in range(max_rejection_attempts):
        u = rng.standard_normal(history.shape[1])
        if rng.random() < kernel_weight(u, history, **kernel):
            return u
    return kernel_sir(rng, history, fallback_candidate_count, **kernel)
