"""The built-in distributions."""

from scenefit import Component
from scenefit_builtins.distributions.asymmetric_ggd import AsymmetricGGD
from scenefit_builtins.distributions.burr import BurrXII
from scenefit_builtins.distributions.from_scipy import SciPyFamily
from scenefit_builtins.distributions.normal import Normal
from scenefit_builtins.distributions.one_sided_ggd import OneSidedGGD
from scenefit_builtins.distributions.power_law import PowerLaw
from scenefit_builtins.distributions.symmetric_weibull import SymmetricWeibull
from scenefit_builtins.distributions.weibull import Weibull
from scenefit_builtins.distributions.weibull_mixture import WeibullMixture

COMPONENTS: list[type[Component]] = [
    SymmetricWeibull,
    PowerLaw,
    Normal,
    OneSidedGGD,
    Weibull,
    WeibullMixture,
    AsymmetricGGD,
    BurrXII,
    SciPyFamily,
]
