"""One figure of several fits to the same feature, such as range gradients at strong, weak and non-edges."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from typing import Literal

import numpy as np

from scenefit import Analysis, Feature, Fit, Measurement, Plot, Results, Scene
from scenefit.stats.parameters import TailStart
from scenefit_builtins.analyses.fit.analysis import FitAnalysis
from scenefit_builtins.analyses.fit.figures import Panel, density_label, draw_density, draw_steps, panels
from scenefit_builtins.analyses.fit.words import model_name
from scenefit_builtins.phrases import joined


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
                    shown[analysis.feature].append((joined(analysis.name, title), outline, whole))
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
    for (_, outline, fits), colour in zip(selections, cycle(COLOURS)):
        for ax in axes:
            steps, heights = draw_steps(ax, outline, magnitudes, color=colour, linewidth=1)
        handles.append(steps)
        seen += heights.tolist()
        edges = outline[0]
        x = np.geomspace(edges[1], edges[-1], 300) if magnitudes else np.linspace(edges[0], edges[-1], 300)
        for fit in fits:
            draw_density(axes[models.index(model_name(fit, fits))], x, fit, linestyle="--", color=colour)
    for ax, title in zip(axes, models, strict=True):
        ax.set(title=title, xlabel=axis_label(feature.quantity, feature.unit))
    axes[0].set(xscale="log" if magnitudes else "linear", yscale="log", ylim=(min(seen) / 2, max(seen) * 3))
    axes[0].set_ylabel(density_label(feature))
    axes[0].legend(handles, [title for title, _, _ in selections], loc="lower left")
    caption = f"Histograms of the {feature.quantity} (steps) and their fitted densities (dashed). Zeros are left out."
    return Plot(name, caption, figure)


def _of_tails(fit: Fit) -> bool:
    """The density of a model of the tails alone is not on the histogram's scale."""
    return any(isinstance(domain, TailStart) for domain in fit.distribution.parameters.values())
