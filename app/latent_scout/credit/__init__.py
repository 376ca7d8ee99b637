"""Marginal coverage credit: who adds coverage to a team. NumPy and SciPy only, with no I/O."""

from latent_scout.credit.allocation import CreditSettings, credit_weights, redistribute
from latent_scout.credit.ownership import ownership
from latent_scout.credit.summary import pooled_entropy, redundancy
from latent_scout.credit.team import TeamCredit, team_credit
from latent_scout.credit.visits import Visits

__all__ = [
    "CreditSettings",
    "TeamCredit",
    "Visits",
    "credit_weights",
    "ownership",
    "pooled_entropy",
    "redistribute",
    "redundancy",
    "team_credit",
]
