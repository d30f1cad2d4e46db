"""What the fits come to: the findings and the Methods text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

from scenefit import Distribution, Fit, Results, Shape
from scenefit.tables import Labels
from scenefit_builtins.analyses.fit import outlines
from scenefit_builtins.analyses.fit.scene_fits import Fitting
from scenefit_builtins.phrases import interval_text, joined, label_text, listed, p_text, quoted, worded

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fit.analysis import FitAnalysis

MOST_SENTENCES = 6
DISAGREEMENT = 1.25
"""The ratio between two estimators' shapes that is worth a remark."""


def findings(analysis: "FitAnalysis", results: Results) -> Iterator[str]:
    measured = results.scenes.scene[results.scenes.status == "ok"]
    quantity = analysis.feature.quantity
    subject = quantity if analysis.name == analysis.type else f"{analysis.name} ({quantity})"
    subject = subject[0].upper() + subject[1:]
    if analysis.per == "collection" or len(measured) == 1:
        scene = None if analysis.per == "collection" else measured.iloc[0]
        shown = [labels for labels, _ in outlines.stored(results.arrays(analysis, scene))]
        for labels in shown or [{}]:
            if fits := fits_at(analysis, results, scene, labels):
                about = joined(subject, described(labels))
                yield " ".join([f"{about}:", *(_sentence(fit, fits, analysis) for fit in fits), *_disagreements(fits)])
    elif rows := {
        row["statistic"]: row
        for row in results.table("summary", analysis, None).to_dict("records")
        if not isinstance(row.get("group"), str)
    }:
        yield " ".join(
            [f"{subject}, over {len(measured):,} scenes:", *islice(_typical(analysis, rows), MOST_SENTENCES)]
        )
    elif len(measured) and analysis.wide:
        yield f"{subject}: no scene gave a fit. The fits table has the causes."


def fits_at(analysis: "FitAnalysis", results: Results, scene: str | None, labels: Labels) -> list[Fit]:
    """Each distribution's fit to the values with these `labels`, in one scene or in the collection."""
    table = results.table("fits", analysis, scene)
    for name, value in labels.items():
        column = table.get(f"label_{name}", table[name])
        table = table[column.isna() if value is None else column == value]
    rows = {(row["distribution"], row["estimator"]): row for row in table.to_dict("records")}
    return [
        Fit.from_row(each, row) for each in analysis.distributions if (row := rows.get((each.type, each.estimator)))
    ]


def described(labels: Labels) -> str:
    return ", ".join(
        f"{name}s pooled" if value is None else f"{name} {label_text(value)}" for name, value in labels.items()
    )


def model_name(fit: Fit, beside: Sequence[Fit] = ()) -> str:
    """Maximum likelihood goes without saying, unless another estimator stands `beside` it."""
    name = worded(fit.distribution.type)
    if fit.distribution.estimator != "ml":
        return f"{name} by {fit.distribution.estimator}"
    return f"{name} by maximum likelihood" if any(other.distribution.estimator != "ml" for other in beside) else name


def shapes(distribution: Distribution) -> list[str]:
    """The parameters worth quoting: the shapes or, without any, all."""
    domains = distribution.parameters
    return [name for name, domain in domains.items() if isinstance(domain, Shape)] or list(domains)


def _sentence(fit: Fit, beside: list[Fit], analysis: "FitAnalysis") -> str:
    subject = f"The {model_name(fit, beside)}"
    if fit.status != "ok":
        return f"{subject} has no fit: {fit.note or fit.status}."
    estimates = ", ".join(
        f"{worded(name)} = {fit.params[name]:#.3g}{interval_text(fit.interval(name))}"
        for name in shapes(fit.distribution)
    )
    undecided = "could not be tested" if fit.p_value is None else "the evidence is too weak to reject it"
    if analysis.reference_n:
        undecided = f"fits badly, but {undecided}"
    verdict = {True: "is accepted", False: "fits badly and is rejected", None: undecided}[fit.accepted]
    test = p_text(fit.p_value)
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
                    yield f"The estimators disagree on {worded(name)} by a factor of {high / low:.1f}."


def _typical(analysis: "FitAnalysis", rows: Mapping[str, Mapping[Any, Any]]) -> Iterator[str]:
    """A sentence for each model and set of labels in a summary of scenes."""
    names = dict.fromkeys(name for each in analysis.distributions for name in shapes(each))
    for statistic, accepted in rows.items():
        if statistic.startswith("share "):
            prefix = statistic.removeprefix("share ").removesuffix("accepted")
            medians = ", ".join(
                f"{worded(name)} = {quoted(rows[key])}" for name in names if (key := f"median {prefix}{name}") in rows
            )
            model = worded(prefix).strip() or f"the {worded(analysis.distributions[0].type)}"
            share, note = quoted(accepted, ".0%"), accepted["note"]
            undecided = f", with {note}" if note else ""
            yield f"For {model}, the median scene has {medians}; it is accepted in {share} of the scenes{undecided}."


def methods(analysis: Fitting, per: str = "scene", cluster: str | None = None) -> str:
    phrases: list[str] = []
    for each, before in zip(analysis.distributions, (None, *analysis.distributions), strict=False):
        again = before is not None and before.type == each.type
        how = "maximum likelihood" if each.estimator == "ml" else each.estimator
        phrases.append(f"the same by {how}" if again else each.methods())
    models = listed(phrases)
    at = f", at {analysis.where.methods()}" if analysis.where else ""
    scope = "In each scene" if per == "scene" else "Over all scenes together"
    units = f"clusters of scenes by {cluster}" if cluster else "scenes"
    if per == "scene":
        units = "tiles"
    zeros = "Responses within the noise floor counted as one interval."
    if analysis.step:
        zeros = f"Values were taken as intervals of width {analysis.step:g}."
    others = any(each.estimator != "ml" for each in analysis.distributions)
    family = "Each p-value tests the family, at its maximum likelihood fit. " if others else ""
    rule = f"p ≥ {analysis.rule.alpha:g}"
    if analysis.rule.reference_n:
        limits = ", ".join(
            dict.fromkeys(
                f"{analysis.rule.limit(each):g} for the {worded(each.type)}" for each in analysis.distributions
            )
        )
        rule = f"A², scaled to n = {analysis.rule.reference_n:g}, was below its limit ({limits})"
    return (
        f"{scope}, we fitted {models} to {analysis.feature.methods()}{at}. {zeros} Standard errors and "
        f"p-values for the Anderson-Darling statistic A² came from the spread between {units}. "
        f"{family}A model was accepted if {rule}."
    )
