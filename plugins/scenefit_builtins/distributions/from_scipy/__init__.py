"""SciPy's continuous distributions, as families that scenefit can fit."""

from scenefit_builtins.distributions.from_scipy.distribution import SciPyFamily

__all__ = ["SciPyFamily"]
