"""The study's Methods, references and terms."""

from scenefit.text import joined
from scenefit_builtins.analyses.fit.report import methods as fit_methods
from scenefit_builtins.analyses.fit.report.reading import Subject
from scenefit_builtins.analyses.fragmentation.classes import (
    COMPOSED_SCALE_RATIO,
    COMPOSED_SHARE,
    NORMAL_GAMMA,
    REGULAR_PEAK_SHARE,
    UNLIKE_SCALE_RATIO,
)
from scenefit_builtins.analyses.fragmentation.report.reading import Setting
from scenefit_builtins.analyses.fragmentation.rule import HIGHEST_ACCEPTED_GAMMA

BENJAMINI_HOCHBERG = (
    "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false discovery rate: a practical and powerful approach to "
    "multiple testing. Journal of the Royal Statistical Society B, 57, 289–300."
)
TERMS = {name: meaning for name, meaning in fit_methods.TERMS.items() if name != "histogram"} | {
    "class": "Which of five kinds of statistics a scene has: power law, Weibull, normal, composition or regular.",
    "power law": "A model of the largest responses alone, whose density falls as |x|^(−δ−1). As a class, it means that "
    "the tails follow it and the Weibull is not accepted, as for a few strong edges.",
    "Weibull": "As a class, it means that the symmetric Weibull is accepted, as for many edges of all strengths.",
    "normal": "As a class, it means that the responses are Gaussian, as for fine, even texture or noise.",
    "composition": "The class of scenes that only a mixture of two Weibulls fits, or that are mostly plain. Sky over "
    "woodland is one. It is no proof of separate parts.",
    "regular": "The class of scenes with a repeating pattern, such as a grating or corduroy.",
    "pool": "A scene's derivatives in all directions together.",
    "tails": "The largest responses of either sign, to which the power law is fitted. By default, the top tenth.",
    "σ": "The standard deviation of the Gaussian whose derivative is the filter. It sets the scale that is looked at.",
    "width β": "The symmetric Weibull's scale. It grows with the contrast of the edges.",
}

CLASS_RULES = (
    "Following Geusebroek and Smeulders (2003), each scene was given the first class that held for its pooled "
    f"directions: regular, if narrow spectral peaks carried over {REGULAR_PEAK_SHARE:.0%} of the gradient's energy; "
    "composition, if over half of the responses lay within the noise floor; undecided, if there was nothing to fit; "
    f"normal, if that model was accepted with γ ≥ {NORMAL_GAMMA:g}; Weibull, if accepted with "
    f"γ ≤ {HIGHEST_ACCEPTED_GAMMA:g}; composition, if a mixture of two Weibulls was accepted whose parts each held "
    f"{COMPOSED_SHARE:.0%} of the pixels and differed {COMPOSED_SCALE_RATIO}-fold in width; power law, if accepted; "
    "composition, if the mixture was accepted and either the single Weibull was rejected or the widths differed "
    f"{UNLIKE_SCALE_RATIO}-fold; and otherwise undecided."
)
FORMAT_1_RULES = (
    "Following Geusebroek and Smeulders (2003), each scene was given one class by the rules in the manual of scenefit "
    "0.1.0, which set flat areas aside."
)
FOOTING = (
    "The reference sample size counted pixels for every model, so the power law was judged on its tail's share of "
    "them, by their magnitudes."
)
TAILS = (
    "The power law was compared with a Weibull fitted to the same tail, of which it is a limit, by the difference in "
    "log likelihood a value."
)
MIXTURE = "A mixture of two symmetric Weibull distributions with one centre was fitted to the pooled directions"
OVER_SCENES = (
    "Shares of accepted models leave out scenes with nothing to fit, and count an undecided model as not accepted."
)
ADJUSTED = "P-values were adjusted over scenes for the false discovery rate (Benjamini and Hochberg 1995)."


def as_set(subject: Subject) -> str:
    """Say what the settings ask for."""
    footing = FOOTING if subject.fitting.rule.reference_n else ""
    done = fit_methods.as_set(subject)._replace(gaps=False)
    return joined(fit_methods.methods(subject, done), footing, TAILS, CLASS_RULES, by=" ")


def as_done(own: Setting, fitted: Subject) -> str:
    """Say what was done to the scenes of a run. `fitted` has the models that every direction got."""
    scenes = own.scenes

    def any_scene_has(column: str) -> bool:
        return column in scenes and bool(scenes[column].notna().any())

    is_format_1 = "floor_fraction" not in scenes
    errors = any_scene_has("weibull_p_value")
    mixture = ""
    if any_scene_has("mixture_misfit") and len(fitted.fitting.distributions) < len(own.subject.fitting.distributions):
        is_always = scenes["mixture_misfit"].count() >= scenes["gamma"].count()
        mixture = f"{MIXTURE} of each scene." if is_always else f"{MIXTURE} wherever the class could depend on it."
    return joined(
        fit_methods.methods(fitted, fit_methods.of_pictures(own.results, fitted)._replace(errors=errors)),
        FOOTING if fitted.fitting.rule.reference_n and not is_format_1 else "",
        TAILS if any_scene_has("power_law_gap_bits") else "",
        FORMAT_1_RULES if is_format_1 else CLASS_RULES,
        OVER_SCENES if len(scenes) > 1 else "",
        ADJUSTED if len(scenes) > 1 and errors else "",
        mixture,
        by=" ",
    )
