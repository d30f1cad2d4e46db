"""A histogram with its fits as plain data, which the page shows for each scene and the figures draw."""

import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit import Array, Distribution, Feature, Fit, Results
from scenefit.interfaces.presenting import Chart, Trace
from scenefit.stats.parameters import TailStart
from scenefit_builtins.analyses.fit.report.reading import Values, model_names
from scenefit_builtins.display_names import worded

if TYPE_CHECKING:
    import pandas as pd

CLASS_MODELS = "power_law", "symmetric_weibull", "normal", "weibull_mixture"
"""In the order of the fragmentation study's classes, so that each model has the colour of its class."""
POINTS_ON_PAGE, POINTS_IN_PRINT = 41, 401
"""Odd, so that one lies on the peak of a symmetric density."""
LETTERS_ALONG_A_PANEL = 22
"""Of an axis's label, where three panels share a page."""
DECADES_RATIO = 30
"""Magnitudes whose greatest is this many times their median get a logarithmic axis."""


def model_colours(results: Results, *others: str) -> dict[str, str]:
    """Give each model of a run one colour by its name, and each of some `others` a further one."""
    from scenefit.plotting import colours

    analyses = results.experiment.analyses
    names = [*map(worded, CLASS_MODELS)] if any(each.type == "fragmentation" for each in analyses) else []
    for analysis in analyses:
        if analysis.type in ("fit", "fragmentation"):
            names += model_names(analysis.distributions)  # type: ignore[attr-defined]
    return colours([*names, *others])


def histogram(
    title: str, values: Values, feature: Feature, colours: Mapping[str, str], points: int = POINTS_ON_PAGE
) -> Chart:
    """Chart the density of some values that have an outline, and each model's."""
    assert values.outline is not None
    is_log = spans_decades(values.outline)
    traces = [observed(values.outline, is_log)]
    x = _along(traces[0].x, is_log, points)
    for model in values.models.values():
        if model.fit.params:
            traces.append(Trace(model.name, x, density(model.fit, values.outline, x), colour=colours[model.name]))
    return Chart(title, *density_labels(feature), traces, log_x=is_log, log_y=True)


def quantiles(values: Values, feature: Feature, colours: Mapping[str, str]) -> Chart:
    """Chart the observed quantiles against each model's."""
    assert values.outline is not None
    seen, below = values.outline[:, 1:-1]
    traces = [Trace("perfect fit", seen, seen)]
    for model in values.models.values():
        if not model.fit.params:
            continue
        # A model of the tails has only their share of the values to spread its own quantiles over.
        left, right = _covered_shares(model.fit, values.outline)
        level = np.where(below <= left, below, below - (1 - left - right)) / (left + right)
        shown = ((below <= left) | (below >= 1 - right)) & (level > 0) & (level < 1)
        with np.errstate(all="ignore"):
            expected = _adapted(model.fit, values.outline).quantile(level[shown], _parameters(model.fit))
        traces.append(Trace(model.name, expected, seen[shown], "points", colours[model.name]))
    unit, is_log = f" ({feature.unit})" if feature.unit else "", spans_decades(values.outline)
    return Chart("", f"fitted quantile{unit}", f"observed quantile{unit}", traces, is_log, is_log)


def observed(outline: Array, is_log: bool, name: str = "observed", colour: str = "") -> Trace:
    """Give an outline as a density. A logarithmic axis loses the first cell, which may reach zero."""
    edges, below = outline[:, 1:] if is_log else outline
    heights = np.diff(below) / np.diff(edges)
    return Trace(name, edges, np.where(heights > 0, heights, np.nan), "steps", colour)


def density(fit: Fit, outline: Array, x: Array) -> Array:
    """Give a fit's density on the scale of the histogram, of which a model of the tails covers only a part."""
    distribution = _adapted(fit, outline)
    with np.errstate(all="ignore"):
        heights = sum(_covered_shares(fit, outline)) * np.exp(distribution.logpdf(x, _parameters(fit)))
    low, high = distribution.support
    return np.where((heights > 0) & (x >= low) & (x <= high), heights, np.nan)


def density_labels(feature: Feature) -> tuple[str, str]:
    """Give the labels of a histogram's two axes."""
    return f"{feature.quantity} ({feature.unit})" if feature.unit else feature.quantity, "probability density"


