"""Which of a study's samples still describe its generator."""

import numpy as np

from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.features import Design
from latent_scout.sampling.guided.maths import t_score
from latent_scout.sampling.guided.rounds import Rounds
from latent_scout.sampling.guided.samples import Samples


def subset(evidence: Evidence, rows: np.ndarray) -> Evidence:
    labels = [evidence.labels[row] for row in rows.tolist()]
    inherited = int(np.sum(rows < evidence.inherited))
    return Evidence(evidence.z[rows], evidence.u[rows], labels, evidence.rounds[rows], inherited)


def latest(evidence: Evidence) -> Evidence:
    """The stretches labelled last, whole. Inherited ones give way as the study's own come in."""
    stretches = Rounds(evidence.rounds).cut(tuning.STRETCH)
    rows, own = np.arange(len(evidence.labels)), len(evidence.labels) - evidence.inherited
    ends = stretches.grid(rows).max(axis=1)[stretches.of_row]
    count = min(tuning.ROWS, own + int(tuning.ROWS * 0.5 ** (own / tuning.HALF_LIFE)))
    return subset(evidence, np.sort(np.argsort(ends, kind="stable")[-count:]))


def last_change(samples: Samples, axes: np.ndarray, inherited: int) -> int:
    """The first row to keep: earlier ones are dropped if the latest are told better without them.

    Least squares stands in for the atlas here, since it is fitted in one step.
    """
    table, count = samples.table, len(samples.table)
    asked = count - min(count // 8, (count - inherited) // 2)  # the latest rows start here
    if count - asked < tuning.STRETCH:
        return 0
    values = Design.of((samples.x @ axes).T.copy(), table.groups).values.astype(float)

    def errors(start: int) -> np.ndarray:
        known = values[:, start:asked]
        gram = known @ known.T + 2 * tuning.AMPLITUDE**2 * np.eye(len(known))
        weights = np.linalg.solve(gram, known @ table.outcomes[start:asked])
        return np.square(values[:, asked:].T @ weights - table.outcomes[asked:]).sum(axis=1)

    start, best = 0, errors(0)
    for later in sorted({inherited, asked // 2, asked * 3 // 4, asked * 7 // 8} - {0}):
        if (
            asked - later >= 2 * tuning.STRETCH
            and t_score(best - (own := errors(later))) > tuning.DRIFT
        ):
            start, best = later, own
    return start
