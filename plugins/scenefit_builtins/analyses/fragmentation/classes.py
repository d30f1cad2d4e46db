"""The five classes, and the rule that gives a scene one of them."""

import math
from collections.abc import Mapping
from typing import Any

from scenefit.stats.fitting import MOST_WITHIN_FLOOR
from scenefit_builtins.analyses.fragmentation.rule import HIGHEST_ACCEPTED_GAMMA

CLASSES = ("power_law", "weibull", "normal", "composition", "regular", "undecided")
MODELS = {"symmetric_weibull": "weibull", "power_law": "power_law", "normal": "normal", "weibull_mixture": "mixture"}
"""By distribution, its name in the columns of `scenes`."""
SINGLE_MODELS = "weibull", "power_law", "normal"

REGULAR_PEAK_SHARE = 1 / 3
NORMAL_GAMMA = 1.8
"""The normal is accepted for many textures with heavier tails too, so its class also needs a γ near 2."""
COMPOSED_SCALE_RATIO = 5
COMPOSED_SHARE = 0.25
"""Two parts that differ this much in width, and each hold this share of the pixels, are plainly a composition."""
UNLIKE_SCALE_RATIO = 2
"""Parts that differ less than this in width may fit no more than the sampling noise of one Weibull."""


def classify(evidence: Mapping[str, Any], why_no_fit: str = "") -> tuple[str, str]:
    """Give the first class that holds for a scene, and the reason.

    Parameters
    ----------
    evidence : mapping
        The scene's columns. NaN and None satisfy no condition.
    why_no_fit : str
        The reason to give if no model has a fit.

    Returns
    -------
    label, reason : str
    """
    if evidence["peak_share"] > REGULAR_PEAK_SHARE:
        return "regular", "narrow spectral peaks carry much of the gradient's energy"
    if evidence["fit_status"] == "mostly_flat" and evidence["floor_fraction"] > MOST_WITHIN_FLOOR:
        return "composition", "over half of it is plain beside the rest, so no model is fitted"
    if all(math.isnan(evidence[f"{model}_misfit"]) for model in SINGLE_MODELS):
        return "undecided", why_no_fit or "it has nothing to fit"
    if evidence["normal_accepted"] and evidence["gamma"] >= NORMAL_GAMMA:
        return "normal", "the normal distribution is accepted"
    if evidence["weibull_accepted"]:
        return "weibull", "the Weibull distribution is accepted"

    # Parts of different contrast make the tails heavier, so they cannot explain light ones.
    two_parts = evidence["mixture_accepted"] and evidence["gamma"] <= HIGHEST_ACCEPTED_GAMMA
    ratio, weight = evidence["mixture_scale_ratio"], evidence["mixture_weight"]
    # The top tenth of such a scene often passes for a power law, so this comes first.
    if two_parts and ratio >= COMPOSED_SCALE_RATIO and COMPOSED_SHARE <= weight <= 1 - COMPOSED_SHARE:
        return "composition", "one Weibull is not accepted, but two large parts of very unlike contrast are"
    if evidence["power_law_accepted"]:
        return "power_law", "the Weibull is not accepted, but the tails are compatible with a power law"
    # Unlike parts widen the spread between tiles, so the test is weakest in the very scenes that are composed.
    rejected = evidence["weibull_accepted"] is False
    if two_parts and (rejected or ratio >= UNLIKE_SCALE_RATIO):
        return "composition", "one Weibull is not accepted, but a mixture of two is"

    if math.isnan(evidence["gamma"]):
        return "undecided", "the Weibull has no fit"
    if evidence["gamma"] > HIGHEST_ACCEPTED_GAMMA:
        return "undecided", "its tails are lighter than any of the models allows"
    return "undecided", "no model is accepted" if rejected else "the Weibull is neither accepted nor rejected"


def needs_mixture(evidence: Mapping[str, Any]) -> bool:
    """Tell whether the class could depend on the mixture, which is the slowest model to fit."""
    plainly_composed = {"mixture_accepted": True, "mixture_scale_ratio": math.inf, "mixture_weight": 0.5}
    return classify(evidence) != classify({**evidence, **plainly_composed})
