"""What the fits come to: rows of `summary`, findings and the Methods text."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from scenefit import Distribution, Fit, Labels, Results, Shape
from scenefit_builtins.analyses.fit.headlines import described

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fit.analysis import FitAnalysis

GREEK = {"beta": "β", "gamma": "γ", "delta": "δ", "theta": "θ", "mu": "μ", "nu": "ν", "sigma": "σ"}
MOST_SENTENCES = 6
DISAGREEMENT = 1.25
"""The ratio between two estimators' shapes that is worth a remark."""
CAUSES = {
    "too_sparse": "too few valid pixels are left under the kernels",
    "empty": "no pixel was selected",
    "constant": "the values are all the same",
    "too_small": "there are too few values",
    "outside_support": "some values lie outside the model's support",
    "at_bound": "an estimate reached its bound",
    "no_solution": "the estimator has no solution",
}


def findings(analysis: "FitAnalysis", results: Results) -> Iterator[str]:
    measured = results.scenes.scene[results.scenes.status == "ok"]
    subject = (
        f"{analysis.name} ({analysis.feature.quantity})"
        if analysis.name != analysis.type
        else analysis.feature.quantity
    )
    subject = subject[0].upper() + subject[1:]
    if analysis.per == "collection" or len(measured) == 1:
        scene = None if analysis.per == "collection" else measured.iloc[0]
        shown = [json.loads(key) for key in results.arrays(analysis, scene)]
        for labels in shown or [{}]:
            if fits := fits_at(analysis, results, scene, labels):
                about = ", ".join(filter(None, [subject, described(labels)]))
                yield " ".join([f"{about}:", *(_sentence(fit, fits, analysis) for fit in fits), *_disagreements(fits)])
    elif rows := {row["statistic"]: row for row in results.table("summary", analysis, None).to_dict("records")}:
        yield " ".join(
            [f"{subject}, over {len(measured):,} scenes:", *islice(_typical(analysis, rows), MOST_SENTENCES)]
        )
    elif len(measured) and analysis.wide:
        yield f"{subject}: no scene gave a fit. The fits table has the causes."


def fits_at(analysis: "FitAnalysis", results: Results, scene: str | None, labels: Labels) -> list[Fit]:
    """Each distribution's fit to the values with these `labels`, in one scene or in the collection."""
    table = results.table("fits", analysis, scene)
    for name, value in labels.items():
        table = table[table[name].isna() if value is None else table[name] == value]
    rows = {(row["distribution"], row["estimator"]): row for row in table.to_dict("records")}
    return [
        Fit.from_row(each, row) for each in analysis.distributions if (row := rows.get((each.type, each.estimator)))
    ]


def model_name(fit: Fit, beside: Sequence[Fit] = ()) -> str:
    """Maximum likelihood goes without saying, unless another estimator stands `beside` it."""
    name = _worded(fit.distribution.type)
    if fit.distribution.estimator != "ml":
        return f"{name} by {fit.distribution.estimator}"
    return name + " by maximum likelihood" * any(other.distribution.estimator != "ml" for other in beside)


def _worded(name: str) -> str:
    words = " ".join(GREEK.get(word, word) for word in name.split("_"))
    return words.replace("weibull", "Weibull").replace("one sided ggd", "one-sided GGD")


def shapes(distribution: Distribution) -> list[str]:
    """The parameters worth quoting: the shapes or, without any, all."""
    domains = distribution.parameters
    return [name for name, domain in domains.items() if isinstance(domain, Shape)] or list(domains)


