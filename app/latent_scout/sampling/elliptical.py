"""Inverse elliptical reranking: of K router draws, the one with the largest uᵀ V⁻¹ u."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from latent_scout.sampling.base import (
    Context,
    Diagnostics,
    Draws,
    Method,
    parameter,
    pool_size,
    pool_work,
)
from latent_scout.sampling.design import InverseDesign
from latent_scout.sampling.history import History

ANGULAR_EPSILON = 1e-12


@dataclass(frozen=True)
class EllipticalParams:
    candidate_count: int = pool_size("How many router draws compete for each sample (K).")
    ridge: float = parameter(1.0, "λ in V = λI + Σ u uᵀ.", ge=1e-6, le=1e12)


def draw(context: Context, params: EllipticalParams, n: int, angular: bool) -> Draws:
    context = context.draft()
    history = context.history
    features = _directions if angular else np.asarray
    design = _kept_design(history, params, angular)
    diagnostics: list[Diagnostics] = []
    for _ in range(n):
        if design is None or not design.extend(features(history.u[design.count :])):
            design = InverseDesign(features(history.u), params.ridge)
        rng = context.stream.generator(context.next_id)
        candidates = rng.standard_normal((params.candidate_count, history.dim))
        bonuses = design.bonuses(features(candidates))
        best = bonuses.argmax()
        history.append(candidates[best])
        diagnostics.append({"attempts": len(candidates), "bonus": float(bonuses[best])})
    history.memo[_memo_key(angular)] = design
    return Draws(history.u[-n:], diagnostics)


def _directions(u: np.ndarray) -> np.ndarray:
    return u / (np.sqrt(np.vecdot(u, u)) + ANGULAR_EPSILON)[:, None]


def _memo_key(angular: bool) -> str:
    return "angular design" if angular else "design"


def _kept_design(history: History, params: EllipticalParams, angular: bool) -> InverseDesign | None:
    design = history.memo.get(_memo_key(angular))
    return design if design is not None and design.ridge == params.ridge else None


def _setup_work(params: EllipticalParams, history: History, angular: bool) -> float:
    design = _kept_design(history, params, angular)
    if design is not None and len(history) - design.count <= 1:
        return 0
    return 3 * len(history) * history.dim * min(len(history), history.dim)


def _method(name: str, summary: str, angular: bool) -> Method:
    return Method(
        name=name,
        summary=summary,
        params=EllipticalParams,
        draw=partial(draw, angular=angular),
        work=lambda params, dim, length: pool_work(
            params.candidate_count, dim, dim * min(dim, length)
        ),
        setup_work=partial(_setup_work, angular=angular),
    )


ELLIPTICAL = _method(
    "elliptical",
    "The candidate that the history's directions explain least. It favours the tails.",
    angular=False,
)
ELLIPTICAL_ANGULAR = _method(
    "elliptical_angular",
    "The same on directions alone, so that a large radius earns nothing.",
    angular=True,
)
