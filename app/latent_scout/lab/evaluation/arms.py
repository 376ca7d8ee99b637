"""What can be compared: the service's methods, and two controls that need no service."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from latent_scout.sampling.methods import METHODS


@dataclass(frozen=True)
class Arm:
    name: str
    method: str | None  # None for replay, which the service does not offer
    params: Mapping[str, Any] = field(default_factory=dict)
    widening: float = 1.0  # multiplies the router's L


ARMS = {
    arm.name: arm
    for arm in (
        Arm("iid", "iid"),
        *(Arm(name, name) for name in METHODS if name != "iid"),
        Arm("kernel_auto", "kernel_reweighted", {"sigma": "auto"}),
        Arm("iid_x1.5", "iid", widening=1.5),
        Arm("replay", None),
    )
}
BASELINE = "iid"
DEFAULT_ARMS = (BASELINE, "kernel_reweighted")
HEADLINE_ARMS = ("guided", BASELINE, "kernel_reweighted")
DEMO_TASK, DEMO_DIM = "sum", 8


def chosen_arms(names: Sequence[str]) -> list[Arm]:
    """The baseline always runs, and comes first."""
    return [ARMS[name] for name in dict.fromkeys([BASELINE, *(ARMS if "all" in names else names)])]
