"""A study round by round. Every round is measured at the same k, so that they can be compared."""

from typing import Any

import numpy as np

from latent_scout.coverage.curves import common_k
from latent_scout.reports.rounds import Rounds
from latent_scout.reports.survey import share

MOST_POINTS = 500


def trend(rounds: Rounds, k: int | None) -> dict[str, Any]:
    rows = rounds.rows
    labelled = rows["labelled"]
    k = k or common_k(labelled[labelled > 0])
    numbers, places = np.unique(rows["round"], return_inverse=True)
    pooled = -(-len(numbers) // MOST_POINTS) or 1  # neighbouring rounds in each point
    reached, found = labelled >= max(k, 1), rounds.found_by(k)
    columns = {
        "begun": labelled > 0,
        "sessions": reached,
        "found": found * reached,
        "solved": (found > 0) * reached,
        **{name: rows[name] for name in ("labelled", "invalid", "pending")},
    }
    sums = {name: np.bincount(places // pooled, values) for name, values in columns.items()}
    points = []
    for i, first in enumerate(range(0, len(numbers), pooled)):
        own = {name: int(values[i]) for name, values in sums.items()}
        points.append(
            {
                "round": int(numbers[first]),
                "last_round": int(numbers[first : first + pooled][-1]),
                **{name: own[name] for name in ("sessions", "labelled", "pending")},
                "invalid_rate": share(own["invalid"], own["labelled"]),
                "coverage": share(own["found"], own["sessions"]),
                "solved": share(own["solved"], own["sessions"]),
                "common": 10 * own["sessions"] >= 9 * own["begun"] > 0,
            }
        )
    return {"k": k, "rounds": points}
