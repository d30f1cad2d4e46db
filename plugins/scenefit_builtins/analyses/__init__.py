"""The built-in analyses."""

from scenefit import Component
from scenefit_builtins.analyses.binned_means.analysis import BinnedMeans
from scenefit_builtins.analyses.brisque.analysis import Brisque
from scenefit_builtins.analyses.contrast.analysis import Contrast
from scenefit_builtins.analyses.depth_scores import DepthScores
from scenefit_builtins.analyses.edge_density.analysis import EdgeDensity
from scenefit_builtins.analyses.edge_maps.analysis import EdgeMaps
from scenefit_builtins.analyses.fit.analysis import FitAnalysis
from scenefit_builtins.analyses.fit_overlay import FitOverlay
from scenefit_builtins.analyses.fragmentation.analysis import Fragmentation
from scenefit_builtins.analyses.joint.analysis import Joint
from scenefit_builtins.analyses.lgn.analysis import LGN
from scenefit_builtins.analyses.local_maps.analysis import LocalMaps
from scenefit_builtins.analyses.range_prior.analysis import RangePriorAnalysis
from scenefit_builtins.analyses.stimuli.analysis import Stimuli

COMPONENTS: list[type[Component]] = [
    FitAnalysis,
    Fragmentation,
    BinnedMeans,
    EdgeDensity,
    EdgeMaps,
    DepthScores,
    FitOverlay,
    RangePriorAnalysis,
    Stimuli,
    LGN,
    Brisque,
    Joint,
    Contrast,
    LocalMaps,
]
