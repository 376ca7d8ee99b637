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
    state, step, first_slot, is_first = _by_state_then_step(visits)
    slot = first_slot + step
    place = (slot * teams + np.arange(teams, dtype=slot.dtype)[:, None]).ravel()
    new_state = _changes(state)

    # Count each state's visitors as they arrive, starting again at the visit that finds a state.
    finders = new_state.nonzero()[0]
    arrivals = is_first.astype(np.int32)
    so_far = arrivals.cumsum(dtype=np.int32).take(finders)
    arrivals[finders[1:]] = so_far[:-1] - so_far[1:] + 1
    visitors = arrivals.cumsum(dtype=np.int32)

    # Policies that arrive at the same step all count each other: take the count at the last one.
    new_moment = new_state | _changes(step)
    at_end = np.append(visitors[:-1].compress(new_moment[1:]), visitors[-1:])
    moment = new_moment.astype(np.int32).cumsum(dtype=np.int32) - 1
    special: np.ndarray = np.zeros((slots, teams), dtype)
    np.add.at(special.ravel(), place, np.reciprocal(at_end, dtype=dtype).take(moment))
    special /= np.maximum(np.bincount(visits.slot, minlength=slots), 1).astype(dtype)[:, None]

    # A state's finder owns it until a second policy arrives.
    rivals = (is_first & (visitors == 2)).nonzero()[0]
    owners = finders.take(new_state.astype(np.int32).cumsum(dtype=np.int32).take(rivals) - 1)
    delay = step.take(rivals) - step.take(owners)
    still_running = delay < visits.steps_left.take(slot.take(owners))
    change: np.ndarray = np.zeros((slots, teams), dtype)
    np.add.at(change.ravel(), place.take(finders), dtype(1))
    np.add.at(change.ravel(), (place.take(owners) + delay * teams)[still_running], dtype(-1))
    return visits.running_sum(change), special


def _by_state_then_step(visits: Visits) -> tuple[np.ndarray, ...]:
    """Each team's visits in order: state, step, the policy's first slot, and if it is new there.

    The fields are packed into one integer, since NumPy sorts plain integers much faster than it
    orders by several keys.
    """
    step_bits = int(visits.lengths.max()).bit_length()
    policy_bits = len(visits.slot_step).bit_length()
    low_bits = step_bits + policy_bits + 1
    high_bits = max(visits.state_count, visits.teams).bit_length()
    integer = np.int32 if high_bits + low_bits < 32 else np.int64
    step_mask, policy_mask = (1 << step_bits) - 1, (1 << policy_bits) - 1

    key: np.ndarray = visits.state.T.astype(integer, order="C")
    key <<= low_bits
    policy = visits.first_slot[visits.slot_policy]
    key |= (policy << step_bits | visits.slot_step).astype(integer)[visits.slot]
    key.sort()  # by state, policy, step
    pair, step = key >> step_bits, key & step_mask
    key &= -1 << low_bits
    key |= (step << policy_bits | pair & policy_mask) << 1 | _changes(pair).reshape(key.shape)
    key.sort()  # by state, step, policy
    step = key >> (policy_bits + 1) & step_mask
    return key >> low_bits, step, key >> 1 & policy_mask, (key & 1).astype(bool).ravel()


def _changes(rows: np.ndarray) -> np.ndarray:
    """Flat, and true where a row or a run of equal values starts."""
    values = rows.ravel()
    changed = np.empty(rows.shape, dtype=bool)
    np.not_equal(values[1:], values[:-1], out=changed.ravel()[1:])
    changed[:, :1] = True
    return changed.ravel()
