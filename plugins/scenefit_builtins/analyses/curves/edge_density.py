from scenefit_builtins.analyses.edge_density.analysis import EdgeDensity as EdgeDensity
