"""The built-in features."""

from scenefit import Component
from scenefit_builtins.features.difference import Difference
from scenefit_builtins.features.gradient import Gradient
from scenefit_builtins.features.invariant import Invariant
from scenefit_builtins.features.magnitude import Magnitude
from scenefit_builtins.features.maps import Disparity, Luminance, Range
from scenefit_builtins.features.mscn import MSCN
from scenefit_builtins.features.steered import Steered
from scenefit_builtins.features.wavelet import Wavelet

COMPONENTS: list[type[Component]] = [
    Steered,
    Magnitude,
    Invariant,
    Luminance,
    Range,
    Disparity,
    Gradient,
    Difference,
    Wavelet,
    MSCN,
]
