"""`p_new`: the chance that a round's next draw finds a new label, learned from other rounds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.maths import logistic
from latent_scout.sampling.guided.rounds import Rounds
from latent_scout.sampling.guided.table import Table

_FEWEST_ROUNDS, _FEWEST_ROWS = 4, 48
_BIN_EDGES = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7)
_DOUBT, _TURN_DOUBT = 1.0, 0.3  # prior standard deviations of the weights


@dataclass(frozen=True)
class Hazard:
    rows: int  # that it was fitted on
    rates: dict[str, float]  # how often a draw finds each label, in rounds that still lack it
    total_rate: float
    weights: tuple[float, ...]
    by_turn: tuple[float, ...]  # since the first draw of a batch, for one, is its best
    bins: tuple[tuple[float, float, int], ...]  # predicted, observed and count, on held-out rounds

    def chance(self, labelled: int, counts: Mapping[str, int]) -> float:
        rates, tallies = self.rates, list(counts.values())
        found = counts if len(counts) < len(rates) else filter(counts.__contains__, rates)
        lacking = max(self.total_rate - sum([rates.get(label, 0.0) for label in found]), 0.0)
        features = _features(math, labelled, sum(tallies), len(counts), tallies.count(1), lacking)
        logit = sum([w * x for w, x in zip(self.weights, features, strict=True)])
        logit += self.by_turn[labelled % tuning.STRETCH]
        return _hedged(0.5 + 0.5 * math.tanh(logit / 2), self.rows)


def fit_hazard(table: Table) -> Hazard | None:
    rounds = table.rounds
    if len(table) < _FEWEST_ROWS or rounds.count < _FEWEST_ROUNDS:
        return None
    found, odd = table.sum_of_finds(), rounds.of_row % 2 == 1
    # Each half of the rounds is described by the other half's rates, as a new round would be.
    (even_finds, even_tries), (odd_finds, odd_tries) = (
        _finds_and_tries(table, half) for half in (~odd, odd)
    )
    lacking = np.where(
        odd,
        _lacking(table, even_finds / (even_tries + 1)),
        _lacking(table, odd_finds / (odd_tries + 1)),
    )
    repeats = Rounds(table.finds).earlier  # of each mention
    changes = (repeats >= 0, repeats == 0, 1 * (repeats == 0) - (repeats == 1))
    tallies = (rounds.before(np.bincount(table.rows, each, len(table))) for each in changes)
    known = np.column_stack(_features(np, rounds.earlier, *tallies, lacking))
    # A study gets better as it learns. This term absorbs that, and is 0 for the newest rounds.
    begun = rounds.previous(len(table))
    age = np.log((begun + _FEWEST_ROWS) / (begun.max() + _FEWEST_ROWS))
    turns = np.eye(tuning.STRETCH)[rounds.earlier % tuning.STRETCH]
    features, new = np.column_stack([known, turns, age]), found > 0
    doubts = np.r_[3, [_DOUBT] * (known.shape[1] - 1), [_TURN_DOUBT] * (tuning.STRETCH + 1)]

    def weights(rows: np.ndarray | slice) -> np.ndarray:
        return logistic(features[rows], new[rows], 0 * doubts, doubts)

    held_out = np.where(odd, features @ weights(~odd), features @ weights(odd))
    rates = (even_finds + odd_finds) / (even_tries + odd_tries + 2)
    fitted = weights(slice(None)).tolist()
    return Hazard(
        len(table),
        dict(zip(table.names, rates.tolist(), strict=True)),
        float(rates.sum()),
        tuple(fitted[: known.shape[1]]),
        tuple(fitted[known.shape[1] : -1]),
        _bins(_hedged(expit(held_out), len(table)), new),
    )


def _hedged(chance: Any, rows: int) -> Any:
    """A young study's weights are unsure, and its lowest forecasts would come out too low."""
    return (rows * chance + tuning.STRETCH) / (rows + 2 * tuning.STRETCH)


def _features(maths: Any, labelled: Any, *tallies: Any) -> tuple[Any, ...]:
    """Of numbers with `math`, which is quicker for one session, or of arrays with `numpy`."""
    mentions, distinct, singles, lacking = tallies
    return (
        labelled * 0 + 1,
        maths.log1p(labelled),
        1 / (1 + labelled),
        maths.log1p(distinct),
        maths.log1p(singles),
        maths.log1p(mentions - distinct),
        maths.log1p((labelled - distinct) * (labelled > distinct)),
        maths.log(lacking + tuning.SLIP),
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


def _bins(predicted: np.ndarray, outcome: np.ndarray) -> tuple[tuple[float, float, int], ...]:
    bins = np.searchsorted(_BIN_EDGES, predicted)
    sums = (np.bincount(bins, values).tolist() for values in (predicted, outcome, None))
    return tuple((p / n, o / n, n) for p, o, n in zip(*sums, strict=True) if n)
