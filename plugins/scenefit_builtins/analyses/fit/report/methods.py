"""The Methods of fitted distributions. Each sentence stands by itself, since a report prints shared ones once."""

from collections.abc import Sequence
from typing import NamedTuple

from scenefit import Distribution, Results
from scenefit.interfaces.responses import RULE_TERMS, rules_in_words
from scenefit.storage import descriptions
from scenefit.tables import Labels
from scenefit.text import joined, listed
from scenefit_builtins.analyses.fit.report import own_fits, reading
from scenefit_builtins.analyses.fit.report.reading import Subject
from scenefit_builtins.display_names import worded
from scenefit_builtins.features.steered import Steered, automatic_stride

ANDERSON_DARLING = (
    "Anderson, T. W. and Darling, D. A. (1954). A test of goodness of fit. Journal of the American Statistical "
    "Association, 49, 765–769."
)
VUONG = (
    "Vuong, Q. H. (1989). Likelihood ratio tests for model selection and non-nested hypotheses. Econometrica, 57, "
    "307–333."
)
TERMS = RULE_TERMS | {
    "shape": "A parameter that sets how peaked and heavy-tailed a distribution is, whatever its width. For the "
    "symmetric Weibull (γ) and the GGD (θ), 2 is the normal, 1 the Laplace, and less means rarer, stronger responses.",
    "symmetric Weibull": "The density ∝ exp(−|(x − μ)/β|^γ/γ), of width β and shape γ. It is a GGD.",
    "GGD": "The generalised Gaussian distribution. Its one-sided form, for magnitudes, is ∝ exp(−(x/σ)^θ).",
    "misfit": "The Anderson-Darling statistic A² over the number of values. It is 0 for a perfect fit, and does not "
    "grow with the size of the picture.",
    "accepted": "The model passes the rule in the Methods. That shows that it is close, and not that it is true.",
    "rejected": "The model is not accepted, and its misfit is more than chance would give.",
    "undecided": "The evidence is too weak to accept or to reject. It does not mean no.",
    "reference sample size": "The number of independent values at which a misfit is judged. With all of a picture's "
    "pixels, nearly every model would fail.",
    "bits a value": "The difference between two models' log likelihoods, in base 2, over the number of values: what "
    "the better model would save in coding each.",
    "histogram": "The values of one map at one set of pixels, such as one subband or one region. Each is fitted apart.",
}


class Done(NamedTuple):
    """Which of the steps that depend on the scenes were taken."""

    floor: bool = False
    surround: bool = False
    stride: int = 1
    zeros_set_aside: Sequence[str] = ()
    """The models that were fitted without exact zeros."""
    errors: bool = True
    gaps: bool = False
    unit: str = "scene"
    """What counted as independent in a collection."""
    labels: Sequence[Labels] = ()
    """Of the histograms that some scene gave."""
    own_fits: bool = False
    """Whether a collection's families were compared within each scene too."""


def as_set(subject: Subject) -> Done:
    """Give the steps that the settings ask for, for a text that is written without results."""
    fitting = subject.fitting
    is_response = fitting.feature.value_kind == "response"
    return Done(
        floor=is_response and fitting.noise_floor and fitting.step is None,
        surround=is_response and fitting.omit_surround,
        gaps=len({each.type for each in fitting.distributions}) > 1,
        unit=subject.cluster if subject.cluster not in (None, "none") else "scene",
    )


def of_pictures(results: Results, subject: Subject) -> Done:
    """Find what was done to the pictures before any fit."""
    scenes, own = descriptions.measured(results, subject.name), results.scene_columns(subject.name)
    floor, surround = (
        name in own and bool((scenes[name] > 0).any()) for name in ("floor_fraction", "surround_fraction")
    )
    feature, stride = subject.fitting.feature, 1
    if isinstance(feature, Steered) and feature.stride is None and "floor_fraction" in own:
        stride = automatic_stride(feature.sigma, int((scenes["width"] * scenes["height"]).max()))
    return Done(floor, surround, stride)


