"""What a study's labels say about its latent space, in plain words."""

from typing import Any

import numpy as np

from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided.dependence import across_rounds, surprises, within_rounds
from latent_scout.sampling.guided.subspace import (
    balanced,
    metric,
    router_scale,
    slopes,
    standardised,
)
from latent_scout.sampling.guided.table import INVALID, Rounds, Table


def diagnose(evidence: Evidence) -> dict[str, Any]:
    if len(evidence.labels) < 200:
        return {
            "depends_on_latent": None,
            "directions": None,
            "invalid_by_radius": [],
            "findings": ["There are too few labels to tell whether they depend on the latent."],
        }
    table = Table.of(evidence)
    rounds = Rounds(table.rounds)
    x = standardised(evidence.z, router_scale(evidence.z, evidence.u, rounds))[1]
    depends = (
        across_rounds(x, surprises(table.outcomes, rounds), table.rounds) > 3.5
        or within_rounds(evidence.u, table.outcomes, rounds) > 3.5
    )
    radii = np.linalg.norm(evidence.u, axis=1)
    invalid = table.outcomes[:, INVALID]
    return {
        "depends_on_latent": depends,
        "directions": None if depends else 0,
        "invalid_by_radius": [
            {"radius": float(radii[r].mean()), "rate": float(invalid[r].mean()), "count": len(r)}
            for r in np.array_split(np.argsort(radii), 5)
        ],
        "findings": [f"Labels {'' if depends else 'do not '}depend on the latent."],
    }


def label_directions(evidence: Evidence) -> np.ndarray:
    """dim × 2: the directions in z that best separate the labels."""
    dim = evidence.z.shape[1]
    if len(evidence.labels) < 2 or dim == 1:
        return np.eye(dim, 2)
    table = Table.of(evidence)
    scale = router_scale(evidence.z, evidence.u, Rounds(table.rounds))
    axes = metric(slopes(standardised(evidence.z, scale)[1], balanced(table.outcomes)))[:, :2]
    axes = axes / scale[:, None]
    return axes / (np.linalg.norm(axes, axis=0) + 1e-300)
