"""One figure of several fits to the same feature, such as range gradients at strong, weak and non-edges."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

import numpy as np

from scenefit import Analysis, Feature, Fit, Floor, Measurement, Plot, Results, Scene
from scenefit_builtins.analyses.fit.analysis import FitAnalysis
from scenefit_builtins.analyses.fit.figures import Panel, panels
from scenefit_builtins.analyses.fit.words import model_name


class FitOverlay(Analysis):
    """Draws the histograms and fitted densities of the spec's collection fits over one another, by feature."""

    type: Literal["fit_overlay"] = "fit_overlay"

    def measure(self, scene: Scene) -> Measurement:
        return Measurement()

    def figures(self, results: Results) -> Iterator[Plot]:
        shown: dict[Feature, list[Panel]] = defaultdict(list)
        for analysis in results.experiment.analyses:
            if isinstance(analysis, FitAnalysis) and analysis.per == "collection":
                for title, outline, fits in panels(analysis, results, None):
                    whole = [fit for fit in fits if not _of_tails(fit)]
                    shown[analysis.feature].append((", ".join(filter(None, [analysis.name, title])), outline, whole))
        for number, (feature, selections) in enumerate(shown.items(), 1):
            yield _overlay(f"densities-{number}", feature, selections)

    def methods(self) -> str:
        return ""


def _overlay(name: str, feature: Feature, selections: list[Panel]) -> Plot:
    """A panel for each model, with all the histograms in each."""
    from scenefit.plotting import COLOURS, axis_label, subplots

    models = list(dict.fromkeys(model_name(fit, fits) for _, _, fits in selections for fit in fits)) or [""]
    figure, axes = subplots(1, len(models), panel=(3.6, 3.0), sharex=True, sharey=True)
    magnitudes = all(outline[0, 0] >= 0 and outline.shape[1] > 3 for _, outline, _ in selections)
    handles, seen = [], []
    for (_, (edges, below), fits), colour in zip(selections, COLOURS * len(selections), strict=False):
        if magnitudes:  # The first cell may reach zero, which a logarithmic axis lacks.
            edges, below = edges[1:], below[1:]
        density = np.diff(below) / np.diff(edges)
        seen += density[density > 0].tolist()
        for ax in axes:
            steps = ax.stairs(np.where(density > 0, density, np.nan), edges, baseline=None, color=colour, linewidth=1)
        handles.append(steps)
        x = (np.geomspace if magnitudes else np.linspace)(edges[0], edges[-1], 300)
        for fit in fits:
            with np.errstate(all="ignore"):
                model = np.exp(
                    fit.distribution.logpdf(x, {key: np.asarray(value) for key, value in fit.params.items()})
                )
            axes[models.index(model_name(fit, fits))].plot(x, np.where(model > 0, model, np.nan), "--", color=colour)
    for ax, title in zip(axes, models, strict=True):
        ax.set(title=title, xlabel=axis_label(feature.quantity, feature.unit))
    axes[0].set(xscale="log" if magnitudes else "linear", yscale="log", ylim=(min(seen) / 2, max(seen) * 3))
    axes[0].set_ylabel(axis_label("density", feature.unit and f"per {feature.unit}"))
    axes[0].legend(handles, [title for title, _, _ in selections], loc="lower left")
    caption = f"Histograms of the {feature.quantity} (steps) and their fitted densities (dashed). Zeros are left out."
    return Plot(name, caption, figure)


def _of_tails(fit: Fit) -> bool:
    """The density of a model of the tails alone is not on the histogram's scale."""
    return any(isinstance(domain, Floor) for domain in fit.distribution.parameters.values())
