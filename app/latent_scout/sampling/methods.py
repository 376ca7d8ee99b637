"""Every method, by name: those built in, and those that installed packages add."""

import logging
from importlib.metadata import entry_points

from latent_scout.sampling.base import Method
from latent_scout.sampling.elliptical import ELLIPTICAL, ELLIPTICAL_ANGULAR
from latent_scout.sampling.guided import FORECASTER, GUIDED
from latent_scout.sampling.iid import IID
from latent_scout.sampling.kernel import KERNEL_REWEIGHTED, KERNEL_SIR
from latent_scout.sampling.qmc import QMC

DEFAULT_METHOD = GUIDED.name
DEFAULT_LEARNER = FORECASTER  # it gives `p_new` for a method that has no learner
BUILT_IN = (GUIDED, IID, QMC, ELLIPTICAL, ELLIPTICAL_ANGULAR, KERNEL_REWEIGHTED, KERNEL_SIR)
METHODS = {method.name: method for method in BUILT_IN}
_failures: dict[str, str] = {}


def why_missing(name: str) -> str:
    return (
        f"{name} failed to load ({_failures[name]})"
        if name in _failures
        else f"{name} is not installed"
    )


def _add_installed() -> None:
    """A broken package costs only its own method."""
    for entry in entry_points(group="latent_scout.methods"):
        try:
            method = entry.load()
            if not isinstance(method, Method):
                raise TypeError(f"{entry.value} is not a latent_scout.sampling.Method")
            if METHODS.setdefault(method.name, method) is not method:
                raise ValueError(f"the name {method.name} is taken")
        except Exception as error:
            _failures[entry.name] = repr(error)[:200]
            logging.getLogger(__name__).warning("The method %s", why_missing(entry.name))


_add_installed()
