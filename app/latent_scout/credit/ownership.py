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
    layout, teams = visits.layout, visits.teams
    step = np.empty(visits.state.shape, layout.step.dtype)
    step[:] = layout.step[:, None]
    visitors, own_arrival, rival_arrival = _arrivals(visits, step)
    special = layout.per_slot(1 / visitors.astype(dtype), mean=True)

    # A policy owns a state from its first visit until a rival's, if its rollout lasts so long.
    found = (own_arrival == step) & (step < rival_arrival)
    change = layout.per_slot(found.astype(np.min_scalar_type(-len(step) - 1)))
    length = layout.lengths[layout.policy].astype(step.dtype)[:, None]
    lost = np.flatnonzero(found & (rival_arrival < length))
    visit = lost // teams
    slot = layout.slot.take(visit) + (rival_arrival - step).take(lost)
    np.subtract.at(change.ravel(), lost + (slot - visit) * teams, change.dtype.type(1))
    return layout.accumulate(change).astype(dtype), special


def _arrivals(visits: Visits, step: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each visit: the visitors by then, and when its policy and a rival first came.

    One table of arrivals serves each policy in turn, so memory does not grow with their number.
    """
    layout, cell = visits.layout, visits.cells
    never = layout.longest
    table = np.full(visits.teams * visits.state_count, never, step.dtype)
    visitors = np.zeros(cell.shape, np.min_scalar_type(len(layout.lengths)))
    own_arrival, rival_arrival = np.empty_like(step), np.full_like(step, never)
    starts = layout.slot.searchsorted(layout.first_slot)
    for start, end in pairwise([*starts.tolist(), len(cell)]):
        own = slice(start, end)
        np.minimum.at(table, cell[own].ravel(), step[own].ravel())
        arrival = table.take(cell)
        table.fill(never)
        visitors += (arrival <= step).view(np.uint8)
        own_arrival[own], arrival[own] = arrival[own], never
        np.minimum(rival_arrival, arrival, out=rival_arrival)
    return visitors, own_arrival, rival_arrival