def spans_decades(outline: Array) -> bool:
    """Tell whether the values are magnitudes whose bulk would be lost on a linear axis."""
    edges, below = outline
    return bool(edges.size > 3 and edges[0] >= 0 and edges[-1] > DECADES_RATIO * np.interp(0.5, below, edges))


def draw(ax: Any, chart: Chart, *, line_style: str = "-", narrow: bool = False) -> None:
    """Draw a chart on matplotlib's axes. What was observed sets their ranges, so a poor fit may leave them."""
    from matplotlib.ticker import MaxNLocator

    from scenefit.plotting import GREY

    ax.set(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    for trace in chart.traces:
        look = {"color": trace.colour or GREY, "label": trace.name}
        if trace.style == "steps":
            ax.stairs(trace.y, trace.x, baseline=None, linewidth=0.9, **look)
        elif trace.style == "points":
            ax.plot(trace.x, trace.y, ".", markersize=3, **look)
        else:
            ax.plot(trace.x, trace.y, line_style, linewidth=1.1, **look)
    seen = [trace for trace in chart.traces if trace.style == "steps"] or chart.traces[:1]
    if narrow and not chart.log_x:
        ax.xaxis.set_major_locator(MaxNLocator(3))  # More labels such as −0.0025 would run together.
    x_label = textwrap.fill(chart.x_label, LETTERS_ALONG_A_PANEL * (1 if narrow else 2))
    ax.set(title=chart.title, xlabel=x_label, ylabel=textwrap.fill(chart.y_label, LETTERS_ALONG_A_PANEL))
    ax.set_xlim(_limits([trace.x for trace in seen], chart.log_x))
    ax.set_ylim(_limits([trace.y for trace in seen], chart.log_y))


def add_legend(figure: Any, axes: Iterable[Any]) -> None:
    """Put one key under a figure, with each name once."""
    keys = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    # In inches: about what a letter of the key takes, and what its sample does.
    widths = [0.062 * len(label) + 0.47 for label in keys]
    page = figure.get_figwidth()
    columns = len(keys) if sum(widths) < page else max(1, int(page / max(widths)))
    figure.legend(keys.values(), keys, loc="outside lower center", ncols=columns, columnspacing=1.2)


def as_table(charts: Sequence[Chart]) -> "pd.DataFrame":
    """Give the points of some charts. A step runs from `x` to `x_upper`."""
    import pandas as pd

    parts = []
    for chart in charts:
        for trace in chart.traces:
            x = {"x": trace.x[:-1], "x_upper": trace.x[1:]} if trace.style == "steps" else {"x": trace.x}
            about = {"panel": chart.title.replace("\n", ", "), "x_axis": chart.x_label, "y_axis": chart.y_label}
            parts.append(pd.DataFrame({**about, "series": trace.name, **x, "y": trace.y}))
    return pd.concat(parts, ignore_index=True).dropna(subset="y")


def _along(edges: Array, is_log: bool, points: int) -> Array:
    if is_log:
        return np.geomspace(edges[0], edges[-1], points)
    # Half of the points follow the cells, which are narrow at a sharp peak.
    following = np.interp(np.linspace(0, edges.size - 1, points // 2 | 1), np.arange(edges.size), edges)
    return np.union1d(np.linspace(edges[0], edges[-1], points // 2), following)


def _limits(arrays: Sequence[Array], is_log: bool) -> tuple[float, float] | None:
    values = np.concatenate(arrays)
    values = values[values > 0] if is_log else values[np.isfinite(values)]
    if not values.size or values.min() == values.max():
        return None
    if is_log:
        return values.min() / 3, values.max() * 3
    margin = np.ptp(values) / 20
    return values.min() - margin, values.max() + margin


def _adapted(fit: Fit, outline: Array) -> Distribution:
    """The stored results do not say whether a power law has two tails. It has if the values have both signs."""
    if getattr(fit.distribution, "signed", False) is None:
        return fit.distribution.model_copy(update={"signed": bool(outline[0, 0] < 0)})
    return fit.distribution


def _covered_shares(fit: Fit, outline: Array) -> tuple[float, float]:
    """The shares of the values at each end that a model covers: together all, unless it is of the tails alone."""
    for name, domain in fit.distribution.parameters.items():
        if isinstance(domain, TailStart):
            left, inside = np.interp([-fit.params[name], fit.params[name]], *outline)
            return left, 1 - inside
    return 1.0, 0.0


def _parameters(fit: Fit) -> dict[str, Array]:
    return {name: np.asarray(value) for name, value in fit.params.items()}
