"""How a study's coverage compares with a baseline's, and how many decodes that saves."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from latent_scout.coverage.contrast import Contrast, Means
from latent_scout.coverage.curves import Curves, common_k, shown_ks
from latent_scout.coverage.equal_total import at_equal_total, is_unequal
from latent_scout.coverage.saving import headline, saving, verdict
from latent_scout.coverage.student import estimate

SIDES = ("study", "baseline")
_NO_FIGURES = dict.fromkeys(("test", "saving", "solved", "verdict"))


def compare(study: Curves, baseline: Curves, k: int | None = None) -> dict[str, Any]:
    """`k` sets the budget of `test` and `saving`.

    Every figure but `equal_total` is of one fixed set of prompts, which all reach the budget.
    `stopped_early` says that so many were left out for being short that no interval would hold.
    """
    whole = [study, baseline]
    shared = _on_shared_prompts(whole)
    # Pairing leaves the other prompts out, which is a bad trade where few are shared.
    smaller, larger = sorted(len(side.distinct_prompts) for side in whole)
    paired = len(shared[0].distinct_prompts) >= max(min(2, larger), smaller / 2) > 0
    sides = shared if paired else whole
    budgets = k or common_k(sides[0].lengths), common_k(sides[1].lengths)
    kept = [side.where(side.lengths >= cut) for side, cut in zip(sides, budgets, strict=True)]
    stopped_early = any(map(_is_biased, sides, kept))
    unequal = all(sides) and (stopped_early or any(map(is_unequal, sides)))
    if paired:
        kept = _on_shared_prompts(kept)
    result = {
        "paired": paired,
        "stopped_early": stopped_early,
        "runs": both(len(np.unique(side.runs)) for side in kept),
        "sessions": both(len(side.distinct_prompts) for side in kept),
        "left_out": both(len(side) - len(own) for side, own in zip(whole, kept, strict=True)),
        "equal_total": at_equal_total(sides[0], sides[1], paired) if unequal else None,
    }
    if not all(kept):
        return result | _NO_FIGURES | {"curves": both([[], []]), "by_k": []}
    return result | _figures(kept[0], kept[1], budgets, paired, stopped_early, k)


def both(values: Iterable[Any]) -> dict[str, Any]:
    return dict(zip(SIDES, values, strict=True))


def _on_shared_prompts(sides: list[Curves]) -> list[Curves]:
    return [own.on(other.distinct_prompts) for own, other in (sides, sides[::-1])]


def _is_biased(side: Curves, kept: Curves) -> bool:
    """A prompt may have stopped because it was lucky. Leaving out m of n then shifts the mean by
    up to about 2m/√n standard errors, which does no harm while m is under √n / 3."""
    return len(side) - len(kept) > math.sqrt(len(side)) / 3


def _figures(
    study: Curves,
    baseline: Curves,
    budgets: tuple[int, int],
    paired: bool,
    biased: bool,
    chosen_k: int | None,
) -> dict[str, Any]:
    tested, sides = min(budgets), (study, baseline)
    ks, decodes = shown_ks(budgets[0], tested), list(range(1, budgets[1] + 1))
    tables = study.at(ks), baseline.at(decodes)
    own, other = map(Means, sides, tables)
    contrast = Contrast(own, other, paired, biased)
    rows: list[dict[str, Any]] = [
        {
            "k": k,
            "coverage": float(own.mean[i]),
            "difference": contrast.difference(i, k - 1) if k <= tested else None,
            "saving": saving(k, own.mean[i], np.array(decodes), gaps, margins),
        }
        for i, (k, gaps, margins) in enumerate(
            zip(ks, contrast.gaps, contrast.margins, strict=True)
        )
    ]
    test = contrast.test(ks.index(tested), tested - 1)
    chosen = rows[-1]["saving"] if chosen_k else headline(rows)
    own_solved, other_solved = (Means(side, side.at([tested]) > 0) for side in sides)
    return {
        "curves": both(map(_curve, (own, other), tables, (ks, decodes))),
        "test": {"name": contrast.test_name, "k": tested, **test},
        "saving": chosen,
        "verdict": verdict(chosen, test["difference"]),
        "by_k": rows,
        "solved": {
            "k": tested,
            **both(float(side.mean[0]) for side in (own_solved, other_solved)),
            **Contrast(own_solved, other_solved, paired, biased).test(),
        },
    }


def _curve(means: Means, table: np.ndarray, ks: list[int]) -> list[dict[str, Any]]:
    """Points as `mean_curve` gives them."""
    shown, margins = set(shown_ks(ks[-1])), means.margins()
    solved = np.minimum(means.curves.weights @ (table > 0), 1)
    counted = {"sessions": len(means.by_prompt), "common": True}
    return [
        {"k": k, **estimate(means.mean[i], margins[i], 0), **counted, "solved": float(solved[i])}
        for i, k in enumerate(ks)
        if k in shown
    ]
