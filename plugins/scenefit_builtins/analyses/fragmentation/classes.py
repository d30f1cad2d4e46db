"""The five classes, and the rule that gives a scene one of them."""

import math
from collections.abc import Mapping
from typing import Any

CLASSES = ("power_law", "weibull", "normal", "composition", "regular", "undecided")
MODELS = {"symmetric_weibull": "weibull", "power_law": "power_law", "normal": "normal", "weibull_mixture": "mixture"}
"""By distribution, its name in the columns of `scenes`."""
SINGLE_MODELS = "weibull", "power_law", "normal"

REGULAR_PEAK_SHARE = 1 / 3
COMPOSED_FLAT_FRACTION = 0.25
COMPOSED_SCALE_RATIO = 5
NORMAL_GAMMA = 1.8
HIGHEST_ACCEPTED_GAMMA = 2.2


def classify(evidence: Mapping[str, Any]) -> tuple[str, str]:
    """The first class that holds, and why, from a scene's columns. NaN and None satisfy no condition."""
    if evidence["peak_share"] > REGULAR_PEAK_SHARE:
        return "regular", "narrow spectral peaks carry much of the gradient's energy"
    if all(math.isnan(evidence[f"{model}_misfit"]) for model in SINGLE_MODELS):
        return "undecided", "it has nothing to fit"
    if evidence["flat_fraction"] > COMPOSED_FLAT_FRACTION:
        return "composition", "over a quarter of it is flat"
    if evidence["normal_accepted"] and evidence["gamma"] >= NORMAL_GAMMA:
        return "normal", "the normal distribution is accepted"
    if evidence["weibull_accepted"]:
        return "weibull", "the Weibull distribution is accepted"
    if evidence["power_law_accepted"]:
        return "power_law", "only its tails' power law is accepted"
    if math.isnan(evidence["gamma"]):
        return "undecided", "the Weibull has no fit"
    if evidence["gamma"] > HIGHEST_ACCEPTED_GAMMA:  # Parts of different contrast would make the tails heavier.
        return "undecided", "its tails are lighter than any of the models allows"
    rejected = evidence["weibull_accepted"] is False
    if evidence["mixture_accepted"] and rejected:
        return "composition", "one Weibull is rejected, and a mixture of two is accepted"
    # Unlike parts widen the spread between tiles, so the test is weakest in the very scenes that are composed.
    if evidence["mixture_accepted"] and evidence["mixture_scale_ratio"] >= COMPOSED_SCALE_RATIO:
        return "composition", "one Weibull is not accepted, but a mixture of two very unlike ones is"
    return "undecided", "no model is accepted" if rejected else "the Weibull is neither accepted nor rejected"


def needs_mixture(evidence: Mapping[str, Any]) -> bool:
    """Whether the class could depend on the mixture, which is the slowest model to fit."""
    return classify(evidence) != classify({**evidence, "mixture_accepted": True, "mixture_scale_ratio": math.inf})
