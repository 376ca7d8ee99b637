"""The diagnosis's tests. They are stricter than a fit's, since a person will act on them."""

from typing import NamedTuple

import numpy as np

from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.atlas import fit_atlas
from latent_scout.sampling.guided.dependence import (
    across_rounds,
    beyond_distance,
    beyond_radius,
    surprises,
    within_rounds,
)
from latent_scout.sampling.guided.maths import lengths, squared_distances
from latent_scout.sampling.guided.recency import latest, subset
from latent_scout.sampling.guided.rounds import FEWEST_TO_COMPARE, Rounds
from latent_scout.sampling.guided.samples import Samples
from latent_scout.sampling.guided.table import Table

_SURE = tuning.SURE + 0.5
_FEWEST_TO_DENY = 200  # samples that are invalid, or repeat a label of their round


class Verdict(NamedTuple):
    """None stands for too little to tell."""

    depends_on_latent: bool | None = None
    shared_between_prompts: bool | None = None
    names_shared: bool | None = None
    directions: int | None = None


def verdict(evidence: Evidence, table: Table) -> Verdict:
    samples, rounds = Samples.of(evidence), table.rounds
    x, comparable = samples.x * samples.relevance, rounds.count >= FEWEST_TO_COMPARE
    surprise = surprises(table.outcomes, rounds)
    finders = np.bincount(table.codes[table.firsts])[table.codes[table.firsts]]
    # A name that only its own prompt uses comes again in that prompt's other rounds, at most.
    is_local = comparable and table.valid.any() and np.mean(finders > rounds.count / 16 + 1) < 0.2
    names = False if is_local else None

    has_trend = across_rounds(x, beyond_radius(surprise, evidence.u), rounds) > _SURE
    if has_trend and samples.table.names and not is_local:
        return Verdict(True, comparable or None, comparable or None, _direction_count(samples))
    if has_trend or (comparable and _kinds_carry_over(latest(evidence)) > _SURE):
        return Verdict(True, comparable or None, False if comparable else None)

    repeated = np.count_nonzero((table.rarity < 1) & (rounds.later > 0))
    enough = repeated >= max(_FEWEST_TO_DENY, 2 * x.shape[1])
    radii = lengths(evidence.u.astype(float))
    within = max(within_rounds(form, table) for form in (x, samples.x))
    if max(within, across_rounds(radii - radii.mean(), surprise, rounds)) > _SURE:
        return Verdict(True, False if enough and comparable else None, names)
    return Verdict(False, False, names, 0) if enough else Verdict(names_shared=names)


def _kinds_carry_over(evidence: Evidence) -> float:
    """The score of each half's hidden kinds, at telling which samples of the other are alike."""
    rounds = Rounds(evidence.rounds)
    odd = rounds.of_row % 2 == 1
    kinds = np.zeros((len(odd), tuning.MEMBERS * tuning.KINDS), np.float32)
    for known in (odd, ~odd) if odd.any() else ():
        samples = Samples.of(subset(evidence, np.flatnonzero(known)))
        atlas = fit_atlas(samples, samples.subspace().axes)
        places = atlas.frame.standardise(evidence)[~known] @ atlas.axes
        kinds[~known] = atlas.survey(places.T)[1].reshape(kinds.shape[1], -1).T
    table = Table.of(evidence.labels, rounds.cut(tuning.STRETCH))
    return beyond_distance(np.sqrt(kinds), evidence.u, table)


def _direction_count(samples: Samples) -> int:
    """The fewest axes on which neighbours predict other rounds' labels nearly as well as on any.

    Counting significant slopes would overstate it: guided draws come in clusters, which idle
    directions help a linear fit to tell apart.
    """
    outcomes, half = samples.table.outcomes, samples.table.rounds.folds(2) == 0
    places = samples.x @ samples.subspace(half).axes
    known, asked = (np.flatnonzero(rows)[-tuning.ROWS // 4 :] for rows in (half, ~half))
    targets = (outcomes - outcomes.mean(axis=0)) / np.sqrt(outcomes.sum(axis=0) + 4)
    squares, skills = np.zeros((len(asked), len(known)), np.float32), []
    neighbours = min(tuning.KINDS, len(known) - 1)
    for axis in places.T[:, None]:
        squares += squared_distances(axis[:, asked], axis[:, known])
        nearest = squares.argpartition(neighbours)[:, :neighbours]
        skills.append(np.vdot(targets[known[nearest]].mean(axis=1), targets[asked]))
    return 1 + int(np.argmax(np.array(skills) >= 0.93 * max(skills)))
