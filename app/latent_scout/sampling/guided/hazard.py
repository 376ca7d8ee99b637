"""The chance that a round's next draw finds a new label, learned from the study's rounds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from latent_scout.sampling.guided.table import Table

_FEWEST_ROUNDS, _FEWEST_ROWS = 4, 48
_FLOOR = 0.01  # keeps the logarithm finite when a round lacks nothing
_BIN_EDGES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7)


@dataclass(frozen=True)
class Hazard:
    rates: dict[str, float]  # how often a draw finds each label, in rounds that still lack it
    total_rate: float
    weights: tuple[float, ...]
    bins: tuple[tuple[float, float, int], ...]  # predicted, observed and count, on held-out rounds

    def chance(self, labelled: int, counts: Mapping[str, int]) -> float:
        rates = self.rates
        found = counts if len(counts) < len(rates) else filter(counts.__contains__, rates)
        lacking = self.total_rate - sum([rates.get(label, 0.0) for label in found])
        features = _features(math, labelled, len(counts), max(lacking, 0.0))
        logit = sum([w * x for w, x in zip(self.weights, features, strict=True)])
        return 0.5 + 0.5 * math.tanh(logit / 2)


def fit_hazard(table: Table) -> Hazard | None:
    rounds = table.rounds
    if len(table.outcomes) < _FEWEST_ROWS or rounds.count < _FEWEST_ROUNDS:
        return None
    found = table.sum_of_finds()
    new, distinct = found > 0, rounds.before(found)
    # Each half of the rounds is described by the other half's rates, as a new round would be.
    odd = rounds.of_row % 2 == 1
    (even_finds, even_tries), (odd_finds, odd_tries) = (
        _finds_and_tries(table, half) for half in (~odd, odd)
    )
    lacking = np.where(
        odd,
        _lacking(table, even_finds / (even_tries + 1)),
        _lacking(table, odd_finds / (odd_tries + 1)),
    )
    # A study gets better as it learns. This term absorbs that, and is 0 for the newest rounds.
    begun = rounds.previous(len(new))
    age = np.log((begun + _FEWEST_ROWS) / (begun.max() + _FEWEST_ROWS))
    features = np.column_stack([*_features(np, rounds.earlier, distinct, lacking), age])
    held_out = np.empty(len(new))
    for half in (odd, ~odd):
        held_out[half] = expit(features[half] @ _logistic(features[~half], new[~half]))
    rates = (even_finds + odd_finds) / (even_tries + odd_tries + 2)
    return Hazard(
        dict(zip(table.names, rates.tolist(), strict=True)),
        float(rates.sum()),
        tuple(_logistic(features, new)[:-1].tolist()),
        _bins(held_out, new),
    )


def _features(maths: Any, labelled: Any, distinct: Any, lacking: Any) -> tuple[Any, ...]:
    """Of numbers with `math`, which is quicker for one session, or of arrays with `numpy`."""
    return (
        labelled * 0 + 1,
        maths.log1p(labelled),
        1 / (1 + labelled),
        maths.log1p(distinct),
        maths.log((labelled - distinct) * (labelled > distinct) + 1),
        maths.log(lacking + _FLOOR),
    )


def _finds_and_tries(table: Table, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each named label, the rounds that found it, and the draws made while it was lacking."""
    firsts = table.firsts[rows[table.rows[table.firsts]]]
    named = len(table.names)
    codes = table.codes[firsts].clip(max=named)
    spared = np.bincount(codes, table.rounds.later[table.rows[firsts]], named + 1)[:named]
    return np.bincount(codes, minlength=named + 1)[:named], rows.sum() - spared


def _lacking(table: Table, rates: np.ndarray) -> np.ndarray:
    """The summed rates of the labels that each row's round lacked when it was drawn."""
    gained = np.append(rates, 0)[table.codes[table.firsts].clip(max=len(rates))]
    return (rates.sum() - table.rounds.before(table.sum_of_finds(gained))).clip(min=0)


def _logistic(features: np.ndarray, outcome: np.ndarray) -> np.ndarray:
    """Newton's method, with a weak ridge so that separable data stay finite."""
    ridge = 0.3 * np.eye(features.shape[1])
    weights = np.zeros(features.shape[1])
    for _ in range(12):
        chance = expit(features @ weights)
        curvature = (features.T * (chance * (1 - chance))) @ features + ridge
        step = np.linalg.solve(curvature, features.T @ (outcome - chance) - ridge @ weights)
        weights += step
        if np.abs(step).max() < 0.05:
            break
    return weights


def _bins(predicted: np.ndarray, outcome: np.ndarray) -> tuple[tuple[float, float, int], ...]:
    bins = np.searchsorted(_BIN_EDGES, predicted)
    sums = (np.bincount(bins, values).tolist() for values in (predicted, outcome, None))
    return tuple((p / n, o / n, n) for p, o, n in zip(*sums, strict=True) if n)
