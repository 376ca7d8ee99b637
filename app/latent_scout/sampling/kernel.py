"""Draws from q(u) ∝ φ(u) a(u), where a(u) = ε + (1 − ε) exp(−β D(u)) repels from the history."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np

from latent_scout.sampling.base import (
    RANDOM_WORK,
    Context,
    Draws,
    Method,
    parameter,
    pool_size,
    pool_work,
)
from latent_scout.sampling.repulsion import Repulsion, mean_kernel

_SINGLE_ATTEMPTS = 3  # most draws end here when d is large; the rest go on in blocks
_BLOCK = 64
_SCREEN = 32  # samples whose repulsion alone rules out most of a block


@dataclass(frozen=True)
class _KernelParams:
    sigma: float | Literal["auto"] = parameter(
        0.75, 'Repulsion radius in whitened units, from 1e-4 to 1e6; or "auto".'
    )
    beta: float = parameter(5.0, "Repulsion strength.", ge=0, le=1e6)
    epsilon: float = parameter(0.02, "The least acceptance weight.", ge=0, le=1)

    def __post_init__(self) -> None:
        if self.sigma != "auto" and not 1e-4 <= self.sigma <= 1e6:
            raise ValueError('sigma must be from 1e-4 to 1e6, or "auto"')

    def weight(self, density: float) -> float:
        return self.epsilon + (1 - self.epsilon) * math.exp(-self.beta * density)


@dataclass(frozen=True)
class RejectionParams(_KernelParams):
    max_rejection_attempts: int = parameter(500, "Attempts before the fallback.", ge=0, le=100_000)
    fallback_candidate_count: int = pool_size("The size of the fallback's pool.")


@dataclass(frozen=True)
class SirParams(_KernelParams):
    candidate_count: int = pool_size("The size of the pool that is resampled.")


Pick = tuple[np.ndarray, float, int, bool]  # u, D(u), attempts, whether the fallback chose it


def _reject(
    rng: np.random.Generator, repulsion: Repulsion, sigma: float, params: RejectionParams
) -> Pick:
    cap, attempts = params.max_rejection_attempts, 0
    while attempts < min(cap, _SINGLE_ATTEMPTS):
        attempts += 1
        u = rng.standard_normal((repulsion.dim,))
        density = repulsion.at_point(u, sigma)
        if rng.random() < params.weight(density):
            return u, density, attempts, False
    while attempts < cap:
        block = rng.standard_normal((min(_BLOCK, cap - attempts), repulsion.dim))
        thresholds = rng.random(len(block))
        # Part of the history gives an upper bound on each weight. Few candidates pass even that.
        least = repulsion.at(block, sigma, first=min(_SCREEN, repulsion.length))
        most = params.epsilon + (1 - params.epsilon) * np.exp(-params.beta * least)
        for row in (thresholds < most).nonzero()[0].tolist():
            density = repulsion.at_point(block[row], sigma)
            if thresholds[row] < params.weight(density):
                return block[row], density, attempts + row + 1, False
        attempts += len(block)
    return *_resample(rng, repulsion, sigma, params, params.fallback_candidate_count), cap, True


def _sir(rng: np.random.Generator, repulsion: Repulsion, sigma: float, params: SirParams) -> Pick:
    count = params.candidate_count
    return *_resample(rng, repulsion, sigma, params, count), count, False


def _resample(
    rng: np.random.Generator, repulsion: Repulsion, sigma: float, params: _KernelParams, count: int
) -> tuple[np.ndarray, float]:
    """One of `count` router draws, with a chance proportional to its weight."""
    pool = rng.standard_normal((count, repulsion.dim))
    density = repulsion.at(pool, sigma)
    # With no floor every weight may underflow, and then only their ratios matter.
    shift = 0 if params.epsilon else density.min()
    weights = params.epsilon + (1 - params.epsilon) * np.exp(-params.beta * (density - shift))
    totals = weights.cumsum()
    row = min(int(totals.searchsorted(rng.random() * totals[-1], side="right")), count - 1)
    return pool[row], float(density[row])


def draw(context: Context, params: Any, n: int, pick: Callable[..., Pick]) -> Draws:
    context, diagnostics = context.draft(), []
    for _ in range(n):
        rng, repulsion = context.stream.generator(context.next_id), Repulsion(context.history)
        sigma = repulsion.auto_sigma(rng, params.beta) if params.sigma == "auto" else params.sigma
        u, density, attempts, fallback = pick(rng, repulsion, sigma, params)
        context.history.append(u)
        weight = params.weight(density)
        diagnostics.append(
            {"attempts": attempts, "fallback": fallback, "weight": weight, "sigma": sigma}
        )
    return Draws(context.history.u[-n:], diagnostics)


def _scoring_work(params: _KernelParams, dim: int, length: int, candidates: float) -> float:
    pilots = 100 if params.sigma == "auto" else 0
    return (candidates + pilots) * (dim * RANDOM_WORK + length * (dim + RANDOM_WORK))


def _rejection_work(params: RejectionParams, dim: int, length: int) -> float:
    typical = (
        3.0 if params.sigma == "auto" else params.beta * length * mean_kernel(params.sigma, dim)
    )
    acceptance = max(params.epsilon, math.exp(-typical), 1e-9)
    attempts = min(1 / acceptance, params.max_rejection_attempts)
    fallback = pool_work(params.fallback_candidate_count, dim, length * (dim + RANDOM_WORK))
    chance = max((1 - acceptance) ** params.max_rejection_attempts, 1e-3)
    return _scoring_work(params, dim, length, attempts) + chance * fallback


def _sir_work(params: SirParams, dim: int, length: int) -> float:
    pool = pool_work(params.candidate_count, dim, length * (dim + RANDOM_WORK))
    return _scoring_work(params, dim, length, 0) + pool


def _notes(params: _KernelParams, dim: int) -> list[str]:
    if params.sigma == "auto" or (mean := mean_kernel(params.sigma, dim)) >= 0.005:
        return []
    return [
        f"sigma {params.sigma:g} is too small to repel anything in {dim} dimensions: the mean "
        f"kernel value between two draws is {mean:.1g}, so draws are iid in effect. "
        'Use sigma "auto", or the method "guided".'
    ]


KERNEL_REWEIGHTED = Method(
    name="kernel_reweighted",
    summary="Rejection sampling of the router, repelled from the history, with an SIR fallback.",
    params=RejectionParams,
    draw=partial(draw, pick=_reject),
    work=_rejection_work,
    notes=_notes,
)
KERNEL_SIR = Method(
    name="kernel_sir",
    summary="Sampling-importance-resampling with the same repulsion weights.",
    params=SirParams,
    draw=partial(draw, pick=_sir),
    work=_sir_work,
    notes=_notes,
)
