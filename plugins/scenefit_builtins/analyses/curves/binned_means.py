from scenefit_builtins.analyses.binned_means.analysis import BinnedMeans as BinnedMeans
