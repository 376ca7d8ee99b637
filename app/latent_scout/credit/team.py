"""Credit for one team with any labels as states and rollouts of any lengths."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from latent_scout.credit.allocation import CreditSettings, credit_weights, redistribute
from latent_scout.credit.ownership import ownership
from latent_scout.credit.summary import pooled_entropy, redundancy
from latent_scout.credit.visits import Layout, Visits
from latent_scout.errors import InvalidInput

MAX_POLICIES = 1_024
MAX_STEPS = 250_000  # over all policies
MAX_LABELS = 500_000  # over all steps
MAX_REWARD = 1e300  # so that a step's total stays finite

States = Sequence[Sequence[tuple[Hashable, ...]]]


@dataclass(frozen=True)
class TeamCredit:
    leave_one_out: list[int]
    weights: list[list[float]]
    rewards: list[list[float]] | None
    support: int
    entropy: float
    overlap: float
    unique_fraction: float


def team_credit(states: States, rewards: Sequence[Sequence[float]] | None = None) -> TeamCredit:
    """Credit for policies × steps, where each step is a tuple of the labels that it covers.

    `weights` and `rewards` have the shape of `states`. At each step the policies still running
    share a weight of 1 and that step's rewards. The others keep the states that they visited.
    """
    _check_size(states)
    given = None if rewards is None else _flat_rewards(rewards, states)
    visits = _number_labels(states)
    settings = CreditSettings()
    credit = settings.smoothed(visits, *ownership(visits))[:, 0]
    weights, shared = np.zeros_like(credit), np.zeros_like(credit)
    for slots in _stretches(visits.layout):
        weights[slots] = credit_weights(credit[slots], settings)
        if given is not None:
            shared[slots] = redistribute(given[slots], weights[slots])

    def by_policy(values: np.ndarray) -> list[list[float]]:
        return [row.tolist() for row in np.split(values, visits.layout.first_slot[1:])]

    entropy, support = pooled_entropy(visits)
    repeats = redundancy(visits)
    return TeamCredit(
        leave_one_out=repeats.leave_one_out[0].tolist(),
        weights=by_policy(weights),
        rewards=None if given is None else by_policy(shared),
        support=int(support[0]),
        entropy=float(entropy[0]),
        overlap=float(repeats.overlap[0]),
        unique_fraction=float(repeats.unique_fraction[0]),
    )


def _stretches(layout: Layout) -> Iterator[np.ndarray]:
    """Slots as running policies × steps, for each stretch of steps in which no rollout ends."""
    start = 0
    for end in np.unique(layout.lengths):
        yield layout.first_slot[layout.lengths >= end, None] + np.arange(start, end)
        start = end


def _number_labels(states: States) -> Visits:
    numbers: dict[Hashable, int] = {}
    slots, visited = [], []
    for slot, labels in enumerate(chain.from_iterable(states)):
        for label in dict.fromkeys(labels):
            slots.append(slot)
            visited.append(numbers.setdefault(label, len(numbers)))
    lengths = np.array([len(rollout) for rollout in states])
    state = np.array(visited, dtype=np.int64)[:, None]
    return Visits(Layout(lengths, np.array(slots, dtype=np.int64)), state, max(len(numbers), 1))


def _check_size(states: States) -> None:
    def at_most(limit: int, count: int, things: str) -> None:
        if count > limit:
            problem = f"{count:,} {things} are over the limit of {limit:,}; send fewer"
            raise InvalidInput(problem, "states")

    if not len(states):
        raise InvalidInput("there are no policies; send one list of states for each", "states")
    at_most(MAX_POLICIES, len(states), "policies")
    at_most(MAX_STEPS, sum(map(len, states)), "steps in all")
    if not all(isinstance(step, tuple) for step in chain.from_iterable(states)):
        raise InvalidInput("each step must be a tuple of labels, such as ('a',)", "states")
    at_most(MAX_LABELS, sum(map(len, chain.from_iterable(states))), "labels in all")


def _flat_rewards(rewards: Sequence[Sequence[float]], states: States) -> np.ndarray:
    if len(rewards) != len(states):
        problem = f"expected {len(states)} lists, one for each policy, but got {len(rewards)}"
        raise InvalidInput(problem, "rewards")
    for policy, (row, rollout) in enumerate(zip(rewards, states, strict=True)):
        if len(row) != len(rollout):
            problem = f"expected {len(rollout)} rewards, one for each state, but got {len(row)}"
            raise InvalidInput(problem, f"rewards[{policy}]")
        for step, reward in enumerate(row):
            if not 0 <= reward <= MAX_REWARD:
                problem = f"must be a number from 0 to {MAX_REWARD:g}; shift or rescale the rewards"
                raise InvalidInput(problem, f"rewards[{policy}][{step}]")
    return np.fromiter(chain.from_iterable(rewards), dtype=np.float64)
