"""What the fits come to: rows of `summary`, findings and the Methods text."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from scenefit import Cell, Fit, Labels, Measured, Results, Shape, Table, from_rows
from scenefit_builtins.analyses.fit.headlines import described

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fit.analysis import FitAnalysis, Fitted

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


def collection_summary(fitted: "Fitted") -> Table:
    rows: list[Labels] = []
    for binned, distribution, table in fitted:
        fit = Fit.from_row(distribution, {name: column[0] for name, column in table.items()})
        labels = {**binned.histogram.labels[0], "distribution": distribution.type, "estimator": distribution.estimator}
        for name, estimate in fit.params.items():
            low, high = fit.interval(name) or (math.nan, math.nan)
            found: Labels = {"estimate": estimate, "low": low, "high": high, "n": binned.scenes, "note": fit.note}
            rows.append({"statistic": name, "group": None, **labels, **found})
    return from_rows(rows)


def scenes_summary(measured: Iterable[Measured]) -> Table:
    """The median of each of the scenes' own estimates, and the share of scenes that accept each model."""
    columns: dict[str, list[Cell]] = {}
    for each in measured:
        for name, cell in each.measurement.columns.items():
            if cell == cell:
                columns.setdefault(name, []).append(cell or 0)  # An undecided model is not an accepted one.
    rows: list[Labels] = []
    for name, cells in columns.items():
        kind, summarise = ("share", share) if name.endswith("accepted") else ("median", median)
        estimate, low, high = summarise(np.array(cells, float))
        rows.append({"statistic": f"{kind} {name}", "estimate": estimate, "low": low, "high": high, "n": len(cells)})
    return from_rows(rows)


def median(values: np.ndarray) -> tuple[float, float, float]:
    """With the 95% interval between order statistics, which takes six values."""
    values = np.sort(values)
    rank = np.count_nonzero(special.bdtr(np.arange(values.size), values.size, 0.5) <= 0.025)
    return (values[values.size // 2] + values[(values.size - 1) // 2]) / 2, *(
        (values[rank - 1], values[-rank]) if rank else (math.nan, math.nan)
    )


def share(flags: np.ndarray) -> tuple[float, float, float]:
    if flags.size == 1:
        return flags[0], math.nan, math.nan
    from statsmodels.stats.proportion import proportion_confint

    return flags.mean(), *proportion_confint(flags.sum(), flags.size, method="wilson")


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
                yield " ".join([f"{about}:", *map(_sentence, fits), *_disagreements(fits)])
    elif rows := results.table("summary", analysis, None).to_dict("records")[:12]:
        yield f"{subject}, over {len(measured):,} scenes: {'; '.join(map(_figure, rows))}."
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


def model_name(fit: Fit) -> str:
    name = (
        fit.distribution.type.replace("_", " ").replace("weibull", "Weibull").replace("one sided ggd", "one-sided GGD")
    )
    return name if fit.distribution.estimator == "ml" else f"{name} by {fit.distribution.estimator}"


def shapes(fit: Fit) -> list[str]:
    """The parameters worth quoting: the shapes or, without any, all."""
    domains = fit.distribution.parameters
    return [name for name, domain in domains.items() if isinstance(domain, Shape)] or list(domains)


def _sentence(fit: Fit) -> str:
    if fit.status != "ok":
        return f"The {model_name(fit)} has no fit: {CAUSES[fit.status]}."
    estimates = ", ".join(f"{name} = {fit.params[name]:.3g}{interval_text(fit.interval(name))}" for name in shapes(fit))
    verdict = {True: "is accepted", False: "fits badly and is not accepted", None: "is undecided"}[fit.accepted]
    test = "no p-value" if fit.p_value is None else "p < 0.001" if fit.p_value < 0.001 else f"p = {fit.p_value:.2g}"
    return f"The {model_name(fit)} has {estimates}, and {verdict} (misfit {fit.misfit:.2g}, {test})."


def _disagreements(fits: list[Fit]) -> Iterator[str]:
    best = {fit.distribution.type: fit for fit in fits if fit.params and fit.distribution.estimator == "ml"}
    for fit in fits:
        if fit.params and (other := best.get(fit.distribution.type)):
            for name in shapes(fit):
                low, high = sorted([abs(fit.params[name]), abs(other.params[name])])
                if high > DISAGREEMENT * low > 0:
                    yield f"The estimators disagree on {name} by a factor of {high / low:.1f}, so say which you use."


def _figure(row: Mapping[Any, Any]) -> str:
    name, style = row["statistic"].replace("_", " "), ".0%" if row["statistic"].startswith("share") else ".3g"
    return f"{name} {row['estimate']:{style}}{interval_text((row['low'], row['high']), style)}"


def interval_text(bounds: tuple[float, float] | None, style: str = ".3g") -> str:
    return f" (95% interval {bounds[0]:{style}} to {bounds[1]:{style}})" if bounds and bounds[0] < bounds[1] else ""


def methods(analysis: "FitAnalysis") -> str:
    *others, last = (each.methods() for each in analysis.distributions)
    models = f"{', '.join(others)} and {last}" if others else last
    at = f", at {analysis.where.methods()}" if analysis.where else ""
    scope = "In each scene" if analysis.per == "scene" else "Over all scenes together"
    units = f"clusters of scenes by {analysis.cluster}" if analysis.cluster else "scenes"
    units = "tiles at least five correlation lengths wide" if analysis.per == "scene" else units
    zeros = "Maximum likelihood set flat areas and exact zeros aside."
    zeros = f"Values were taken as intervals of width {analysis.step:g}." if analysis.step else zeros
    rule = f"p ≥ {analysis.alpha:g}"
    if analysis.reference_n:
        rule = f"A², scaled to n = {analysis.reference_n:g}, was below the published critical value"
    return (
        f"{scope}, we fitted {models} to {analysis.feature.methods()}{at}. {zeros} Standard errors and "
        f"p-values for the Anderson-Darling statistic A² came from the spread between {units}. "
        f"A model was accepted if {rule}."
    )
