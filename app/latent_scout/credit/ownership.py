"""Who has visited each state so far: the two terms of a policy's credit, at every step."""

import numpy as np

from latent_scout.credit.visits import Visits


def ownership(visits: Visits, dtype: type = np.float64) -> tuple[np.ndarray, np.ndarray]:
    """Leave-one-out coverage and specialisation, each slots × teams.

    Leave-one-out counts the states that only this policy has visited through this step.
    Specialisation is 1 / (policies that have visited the step's state by now), averaged if the
    step has several states and 0 if it has none.
    """
    slots, teams = len(visits.slot_step), visits.teams
    cell, step, policy, is_first = _by_state_then_step(visits)
    slot = visits.first_slot.take(policy) + step
    target = (slot.reshape(teams, -1) * teams + np.arange(teams)[:, None]).ravel()

    new_cell = _changes(cell)
    new_moment = new_cell | _changes(step)
    arrivals = np.cumsum(is_first, dtype=np.int32)
    earlier_cells = np.maximum.accumulate(new_cell * (arrivals - 1))
    # Policies that arrive at the same step all count each other.
    moments = np.flatnonzero(new_moment)
    moment_size = np.diff(moments, append=len(cell))
    visitors = (arrivals - earlier_cells).take(moments + moment_size - 1)
    shares = np.bincount(target, np.repeat(1 / visitors, moment_size), slots * teams)
    per_slot: np.ndarray = np.maximum(np.bincount(visits.slot, minlength=slots), 1).astype(dtype)
    specialisation = shares.astype(dtype).reshape(slots, teams) / per_slot[:, None]

    # A state's first visitor owns it until a second one arrives.
    finders = np.flatnonzero(new_cell)
    rivals = np.flatnonzero(is_first & (arrivals - earlier_cells == 2))
    owners = np.flatnonzero(is_first).take(earlier_cells.take(rivals))
    still_running = step.take(rivals) < visits.lengths.take(policy.take(owners))
    lost_at = target.take(owners) + (step.take(rivals) - step.take(owners)) * teams
    change = np.bincount(target.take(finders), minlength=slots * teams)
    change -= np.bincount(lost_at[still_running], minlength=slots * teams)
    return visits.running_sum(change.astype(dtype).reshape(slots, teams)), specialisation


def _by_state_then_step(visits: Visits) -> tuple[np.ndarray, ...]:
    """Sorted visits: (team, state) as one cell, step, policy, and if it is the policy's first.

    The fields are packed into one integer, since NumPy sorts plain integers much faster than it
    orders by several keys.
    """
    step_bits = int(visits.lengths.max()).bit_length()
    policy_bits = len(visits.lengths).bit_length()
    low_bits = step_bits + policy_bits
    cells = visits.teams * visits.state_count
    integer = np.int32 if cells.bit_length() + low_bits < 31 else np.int64
    step_mask, policy_mask = (1 << step_bits) - 1, (1 << policy_bits) - 1

    key: np.ndarray = visits.state.T.astype(integer, order="C")
    key += np.arange(visits.teams, dtype=integer)[:, None] * visits.state_count
    key <<= low_bits
    key |= (visits.slot_policy << step_bits | visits.slot_step).astype(integer)[visits.slot]
    key.sort()
    pair = key >> step_bits
    is_first = _changes(pair.ravel()).reshape(key.shape)
    moment = (key >> low_bits << step_bits) | (key & step_mask)
    key = (moment << policy_bits | (pair & policy_mask)) << 1 | is_first
    key.sort()
    key = key.ravel()
    step = key >> (policy_bits + 1) & step_mask
    return key >> (low_bits + 1), step, key >> 1 & policy_mask, (key & 1).astype(bool)


def _changes(values: np.ndarray) -> np.ndarray:
    """True where a run of equal values starts."""
    changed = np.ones(len(values), dtype=bool)
    np.not_equal(values[1:], values[:-1], out=changed[1:])
    return changed
