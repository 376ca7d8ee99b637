"""What can be compared: the service's methods, with any parameters, and two controls."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from latent_scout.errors import InvalidInput


@dataclass(frozen=True)
class Arm:
    name: str
    method: str | None  # None for replay, which the service does not offer
    params: Mapping[str, Any] = field(default_factory=dict)
    widening: float = 1.0  # multiplies the router's L


EXTRA_ARMS = (
    Arm("kernel_auto", "kernel_reweighted", {"sigma": "auto"}),
    Arm("iid_x1.5", "iid", widening=1.5),
    Arm("replay", None),
)
BASELINE = "iid"
DEFAULT_ARMS = (BASELINE, "kernel_reweighted")
HEADLINE_ARMS = ("guided", BASELINE, "kernel_reweighted")
DEMO_TASK, DEMO_DIM = "sum", 8


def chosen_arms(wanted: Sequence[str], methods: Sequence[str]) -> list[Arm]:
    """Each is `all`, a name, or `method:key=value,key=value`. The baseline always comes first."""
    named = {arm.name: arm for arm in (*(Arm(name, name) for name in methods), *EXTRA_ARMS)}
    texts = [one for text in wanted for one in (named if text == "all" else [text])]
    arms = []
    for text in dict.fromkeys([BASELINE, *texts]):
        name, colon, settings = text.partition(":")
        if name not in named:
            raise InvalidInput(f"{name!r} is not all, or one of {', '.join(named)}", "--methods")
        if colon and name not in methods:
            raise InvalidInput(f"{name} takes no parameters", "--methods")
        arms.append(Arm(text, name, _params(settings)) if colon else named[name])
    return arms


def _params(settings: str) -> dict[str, Any]:
    params = {}
    for setting in re.split(r",(?=\s*\w+\s*=)", settings):  # a value may hold commas
        key, equals, value = (part.strip() for part in setting.partition("="))
        if not (key and equals) or key in params:
            raise InvalidInput(
                "give each parameter once, as in kernel_reweighted:sigma=auto,beta=2",
                "--methods",
            )
        params[key] = _value(value)
    return params


def _value(text: str) -> int | float | str:
    for read in (int, float):
        try:
            return read(text)
        except ValueError:
            continue
    return text
