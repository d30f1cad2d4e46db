"""The built-in detectors."""

from scenefit import Component
from scenefit_builtins.detectors.canny import Canny
from scenefit_builtins.detectors.log import LoG
from scenefit_builtins.detectors.regions import GridRegions, MaskRegions, Window
from scenefit_builtins.detectors.roberts import Roberts
from scenefit_builtins.detectors.subsample import Subsample

COMPONENTS: list[type[Component]] = [Roberts, Subsample, LoG, Canny, GridRegions, Window, MaskRegions]
