"""A study's samples as a fit takes them: in the frame, and with the names, that prompts share."""

from dataclasses import dataclass, replace

import numpy as np

from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.dependence import (
    across_rounds,
    beyond_distance,
    beyond_radius,
    sure_for,
)
from latent_scout.sampling.guided.frame import Frame
from latent_scout.sampling.guided.maths import t_score
from latent_scout.sampling.guided.rounds import FEWEST_TO_COMPARE, Rounds
from latent_scout.sampling.guided.subspace import Subspace, deciding_subspace, prior_relevance
from latent_scout.sampling.guided.table import INVALID, Table


@dataclass(frozen=True)
class Samples:
    frame: Frame
    x: np.ndarray  # the standard form of each latent
    u: np.ndarray
    relevance: np.ndarray  # of each coordinate
    table: Table  # its rounds are cut into stretches; it has no names unless they are shared
    agreement: float  # the score of the prompts' agreeing on where named and invalid decodes lie

    @classmethod
    def of(cls, evidence: Evidence) -> "Samples":
        rounds = Rounds(evidence.rounds)
        table = Table.of(evidence.labels, rounds.cut(tuning.STRETCH))
        folds = rounds if rounds.count >= FEWEST_TO_COMPARE else table.rounds
        recurs = np.bincount(table.codes[table.firsts])[: len(table.names)] > 1
        outcomes = table.outcomes[:, np.append(recurs, [False, True])]
        trends = beyond_radius(outcomes, evidence.u)

        # A decoder sees z, and tends to read the widest coordinates. Other choices must be earned.
        frames = [Frame.of(evidence, rounds, relative) for relative in (False, True)]
        forms, relevance = (
            [f.standardise(evidence) for f in frames],
            prior_relevance(frames[0].scale),
        )
        by_z, by_u = (_errors(form * relevance, trends, rounds) for form in forms)
        best = int(t_score(by_z - by_u) > tuning.SURE / 2)
        frame, x = frames[best], forms[best]
        favoured, equal = (across_rounds(form, trends, folds) for form in (x * relevance, x))
        if equal > max(favoured + 1, sure_for(len(table)) / 2):
            relevance = np.ones_like(relevance)

        if _names_agree(x * relevance, outcomes[:, :INVALID], evidence.u, table, folds):
            return cls(frame, x, evidence.u, relevance, table, max(favoured, equal))
        score = across_rounds(x * relevance, trends[:, INVALID:], folds)
        return cls(frame, x, evidence.u, relevance, replace(table, names=()), score)

    def subspace(self, rows: np.ndarray | slice = slice(None)) -> Subspace:
        x = self.table.rounds.centred(self.x)
        return deciding_subspace(x[rows], self.table.groups[rows], self.relevance)

    def pair_agreement(self) -> float:
        """The score of each half of the rounds' finding the directions that matter to the other."""
        odd = self.table.rounds.of_row % 2 == 1
        if not odd.any():
            return 0
        axes = [self.subspace(half).axes for half in (odd, ~odd)]
        places = np.zeros((len(odd), tuning.KINDS), np.float32)
        for half, each in zip((~odd, odd), axes, strict=True):
            places[half, : each.shape[1]] = self.x[half] @ each
        return beyond_distance(places, self.u, self.table)


def _errors(x: np.ndarray, trends: np.ndarray, rounds: Rounds) -> np.ndarray:
    """Of each row, if the slopes that hold within rounds are taken to hold between them too."""
    along = (x @ (rounds.centred(x).T @ trends)).astype(float)
    fitted = along @ np.linalg.lstsq(along.T @ along, along.T @ trends)[0]
    return np.square(fitted - trends).sum(axis=1)


def _names_agree(
    x: np.ndarray, recurring: np.ndarray, u: np.ndarray, table: Table, folds: Rounds
) -> bool:
    """Does a name lie the same way in separate prompts? Until that can be told, does it recur?"""
    if not recurring.size:
        return table.rounds.count == 1 and bool(table.names)
    if len(table) < 4 * tuning.STRETCH:
        return True
    trends = np.zeros_like(recurring)
    trends[table.valid] = beyond_radius(recurring[table.valid], u[table.valid])
    return across_rounds(x, trends, folds) > sure_for(len(table))