def _sentence(fit: Fit, beside: list[Fit], analysis: "FitAnalysis") -> str:
    subject = f"The {model_name(fit, beside)}"
    if fit.status != "ok":
        return f"{subject} has no fit: {CAUSES[fit.status]}."
    estimates = ", ".join(
        f"{_worded(name)} = {fit.params[name]:#.3g}{interval_text(fit.interval(name))}"
        for name in shapes(fit.distribution)
    )
    undecided = "could not be tested" if fit.p_value is None else "the evidence is too weak to reject it"
    if analysis.reference_n:
        undecided = f"fits badly, but {undecided}"
    verdict = {True: "is accepted", False: "fits badly and is rejected", None: undecided}[fit.accepted]
    test = "no p-value" if fit.p_value is None else "p < 0.001" if fit.p_value < 0.001 else f"p = {fit.p_value:.2g}"
    if fit.p_value is not None and fit.distribution.estimator != "ml":
        test += " for the family at its best fit"
    return f"{subject} has {estimates}; it {verdict} (misfit {fit.misfit:.2g}, {test})."


def _disagreements(fits: list[Fit]) -> Iterator[str]:
    best = {fit.distribution.type: fit for fit in fits if fit.params and fit.distribution.estimator == "ml"}
    for fit in fits:
        if fit.params and (other := best.get(fit.distribution.type)):
            for name in shapes(fit.distribution):
                low, high = sorted([abs(fit.params[name]), abs(other.params[name])])
                if high > DISAGREEMENT * low > 0:
                    yield f"The estimators disagree on {_worded(name)} by a factor of {high / low:.1f}."


def _typical(analysis: "FitAnalysis", rows: Mapping[str, Mapping[Any, Any]]) -> Iterator[str]:
    """A sentence for each model and set of labels in a summary of scenes."""
    names = dict.fromkeys(name for each in analysis.distributions for name in shapes(each))
    for statistic, accepted in rows.items():
        if statistic.startswith("share "):
            prefix = statistic.removeprefix("share ").removesuffix("accepted")
            medians = ", ".join(
                f"{_worded(name)} = {_figure(rows[key], '#.3g')}"
                for name in names
                if (key := f"median {prefix}{name}") in rows
            )
            model = _worded(prefix).strip() or f"the {_worded(analysis.distributions[0].type)}"
            share, note = _figure(accepted, ".0%"), accepted["note"]
            undecided = f", with {note}" if note else ""
            yield f"For {model}, the median scene has {medians}; it is accepted in {share} of the scenes{undecided}."


def _figure(row: Mapping[Any, Any], style: str) -> str:
    return f"{row['estimate']:{style}}{interval_text((row['low'], row['high']), style)}"


def interval_text(bounds: tuple[float, float] | None, style: str = "#.3g") -> str:
    return f" (95% interval {bounds[0]:{style}} to {bounds[1]:{style}})" if bounds and bounds[0] < bounds[1] else ""


def methods(analysis: "FitAnalysis") -> str:
    phrases: list[str] = []
    for each, before in zip(analysis.distributions, (None, *analysis.distributions), strict=False):
        again = before is not None and before.type == each.type
        how = "maximum likelihood" if each.estimator == "ml" else each.estimator
        phrases.append(f"the same by {how}" if again else each.methods())
    models = " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
    at = f", at {analysis.where.methods()}" if analysis.where else ""
    scope = "In each scene" if analysis.per == "scene" else "Over all scenes together"
    units = f"clusters of scenes by {analysis.cluster}" if analysis.cluster else "scenes"
    units = "tiles at least five correlation lengths wide" if analysis.per == "scene" else units
    zeros = "Maximum likelihood set flat areas and exact zeros aside."
    zeros = f"Values were taken as intervals of width {analysis.step:g}." if analysis.step else zeros
    others = any(each.estimator != "ml" for each in analysis.distributions)
    family = "Each p-value tests the family, at its maximum likelihood fit. " * others
    rule = f"p ≥ {analysis.alpha:g}"
    if analysis.reference_n:
        limits = ", ".join(
            dict.fromkeys(
                f"{analysis.rule.limit(each):g} for the {_worded(each.type)}" for each in analysis.distributions
            )
        )
        rule = f"A², scaled to n = {analysis.reference_n:g}, was below its limit ({limits})"
    return (
        f"{scope}, we fitted {models} to {analysis.feature.methods()}{at}. {zeros} Standard errors and "
        f"p-values for the Anderson-Darling statistic A² came from the spread between {units}. "
        f"{family}A model was accepted if {rule}."
    )
