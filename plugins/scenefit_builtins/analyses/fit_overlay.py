"""Several fits to the same feature side by side, such as range gradients at strong, weak and non-edges."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

import numpy as np

from scenefit import Analysis, Feature, Measurement, Plot, Results, Scene
from scenefit.interfaces.presenting import Chart, Finding, Trace
from scenefit.text import first_few, joined, listed, number
from scenefit_builtins.analyses.fit.analysis import FitAnalysis
from scenefit_builtins.analyses.fit.report import charts, estimates, own_fits, reading
from scenefit_builtins.analyses.fit.report.own_fits import OwnLead
from scenefit_builtins.analyses.fit.report.reading import Values
from scenefit_builtins.analyses.fit.report.sentences import capitalised, compared, contest, quoted
from scenefit_builtins.display_names import labels_text

MOST_MODELS = 3
MOST_NAMED = 3
"""Of more selections than this, a finding gives only the extremes."""

Selections = Mapping[str, Values]
"""One feature's histograms, by the words for their pixels."""


class Overlay(NamedTuple):
    """What one figure shows."""

    name: str
    feature: Feature
    selections: Selections
    own_leads: Mapping[str, OwnLead]


class FitOverlay(Analysis):
    """Draws the histograms and fitted densities of the spec's collection fits over one another, by feature."""

    type: Literal["fit_overlay"] = "fit_overlay"

    def measure(self, scene: Scene) -> Measurement:
        return Measurement()

    def findings(self, results: Results) -> Iterator[Finding]:
        opening = "in this scene" if len(reading.measured_names(results)) == 1 else ""
        for overlay in _overlays(results):
            for question, claim in (("better model", _better_model(overlay)), ("shape", _shapes(overlay))):
                if claim:
                    sentence = f"{capitalised(joined(opening, claim))}."
                    yield Finding(sentence, overlay.name, 1, f"{question}: {overlay.feature.quantity}")

    def figures(self, results: Results) -> Iterator[Plot]:
        return (_figure(results, overlay) for overlay in _overlays(results))

    def methods(self) -> str:
        return ""


def _overlays(results: Results) -> list[Overlay]:
    by_feature: dict[Feature, dict[str, Values]] = {}
    own_leads: dict[Feature, dict[str, OwnLead]] = defaultdict(dict)
    for analysis in results.experiment.analyses:
        if not (isinstance(analysis, FitAnalysis) and analysis.per == "collection"):
            continue
        for values in reading.read(results, analysis.subject, None):
            if values.outline is not None:
                selections = by_feature.setdefault(analysis.feature, {})
                place = (
                    joined(analysis.where.subject if analysis.where else "", labels_text(values.labels)) or "all pixels"
                )
                place = f"{place} ({analysis.name})" if place in selections else place
                selections[place] = values
                if lead := next(own_fits.leads(results, analysis.name, values.labels), None):
                    own_leads[analysis.feature][place] = lead
    return [
        Overlay(f"densities-{position}", feature, selections, own_leads[feature])
        for position, (feature, selections) in enumerate(by_feature.items(), 1)
    ]


def _fitted_models(selections: Selections) -> list[str]:
    """Models of the tails are left out, since they say nothing of most of a histogram."""
    models = (model for values in selections.values() for model in values.models.values())
    return list(
        dict.fromkeys(
            each.name for each in models if each.fit.params and not reading.is_of_tails(each.fit.distribution)
        )
    )


def _shapes(overlay: Overlay) -> str:
    """The leading parameter at each selection, of the first model that has a fit to several."""
    distributions = [model.fit.distribution for model in next(iter(overlay.selections.values())).models.values()]
    for each in reading.parameters_to_quote(distributions, overlay.feature.unit):
        models = {place: values.models.get(each.model) for place, values in overlay.selections.items()}
        found = {
            f"at {place}": model.estimate(each.parameter)
            for place, model in models.items()
            if model and model.fit.params
        }
        about = f"the {each.words} of the {overlay.feature.quantity} ({each.model})"
        if len(found) > MOST_NAMED:
            return f"{about} {compared(found, 'selections', each.unit)}"
        if len(found) > 1:
            first, *others = found
            rest = listed(f"{number(found[place].value)} {place}" for place in others)
            return f"{about} is {quoted(found[first], each.unit)} {first}, against {rest}"
    return ""


def _better_model(overlay: Overlay) -> str:
    """The contest at the first selection, and any other selection that has another winner.

    Scenes' own fits decide where there are any, since pooling scenes of unlike scale blurs a contest.
    """
    quantity = overlay.feature.quantity
    contests = {place: (lead.better, lead.claim(quantity)) for place, lead in overlay.own_leads.items()}
    for place, values in () if contests else overlay.selections.items():
        if (lead := next(estimates.leads(values), None)) and not lead.on_tails:
            contests[place] = lead.better, contest(lead.better, lead.worse, f"the {quantity}", lead.bits)
    if not contests:
        return ""
    (place, (winner, claim)), *others = contests.items()
    exceptions = [elsewhere for elsewhere, (better, _) in others if better != winner]
    return joined(f"at {place}, {claim}", f"it is behind at {first_few(exceptions, 2)}" if exceptions else "", by="; ")


def _figure(results: Results, overlay: Overlay) -> Plot:
    """A panel for each model, with all the histograms in each."""
    from scenefit.plotting import COLUMN_WIDTH, PAGE_WIDTH, subplots

    models = _fitted_models(overlay.selections)[:MOST_MODELS] or [""]
    if len(reading.measured_names(results)) == 1:
        models = models[:1]  # Drawing takes most of the time of a run on one scene.
    colours = charts.model_colours(results, *overlay.selections)
    drawn = [_chart(overlay, model, colours) for model in models]
    figure, axes = subplots(
        1, len(models), panel=(min(COLUMN_WIDTH, PAGE_WIDTH / len(models)), 3.1), sharex=True, sharey=True
    )
    for ax, chart in zip(axes, drawn, strict=True):
        charts.draw(ax, chart, line_style="--", narrow=len(models) > 2)
        ax.label_outer()
        for line in ax.lines:
            line.set_label("")  # The key needs only each selection's colour, which its steps give.
    charts.add_legend(figure, axes)
    caption = f"Histograms of the {overlay.feature.quantity} (steps) and their fitted densities (dashed)."
    return Plot(overlay.name, caption, figure, charts.as_table(drawn))


def _chart(overlay: Overlay, model: str, colours: Mapping[str, str]) -> Chart:
    outlines = {place: values.outline for place, values in overlay.selections.items() if values.outline is not None}
    is_log = all(outline[0, 0] >= 0 and outline.shape[1] > 3 for outline in outlines.values())
    traces = []
    for place, outline in outlines.items():
        steps = charts.observed(outline, is_log, place, colours[place])
        traces.append(steps)
        if (fitted := overlay.selections[place].models.get(model)) and fitted.fit.params:
            x = (np.geomspace if is_log else np.linspace)(steps.x[0], steps.x[-1], charts.POINTS_IN_PRINT)
            traces.append(Trace(f"{place}, fitted", x, charts.density(fitted.fit, outline, x), colour=colours[place]))
    return Chart(model, *charts.density_labels(overlay.feature), traces, log_x=is_log, log_y=True)
