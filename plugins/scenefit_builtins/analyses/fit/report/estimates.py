"""What an analysis's fits come to: its leading parameter in each histogram, and which model is better."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scenefit import Distribution, Results
from scenefit.report.standard import shown_groups
from scenefit.stats import aggregation
from scenefit.stats.aggregation import Estimate
from scenefit.storage import descriptions
from scenefit_builtins.analyses.fit.report import reading
from scenefit_builtins.analyses.fit.report.reading import Model, Subject, Values
from scenefit_builtins.display_names import labels_text, worded

ByGroup = dict[str | None, Estimate]
"""None stands for all scenes."""


class Leading(NamedTuple):
    """The leading parameter of the first model with a shape, among those that have a fit."""

    model: str
    words: str
    unit: str
    by_labels: dict[str, ByGroup]
    """By each histogram's labels, in words."""


class Lead(NamedTuple):
    """How far one model is ahead of another, in bits a value."""

    better: str
    worse: str
    bits: Estimate
    on_tails: bool = False


def groups(results: Results) -> list[str]:
    """List the groups that findings and figures go by."""
    return shown_groups(results.scenes["group"][results.scenes["status"] == "ok"])


def leading(results: Results, subject: Subject) -> Leading | None:
    """Give the fitted values for a collection or one scene, and otherwise the medians over scenes."""
    whole, fitting = reading.of_whole(results, subject), subject.fitting
    for each in reading.parameters_to_quote(fitting.distributions, fitting.feature.unit):
        if whole is not None:
            by_labels = dict(_of_whole(results, subject, whole, each.model, each.parameter))
        elif subject.naming.distributions:
            by_labels = of_column(results, subject, each.distribution, each.parameter)
        else:
            by_labels = _medians_of_fits(results, subject, each.model, each.parameter)
        if by_labels:
            return Leading(each.model, each.words, each.unit, by_labels)
    return None


def of_column(results: Results, subject: Subject, distribution: Distribution, quantity: str) -> dict[str, ByGroup]:
    """Give the median or share of a quantity in ``scenes``, for each histogram that has it there."""
    if distribution not in subject.naming.distributions:
        return {}
    summary, found = descriptions.summary(results, subject.name), {}
    for headline in reading.stored_headlines(results, subject):
        rows = summary[summary["scenes_column"] == subject.naming.column(headline, distribution, quantity)]
        if len(rows):
            found[labels_text(headline.labels)] = reading.summary_estimates(rows)
    return found


def leads(values: Values) -> Iterator[Lead]:
    """Give the best model's lead over the next in one histogram, and then each model of the tails against its rival."""
    compared = [model for model in values.models.values() if not math.isnan(model.gap.value)]
    whole = [model for model in compared if not reading.is_of_tails(model.fit.distribution)]
    if behind := [model for model in whole if _family(model) != worded(model.row["gap_to"])]:
        runner_up = min(behind, key=lambda model: model.gap.value)
        yield Lead(worded(runner_up.row["gap_to"]), _family(runner_up), runner_up.gap)
    for model in compared:
        if model not in whole:
            yield _ordered(worded(model.row["gap_to"]), _family(model), model.gap, on_tails=True)


def mean_leads(results: Results, subject: Subject) -> Iterator[Lead]:
    """Give the `leads` on average over scenes. Each scene counts once, with the mean over its histograms."""
    families = {worded(each.type): each for each in subject.fitting.distributions}
    if len(families) < 2:
        return
    scenes = reading.of_scenes(results, subject)
    unit_of = _unit_of_each_scene(results, subject)
    units = [unit_of[scene] for scene in scenes]
    gaps = {family: np.array([_mean_gap(each, family) for each in scenes.values()]) for family in families}
    gaps = {family: gap for family, gap in gaps.items() if np.isfinite(gap).any()}

    # A model that has no fit to most scenes cannot be the best, whatever it does in the rest.
    whole = [family for family in gaps if not reading.is_of_tails(families[family])]
    usual = [family for family in whole if np.isfinite(gaps[family]).mean() > 0.5]
    if len(usual) > 1:
        best, runner_up = sorted(usual, key=lambda family: np.nanmean(gaps[family]))[:2]
        yield _ordered(best, runner_up, aggregation.mean(gaps[runner_up] - gaps[best], units))
    for family in gaps:
        if family not in whole:
            others = [other for other in families if other != family]
            rival = others[0] if len(others) == 1 else "best other model"
            yield _ordered(rival, family, aggregation.mean(gaps[family], units), on_tails=True)


def _of_whole(
    results: Results, subject: Subject, whole: Sequence[Values], model: str, parameter: str
) -> Iterator[tuple[str, ByGroup]]:
    shown = groups(results) if subject.per == "collection" else []
    for values in whole:
        fits: dict[str | None, Model | None] = {None: values.models.get(model)}
        fits |= {group: reading.of_group(results, subject, group, values.labels).get(model) for group in shown}
        found = {group: each.estimate(parameter) for group, each in fits.items() if each and each.fit.params}
        if None in found:
            yield labels_text(values.labels), found


def _medians_of_fits(results: Results, subject: Subject, model: str, parameter: str) -> dict[str, ByGroup]:
    """For an analysis that gives ``scenes`` no estimates, so that ``summary`` has no medians."""
    by_labels: dict[str, dict[str, float]] = {}
    for scene, histograms in reading.of_scenes(results, subject).items():
        for values in histograms:
            if model in values.models and (found := values.models[model].fit.params):
                by_labels.setdefault(labels_text(values.labels), {})[scene] = found[parameter]
    unit_of = _unit_of_each_scene(results, subject)
    return {
        labels: {None: aggregation.median(list(by_scene.values()), [unit_of[scene] for scene in by_scene])}
        for labels, by_scene in by_labels.items()
    }


def _unit_of_each_scene(results: Results, subject: Subject) -> dict[str, int]:
    return dict(zip(reading.measured_names(results), reading.units(results, subject).numbers.tolist(), strict=True))


def _family(model: Model) -> str:
    """Families are compared at their best fits, so the estimator does not matter."""
    return worded(model.fit.distribution.type)


def _mean_gap(scene: Sequence[Values], family: str) -> float:
    gaps = [model.gap.value for values in scene for model in values.models.values() if _family(model) == family]
    known = [gap for gap in gaps if not math.isnan(gap)]
    return sum(known) / len(known) if known else math.nan


def _ordered(first: str, second: str, bits: Estimate, on_tails: bool = False) -> Lead:
    """`bits` is how far the `first` is ahead, and may be negative."""
    if bits.value < 0:
        return Lead(second, first, bits._replace(value=-bits.value, low=-bits.high, high=-bits.low), on_tails)
    return Lead(first, second, bits, on_tails)
