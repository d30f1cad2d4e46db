"""The built-in features."""

from scenefit import Component
from scenefit_builtins.features.gradient import Gradient
from scenefit_builtins.features.maps import Disparity, Luminance, Range

COMPONENTS: list[type[Component]] = [Luminance, Range, Disparity, Gradient]
