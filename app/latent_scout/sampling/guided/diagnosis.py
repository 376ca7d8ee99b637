"""What a study's labels say about its latent space, in plain words."""

from typing import Any

import numpy as np

from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided.atlas import squared_distances
from latent_scout.sampling.guided.dependence import (
    across_rounds,
    beyond_radius,
    shared_trend,
    surprises,
    t_score,
    within_rounds,
)
from latent_scout.sampling.guided.frame import best_frame, frame_of
from latent_scout.sampling.guided.rounds import FEWEST_TO_COMPARE
from latent_scout.sampling.guided.subspace import balanced, deciding_axes
from latent_scout.sampling.guided.table import INVALID, Table

_SURE, _LIKELY = 4.0, 2.5  # scores
_FEWEST_ROWS, _FEWEST_TO_DENY = 32, 200
_RADIUS_BINS = 6
_NEIGHBOURS, _MOST_COMPARED = 12, 1000
_TOO_FEW = (
    "There is too little to tell whether labels depend on the latent: that takes a few hundred "
    "labelled samples (more at large d), several to a prompt, with labels that repeat."
)


def diagnose(evidence: Evidence) -> dict[str, Any]:
    radii = np.sqrt(np.vecdot(evidence.u, evidence.u), dtype=float)
    table = Table.of(evidence)
    bins = _invalid_by_radius(radii, table.outcomes[:, INVALID])
    depends, shared, directions, findings = None, None, None, [_TOO_FEW]
    if len(radii) >= _FEWEST_ROWS:
        radii -= radii.mean()
        depends, shared, directions = _verdict(evidence, table, radii)
        findings = [_dependence_finding(depends, shared), _invalid_finding(table, radii, bins)]
    if directions:
        matter = "direction matters" if directions == 1 else "directions matter"
        findings.insert(1, f"About {directions} {matter}, of {evidence.z.shape[1]}.")
    return {
        "depends_on_latent": depends,
        "shared_between_prompts": shared,
        "directions": directions,
        "invalid_by_radius": bins,
        "findings": findings,
    }


def label_directions(evidence: Evidence) -> np.ndarray:
    """dim × 2: the directions in z that best separate labels, or else the routers' widest."""
    dim = evidence.z.shape[1]
    if len(evidence.labels) < 2 or dim == 1:
        return np.eye(dim, 2)
    table = Table.of(evidence)
    frame = frame_of(evidence, table, relative=False)
    x = frame.standardise(evidence)
    relevance = shared_trend(x, balanced(table.outcomes), table.rounds, frame.scale)[1]
    axes = deciding_axes(x, table.outcomes, relevance)[:, :2]
    axes = axes.astype(float) / frame.scale[:, None]
    return axes / np.linalg.norm(axes, axis=0)


def _verdict(
    evidence: Evidence, table: Table, radii: np.ndarray
) -> tuple[bool | None, bool | None, int | None]:
    """Whether labels depend on the latent, whether by a shared map, and along how many axes."""
    rounds = table.rounds
    frame, x = best_frame(evidence, table)
    surprise = surprises(table.outcomes, rounds)
    comparable = rounds.count >= FEWEST_TO_COMPARE
    score, relevance = shared_trend(x, beyond_radius(surprise, evidence.u), rounds, frame.scale)
    if score > _SURE:
        return True, comparable or None, _direction_count(x, table, relevance)

    repeated = np.count_nonzero((table.rarity < 1) & (rounds.later > 0))
    enough = repeated >= max(_FEWEST_TO_DENY, 2 * x.shape[1])
    within = max(within_rounds(form, table) for form in (x, x * relevance))
    if max(within, across_rounds(radii[:, None], surprise, rounds)) > _SURE:
        return True, False if enough and comparable else None, None
    return (False, False, 0) if enough else (None, None, None)


def _direction_count(x: np.ndarray, table: Table, relevance: np.ndarray) -> int:
    """The fewest axes on which neighbours predict other rounds' labels nearly as well as on any.

    Counting significant slopes would overstate it: guided draws come in clusters, which idle
    directions help a linear fit to tell apart.
    """
    half = table.rounds.folds(2) == 0
    places = x @ deciding_axes(x[half], table.outcomes[half], relevance)
    known, asked = (np.flatnonzero(rows)[-_MOST_COMPARED:] for rows in (half, ~half))
    targets = balanced(table.outcomes)
    squares, skills = np.zeros((len(asked), len(known)), np.float32), []
    for axis in places.T[:, :, None]:
        squares += squared_distances(axis[asked], axis[known])
        nearest = squares.argpartition(min(_NEIGHBOURS, len(known) - 1))[:, :_NEIGHBOURS]
        skills.append(np.vdot(targets[known[nearest]].mean(axis=1), targets[asked]))
    return 1 + int(np.argmax(np.array(skills) >= 0.93 * max(skills)))


def _dependence_finding(depends: bool | None, shared: bool | None) -> str:
    if depends is None:
        return _TOO_FEW
    if not depends:
        return (
            "Labels do not depend on the latent, as far as these samples show, so no choice of "
            "latents will beat iid. The variety comes from the decoder's own sampling: check for "
            "posterior collapse."
        )
    if shared is None:
        return "Labels depend on the latent. It is too early to say whether prompts share a map."
    if shared:
        return "Labels depend on the latent, by a map that prompts share at least in part."
    return (
        "Labels depend on the latent within a prompt, but no map shared between prompts explains "
        "them, so prompts teach each other little."
    )


def _invalid_by_radius(radii: np.ndarray, invalid: np.ndarray) -> list[dict[str, float]]:
    groups = np.array_split(np.argsort(radii), np.clip(len(radii) // 30, 1, _RADIUS_BINS))
    return [
        {"radius": float(radii[g].mean()), "rate": float(invalid[g].mean()), "count": len(g)}
        for g in groups
        if len(g)
    ]


def _invalid_finding(table: Table, radii: np.ndarray, bins: list[dict[str, float]]) -> str:
    invalid = table.outcomes[:, INVALID]
    if not invalid.any():
        return "No decode was invalid."
    inner, outer = bins[0], bins[-1]
    change = outer["rate"] - inner["rate"]
    if t_score(radii * (invalid - invalid.mean())) * np.sign(change) < _LIKELY:
        return f"{invalid.mean():.0%} of decodes were invalid, with no clear trend in radius."
    return (
        f"The invalid rate {'rises' if change > 0 else 'falls'} from {inner['rate']:.0%} at radius "
        f"{inner['radius']:.1f} to {outer['rate']:.0%} at radius {outer['radius']:.1f}."
    )
