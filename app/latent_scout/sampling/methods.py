"""Every method, by name. A new method is one file, and one line here."""

from latent_scout.sampling.elliptical import ELLIPTICAL, ELLIPTICAL_ANGULAR
from latent_scout.sampling.guided import GUIDED
from latent_scout.sampling.iid import IID
from latent_scout.sampling.kernel import KERNEL_REWEIGHTED, KERNEL_SIR
from latent_scout.sampling.qmc import QMC

METHODS = {
    method.name: method
    for method in (
        GUIDED,
        IID,
        QMC,
        ELLIPTICAL,
        ELLIPTICAL_ANGULAR,
        KERNEL_REWEIGHTED,
        KERNEL_SIR,
    )
}
DEFAULT_METHOD = GUIDED.name
