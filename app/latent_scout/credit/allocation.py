"""From credit to weights, and from weights to rewards of the same total."""

from dataclasses import dataclass

import numpy as np

from latent_scout.credit.visits import Visits


@dataclass(frozen=True)
class CreditSettings:
    leave_one_out: float = 1.0
    specialisation: float = 0.5
    smoothing: float = 0.9
    temperature: float = 0.5
    mixture: float = 0.1

    def smoothed(self, visits: Visits, alone: np.ndarray, special: np.ndarray) -> np.ndarray:
        """The moving average of the two terms of `ownership`, from 0 in each rollout."""
        fresh = 1 - self.smoothing
        credit = fresh * self.leave_one_out * alone
        credit += fresh * self.specialisation * special
        return visits.layout.accumulate(credit, self.smoothing)


def credit_weights(credit: np.ndarray, settings: CreditSettings) -> np.ndarray:
    """A softmax over the policies, on axis 0, mixed with equal shares."""
    weights = credit - credit.max(axis=0)
    weights /= settings.temperature
    np.exp(weights, out=weights)
    weights *= (1 - settings.mixture) / weights.sum(axis=0)
    weights += settings.mixture / len(credit)
    return weights


def redistribute(rewards: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Tilt non-negative rewards by the weights, keeping their sum over the policies, on axis 0."""
    mass = rewards.sum(axis=0)
    nothing = mass == 0
    # Shares of the mass, since a weight times a tiny reward could round to zero.
    tilted = rewards / (mass + nothing)
    tilted *= weights
    tilted *= mass / (tilted.sum(axis=0) + nothing)
    return tilted
