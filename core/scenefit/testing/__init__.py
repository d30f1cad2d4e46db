"""Conformance checks, for plugin authors to call from their own tests.

Each takes an instance, and raises `AssertionError` with a sentence on the first rule that it breaks. An error of the
component's own passes through, with its traceback.
"""

from scenefit.testing.analyses import check_analysis
from scenefit.testing.common import check_component
from scenefit.testing.distributions import check_distribution
from scenefit.testing.layers import check_detector, check_feature
from scenefit.testing.scenes import sample_scene
from scenefit.testing.sources import check_source

__all__ = [
    "check_analysis",
    "check_component",
    "check_detector",
    "check_distribution",
    "check_feature",
    "check_source",
    "sample_scene",
]
