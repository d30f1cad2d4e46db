"""The five classes, and the rule that gives a scene one of them."""

from collections.abc import Mapping
from typing import Any

CLASSES = ("power_law", "weibull", "normal", "composition", "regular", "undecided")
MODELS = {"symmetric_weibull": "weibull", "power_law": "power_law", "normal": "normal", "weibull_mixture": "mixture"}
"""By distribution, its name in the columns of `scenes`."""

REGULAR_PEAK_SHARE = 1 / 3
COMPOSED_FLAT_FRACTION = 0.25
NORMAL_GAMMA = 1.8


def classify(evidence: Mapping[str, Any]) -> tuple[str, str]:
    """The first class that holds, and why, from a scene's columns. NaN and None satisfy no condition."""
    if evidence["peak_share"] > REGULAR_PEAK_SHARE:
        return "regular", "narrow spectral peaks carry much of the gradient's energy"
    if evidence["flat_fraction"] > COMPOSED_FLAT_FRACTION:
        return "composition", "over a quarter of it is flat"
    if evidence["normal_accepted"] and evidence["gamma"] >= NORMAL_GAMMA:
        return "normal", "the normal distribution is accepted"
    if evidence["weibull_accepted"]:
        return "weibull", "the Weibull distribution is accepted"
    if evidence["power_law_accepted"]:
        return "power_law", "only its tails' power law is accepted"
    if evidence["weibull_accepted"] is False:
        if evidence["mixture_accepted"]:
            return "composition", "one Weibull is rejected, and a mixture of two is accepted"
        return "undecided", "no model is accepted"
    if evidence["gamma"] > 0:
        return "undecided", "the Weibull is neither accepted nor rejected"
    return "undecided", "the Weibull has no fit"


def needs_mixture(evidence: Mapping[str, Any]) -> bool:
    """Whether the class depends on the mixture, which is the slowest model to fit."""
    return classify({**evidence, "mixture_accepted": True}) != classify({**evidence, "mixture_accepted": False})