def as_done(results: Results, subject: Subject) -> Done:
    """Find the steps that an analysis `fit` took."""
    if subject.per == "collection":
        histograms = reading.read(results, subject, None)
    else:
        histograms = [values for scene in reading.of_scenes(results, subject).values() for values in scene]
    fitted = [model for values in histograms for model in values.models.values() if model.fit.params]
    done = of_pictures(results, subject)
    return done._replace(
        floor=done.floor or any(model.fit.floor_fraction for model in fitted),
        zeros_set_aside=list(dict.fromkeys(model.name for model in fitted if _set_zeros_aside(model))),
        errors=any(model.fit.p_value is not None for model in fitted),
        gaps=any(isinstance(model.row.get("gap_to"), str) for model in fitted),
        unit=reading.units(results, subject).unit,
        labels=[values.labels for values in histograms if values.models and _has_values(values)],
        own_fits=any(own_fits.leads(results, subject.name, {})),
    )


def methods(subject: Subject, done: Done) -> str:
    """Say what was fitted to what, and how it was tested."""
    fitting = subject.fitting
    at = f", at {fitting.where.methods_for(done.labels)}" if fitting.where else ""
    scope = "each scene" if subject.per == "scene" else "all scenes together"
    sentences = [
        f"The values were {fitting.feature.methods()}{at}.",
        f"To {scope} we fitted {_models(fitting.distributions)}.",
        *(_held(each) for each in fitting.distributions),
        rules_in_words(done.floor, done.surround),
    ]
    if done.stride > 1:
        sentences.append(f"In large pictures, responses were sampled up to {done.stride} pixels apart each way.")
    if fitting.step:
        sentences.append(f"Each value was taken as an interval of width {fitting.step:g}, to which it was rounded.")
    if done.zeros_set_aside:
        sentences.append(
            f"Exact zeros were set aside for the {listed(done.zeros_set_aside)}, since with them the likelihood has no "
            "maximum."
        )
    if done.errors:
        sentences.append(_errors(subject, done))
    if done.errors and any(each.estimator != "ml" for each in fitting.distributions):
        sentences.append("Whatever the estimator, each p-value tests the family at its maximum likelihood fit.")
    sentences.append(_acceptance(subject))
    if done.gaps:
        sentences.append(
            "Families were compared at their maximum likelihood fits to the same values, by the difference in log "
            "likelihood a value (Vuong 1989), allowing for extra parameters, nested families and correlated values."
        )
    if done.own_fits:
        sentences.append(own_fits.METHODS)
    return joined(*sentences, by=" ")


def _has_values(values: reading.Values) -> bool:
    return any(model.fit.n for model in values.models.values())


def _set_zeros_aside(model: reading.Model) -> bool:
    fit, family = model.fit, model.fit.distribution
    return bool(fit.flat_fraction and not fit.floor_fraction and family.unbounded_at_zero and family.estimator == "ml")


def _models(distributions: Sequence[Distribution]) -> str:
    phrases, seen = [], set()
    for each in distributions:
        how = "maximum likelihood" if each.estimator == "ml" else each.estimator
        phrases.append(f"the {worded(each.type)} again by {how}" if each.type in seen else each.methods())
        seen.add(each.type)
    return listed(phrases)


def _held(distribution: Distribution) -> str:
    if distribution.type.startswith("scipy:"):
        return ""  # Its own text names them.
    held = [f"{worded(name)} at {value:g}" for name, value in distribution.fixed.items()]
    return f"For the {worded(distribution.type)}, we held {listed(held)}." if held else ""


def _errors(subject: Subject, done: Done) -> str:
    about = "Standard errors, and p-values for the statistic A² of Anderson and Darling (1954),"
    if subject.per == "collection":
        return f"{about} took each {done.unit} as one independent unit."
    return f"{about} allowed for correlated pixels through the spread between tiles of each scene."


def _acceptance(subject: Subject) -> str:
    rule = subject.fitting.rule
    if rule.reference_n is None:
        return f"A model was accepted if p ≥ {rule.alpha:g}, and undecided if it had no p-value."
    limits = dict.fromkeys(
        f"{_limit(subject, each)} for the {worded(each.type)}" for each in subject.fitting.distributions
    )
    return (
        f"A model was accepted if A², scaled to a reference sample size of {rule.reference_n:,.0f}, was below its "
        f"limit; otherwise it was rejected if p < {rule.alpha:g}, and undecided if not. The limit of A² was "
        f"{listed(limits)}."
    )


def _limit(subject: Subject, distribution: Distribution) -> str:
    if distribution.has_own_critical_value and not distribution.paper_critical_value:
        return "the family's own critical value"
    return f"{subject.fitting.rule.limit(distribution):g}"
