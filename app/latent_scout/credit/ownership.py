"""Who has visited each state so far: the two terms of a policy's credit, at every step."""

from itertools import pairwise

import numpy as np

from latent_scout.credit.visits import Visits


def ownership(visits: Visits, dtype: type = np.float64) -> tuple[np.ndarray, np.ndarray]:
    """Leave-one-out coverage and specialisation, each slots × teams.

    Leave-one-out counts the states that only this policy has visited through this step.
    Specialisation is 1 / (policies that have visited the step's state by now), averaged if the
    step has several states and 0 if it has none.
    """
    never = visits.lengths.max()
    step = visits.slot_step[visits.slot].astype(np.min_scalar_type(never)).repeat(visits.teams)
    visitors, own_arrival, rival_arrival = _arrivals(visits, step, never)
    special = visits.slot_means(np.reciprocal(visitors, dtype=dtype))

    # A policy owns a state from its first visit until a rival's, if its rollout lasts so long.
    found = (own_arrival == step) & (step < rival_arrival)
    change = visits.slot_sums(found.astype(dtype))
    length = visits.lengths[visits.slot_policy[visits.slot]].astype(step.dtype)
    (lost,) = (found & (rival_arrival < length.repeat(visits.teams))).nonzero()
    visit, team = np.divmod(lost, visits.teams)
    slot = visits.slot.take(visit) + (rival_arrival.take(lost) - step.take(lost))
    np.subtract.at(change.ravel(), slot * visits.teams + team, dtype(1))
    return visits.running_sum(change), special


def _arrivals(visits: Visits, step: np.ndarray, never: int) -> tuple[np.ndarray, ...]:
    """For each visit: the visitors by then, and when its policy and a rival first came.

    One table of arrivals serves each policy in turn, so memory does not grow with their number.
    """
    cell = visits.cells.ravel()
    table = np.full(visits.teams * visits.state_count, never, step.dtype)
    visitors = np.zeros(len(cell), np.min_scalar_type(len(visits.lengths)))
    own_arrival, rival_arrival = np.empty_like(step), np.full_like(step, never)
    starts = np.searchsorted(visits.slot, visits.first_slot) * visits.teams
    for start, end in pairwise([*starts.tolist(), len(cell)]):
        own = slice(start, end)
        np.minimum.at(table, cell[own], step[own])
        arrival = table.take(cell)
        table.fill(never)
        visitors += (arrival <= step).view(np.uint8)
        own_arrival[own], arrival[own] = arrival[own], never
        np.minimum(rival_arrival, arrival, out=rival_arrival)
    return visitors, own_arrival, rival_arrival
