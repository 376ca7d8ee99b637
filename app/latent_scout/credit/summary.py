"""What a team covered over its whole rollout."""

from typing import NamedTuple

import numpy as np

from latent_scout.credit.visits import Visits


class Redundancy(NamedTuple):
    leave_one_out: np.ndarray  # teams × policies
    overlap: np.ndarray  # teams: the mean Jaccard index over pairs of policies
    unique_fraction: np.ndarray  # teams: the share of the support that one policy alone reached


def pooled_entropy(visits: Visits) -> tuple[np.ndarray, np.ndarray]:
    """Each team's entropy over its pooled visits, in nats, and its support."""
    counts = np.bincount(visits.cells.ravel(), minlength=visits.teams * visits.state_count)
    counts = counts.reshape(visits.teams, visits.state_count)
    total = max(len(visits.state), 1)
    times = np.arange(1, total + 1)
    term = np.concatenate([[0.0], times / total * np.log(total / times)])
    return term.take(counts).sum(axis=1), np.count_nonzero(counts, axis=1)


def redundancy(visits: Visits) -> Redundancy:
    from scipy.sparse import csr_array

    teams, policies = visits.teams, len(visits.layout.lengths)
    rows = visits.layout.policy[:, None] + np.arange(teams) * policies
    visited = csr_array(
        (np.ones(rows.size, dtype=bool), (rows.ravel(), visits.cells.ravel())),
        shape=(teams * policies, teams * visits.state_count),
    ).astype(np.int32)
    visitors, sizes = visited.sum(axis=0), visited.sum(axis=1)
    alone = (visited @ (visitors == 1)).reshape(teams, policies)
    support = np.count_nonzero(visitors.reshape(teams, visits.state_count), axis=1)

    shared = (visited @ visited.T).tocoo()
    jaccard = shared.data / (sizes[shared.row] + sizes[shared.col] - shared.data)
    pair_total = np.bincount(shared.row // policies, jaccard * (shared.row != shared.col), teams)
    overlap = pair_total / max(policies * (policies - 1), 1)
    return Redundancy(alone, overlap, alone.sum(axis=1) / np.maximum(support, 1))
