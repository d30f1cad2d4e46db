"""Pictures of example scenes: their maps, and the edges that detectors find in them."""

from scenefit_builtins.analyses.edge_maps.analysis import EdgeMaps as EdgeMaps
