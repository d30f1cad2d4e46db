"""The built-in analyses."""

from scenefit import Component
from scenefit_builtins.analyses.curves.binned_means import BinnedMeans
from scenefit_builtins.analyses.curves.edge_density import EdgeDensity
from scenefit_builtins.analyses.edge_maps import EdgeMaps
from scenefit_builtins.analyses.fit.analysis import FitAnalysis

COMPONENTS: list[type[Component]] = [FitAnalysis, BinnedMeans, EdgeDensity, EdgeMaps]
