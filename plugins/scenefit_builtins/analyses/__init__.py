"""The built-in analyses."""

from scenefit import Component
from scenefit_builtins.analyses.curves.binned_means import BinnedMeans
from scenefit_builtins.analyses.curves.edge_density import EdgeDensity
from scenefit_builtins.analyses.edge_maps import EdgeMaps

COMPONENTS: list[type[Component]] = [BinnedMeans, EdgeDensity, EdgeMaps]
