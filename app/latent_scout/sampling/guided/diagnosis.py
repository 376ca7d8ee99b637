"""What a study's labels say about its latent space, in plain words."""

from typing import Any

import numpy as np

from latent_scout.sampling.base import Evidence
from latent_scout.sampling.guided import tuning
from latent_scout.sampling.guided.maths import lengths, t_score
from latent_scout.sampling.guided.recency import latest, subset
from latent_scout.sampling.guided.rounds import Rounds
from latent_scout.sampling.guided.samples import Samples
from latent_scout.sampling.guided.table import INVALID, Table
from latent_scout.sampling.guided.verdict import Verdict, verdict

_TOO_FEW = (
    "There is too little to tell whether labels depend on the latent: that takes a few hundred "
    "labelled samples (more at large d), several to a prompt, with labels that repeat."
)
_NAMES = {
    True: "A label's name means the same in every prompt, so draws can aim at it by name.",
    False: "Names are not shared between prompts, so the study learns from which samples of one "
    "prompt got the same label.",
}


def diagnose(evidence: Evidence) -> dict[str, Any]:
    evidence = subset(evidence, np.arange(evidence.inherited, len(evidence.labels)))
    radii = np.sqrt(np.vecdot(evidence.u, evidence.u), dtype=float)
    table = Table.of(evidence.labels, Rounds(evidence.rounds))
    bins = _invalid_by_radius(radii, table.outcomes[:, INVALID])
    found, findings = Verdict(), [_TOO_FEW]
    if len(table) >= 2 * tuning.STRETCH:
        found = verdict(evidence, table)
        findings = [_dependence_finding(found.depends_on_latent, found.shared_between_prompts)]
        if found.directions:
            matter = "direction matters" if found.directions == 1 else "directions matter"
            findings.append(f"About {found.directions} {matter}, of {evidence.z.shape[1]}.")
        if found.names_shared is not None:
            findings.append(_NAMES[found.names_shared])
        findings.append(_invalid_finding(table, radii - radii.mean(), bins))
    return found._asdict() | {"invalid_by_radius": bins, "findings": findings}


def label_directions(evidence: Evidence) -> np.ndarray:
    """dim × 2: the directions in z that best separate labels, or else the routers' widest."""
    dim = evidence.z.shape[1]
    if len(evidence.labels) < 2 or dim == 1:
        return np.eye(dim, 2)
    samples = Samples.of(latest(evidence))
    axes = samples.subspace().axes[:, :2].astype(float) / samples.frame.scale[:, None]
    return axes / lengths(axes.T).T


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
    groups = np.array_split(np.argsort(radii), np.clip(len(radii) // 30, 1, 6))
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
    if t_score(radii * (invalid - invalid.mean())) * np.sign(change) < tuning.SURE - 1:
        return f"{invalid.mean():.0%} of decodes were invalid, with no clear trend in radius."
    return (
        f"The invalid rate {'rises' if change > 0 else 'falls'} from {inner['rate']:.0%} at radius "
        f"{inner['radius']:.1f} to {outer['rate']:.0%} at radius {outer['radius']:.1f}."
    )
