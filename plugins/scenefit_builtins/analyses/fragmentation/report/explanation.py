"""Why one scene has its class."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from scenefit import Array
from scenefit.interfaces.presenting import Chart, Explanation, Trace
from scenefit.stats.verdict import Rule
from scenefit.text import joined, number, p_text, percent
from scenefit_builtins.analyses.fit.report import charts
from scenefit_builtins.analyses.fit.report.reading import Model, is_of_tails
from scenefit_builtins.analyses.fragmentation.classes import REGULAR_PEAK_SHARE
from scenefit_builtins.analyses.fragmentation.report.reading import Setting
from scenefit_builtins.display_names import worded

VERDICTS = {True: "accepted", False: "rejected", None: "undecided"}


def explain(own: Setting, scene: str, leads: bool) -> Explanation:
    """Give the reason with the figures behind it, the pooled histogram and, if the analysis `leads`, the directions."""
    results, name = own.results, own.subject.name
    row = {column: cells[0] for column, cells in results.cells("scenes", name, scene).items()}
    pool, arrays = own.pool(scene), results.arrays(name, scene)
    # A folder of format 1 judged the power law on as many values as any other model.
    tail_share = float(arrays["tail_share"][0]) if "tail_share" in arrays else 1.0

    sentences = [f"At {own.words}, its class is {worded(row['class'])}: {row['reason']}.", *_evidence(row)]
    rule = own.subject.fitting.rule
    sentences += [_verdict(model, rule, tail_share) for model in pool.models.values() if model.fit.params]

    drawn = []
    if pool.outline is not None:
        drawn.append(charts.histogram("All directions pooled", pool, own.feature, charts.model_colours(results)))
    if leads and np.isfinite(arrays["directions"]).any():
        drawn.append(_by_direction(own, arrays["directions"][0]))
    return Explanation(" ".join(sentences), drawn)


def _evidence(row: Mapping[str, Any]) -> Iterator[str]:
    """The figures that the rules use, other than the models' verdicts."""

    def has(column: str) -> bool:
        return row.get(column) is not None and bool(np.isfinite(row[column]))

    if row["class"] == "regular":
        yield f"The peaks hold {percent(row['peak_share'])}, and the rule asks for over {percent(REGULAR_PEAK_SHARE)}."
    if has("gamma"):
        yield f"The Weibull's γ is {number(row['gamma'])}."
    elif has("floor_fraction") and row["floor_fraction"] > 0:
        yield f"Of its responses, {percent(row['floor_fraction'])} lie within the noise floor."
    if has("mixture_weight"):
        weight, ratio = percent(row["mixture_weight"]), number(row["mixture_scale_ratio"])
        yield f"The mixture's narrower part has {weight} of the pixels, and the other is {ratio} times as wide."


def _verdict(model: Model, rule: Rule, tail_share: float) -> str:
    fit, against_limit = model.fit, ""
    if rule.reference_n and fit.misfit is not None:
        values = rule.reference_n * (tail_share if is_of_tails(fit.distribution) else 1)
        against_limit = f"scaled A² {number(fit.misfit * values)}, limit {rule.limit(fit.distribution):g}"
    return f"The {model.name} is {VERDICTS[fit.accepted]} ({joined(against_limit, p_text(fit.p_value), by='; ')})."


def _by_direction(own: Setting, beta: Array) -> Chart:
    angles = own.feature.angles % 180
    order = angles.argsort()
    trace = Trace("Weibull width β", angles[order], beta[order], "points")
    return Chart("Width by direction", "direction (degrees)", f"β ({own.feature.unit})", [trace])
