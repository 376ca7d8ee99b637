"""Every method, as the parts that it is made of. A new one is one more line."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from latent_scout.credit import CreditSettings
from latent_scout.lab.pgpse.rewards import bonuses, difference, weights
from latent_scout.lab.pgpse.rollout import Rollouts


@dataclass(frozen=True)
class Method:
    bonus: type[bonuses.Bonus] | None = None
    replay: bool = False
    weigh: Callable[[Rollouts, CreditSettings], np.ndarray] | None = None
    credit: CreditSettings = field(default_factory=CreditSettings)
    weigh_entropy: bool = False  # the weights scale the team entropy and leave the bonus alone
    gain: Callable[[Rollouts], np.ndarray] | None = None  # step rewards in place of team entropy


TRIAD = Method(bonuses.Online, replay=True)
MCC = replace(TRIAD, weigh=weights.coverage)


def _mcc_with(**changes: float) -> Method:
    return replace(MCC, credit=CreditSettings(**changes))


_SWEEP = {"temperature": [0.25, 1, 2], "leave_one_out": [0.5, 2], "specialisation": [0.25, 1]}

# Holm's correction is applied within each family.
FAMILIES = {
    "paper": {
        "entropy": Method(),
        "count": Method(bonuses.Count),
        "icm": Method(bonuses.Curiosity),
        "rnd": Method(bonuses.RandomDistillation),
        "online": Method(bonuses.Online),
        "triad": TRIAD,
        "mcc": MCC,
    },
    "ablations": {
        "loo-only": _mcc_with(specialisation=0),
        "specialisation-only": _mcc_with(leave_one_out=0),
        "static": replace(MCC, weigh=weights.static),
        "reversed": replace(MCC, weigh=weights.reversed_order),
        "marginal-entropy": replace(MCC, weigh=weights.marginal_entropy),
        "mcc-on-entropy": replace(MCC, weigh_entropy=True),
    },
    "ours": {
        "difference": Method(gain=difference.support_gain),
        "difference-entropy": Method(gain=difference.entropy_gain),
    },
    "sweep": {
        f"{setting.replace('_', '-')}={value}": _mcc_with(**{setting: value})
        for setting, values in _SWEEP.items()
        for value in values
    },
}
METHODS = {name: method for family in FAMILIES.values() for name, method in family.items()}
