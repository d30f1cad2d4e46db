"""The study's figures. Those that set several scales side by side are drawn once, by the first analysis."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit import Array, Plot, Results
from scenefit_builtins.analyses.fit import figures as fit_figures
from scenefit_builtins.analyses.fragmentation import gallery
from scenefit_builtins.analyses.fragmentation.classes import CLASSES
from scenefit_builtins.analyses.fragmentation.words import measured, overall, setting
from scenefit_builtins.distributions import WeibullMixture
from scenefit_builtins.phrases import worded

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fragmentation.analysis import Fragmentation

MOST_SETTINGS = 8
MOST_GROUPS = 30
GAMMA_BINS = (500, 15), (5000, 30), (np.inf, 60)
"""Below each number of scenes, the number of bins in the histogram of γ."""
SWEPT = "weibull", "power_law only", "normal"


def draw(analysis: "Fragmentation", results: Results) -> Iterator[Plot]:
    scenes = measured(analysis, results)
    if len(scenes) == 1:
        yield from _histograms(analysis, results, {scenes["class"].iloc[0]: scenes.scene.iloc[0]})
        yield from _directions_of_scene(analysis, results, scenes.scene.iloc[0])
    elif len(scenes):
        kin: list[Any] = [each for each in results.experiment.analyses if each.type == analysis.type]
        if (place := [each.name for each in kin].index(analysis.name)) % MOST_SETTINGS == 0:
            kin = sorted(
                kin[place : place + MOST_SETTINGS],
                key=lambda each: (each.feature.type != "steered", each.feature.sigma),
            )
            summaries = [(each, overall(each, results)) for each in kin]
            yield _shares(summaries)
            yield from _gammas(kin, results)
            if fitted := [(each, summary) for each, summary in summaries if "share weibull" in summary.index]:
                yield _sweep(fitted)
            yield _directions(summaries)
        yield from _groups(analysis, results)
        yield from _examples(analysis, results, scenes)


def _examples(analysis: "Fragmentation", results: Results, scenes: Any) -> Iterator[Plot]:
    previews = results.previews(analysis)
    labels = scenes.set_index("scene")["class"]
    examples: dict[str, dict[str, Any]] = {}
    for scene, stored in previews.items():
        examples.setdefault(labels[scene], {})[scene] = stored["picture"]
    if examples:
        first = {
            label: next(iter(names)) for label, names in examples.items() if label != "undecided" or len(examples) == 1
        }
        yield from _histograms(analysis, results, first)
        yield gallery.draw(examples, setting(analysis))


def _histograms(analysis: "Fragmentation", results: Results, examples: dict[str, str]) -> Iterator[Plot]:
    models = {each.type: each for each in (*analysis.distributions, WeibullMixture())}
    with_mixture = analysis.model_copy(update={"distributions": tuple(models.values())})
    shown = [
        (f"{worded(label)}\n{gallery.shortened(scene)}", outline, fits)
        for label, scene in examples.items()
        for _, outline, fits in fit_figures.panels(with_mixture, results, scene)
    ]
    if shown:
        plot = fit_figures.plot(shown, analysis.feature)
        if len(shown) > 2:
            _narrow(plot.figure, len(shown))
        subject = "The scene" if len(shown) == 1 else "One scene of each class"
        yield Plot(plot.name, f"{subject} at {setting(analysis)}, all directions pooled. {plot.caption}", plot.figure)


def _narrow(figure: Any, columns: int) -> None:
    """To fit a page, without the labels that repeat along a row."""
    figure.set_figwidth(0.5 + 2.3 * columns)
    for index, ax in enumerate(figure.axes):
        ax.set(xlabel=ax.get_xlabel().replace(" (", "\n("), ylabel=ax.get_ylabel().replace(" (", "\n("))
        ax.yaxis.label.set_visible(index % columns == 0)
        ax.locator_params("x", nbins=3)
        ax.title.set_fontsize(7.5)


def _directions_of_scene(analysis: "Fragmentation", results: Results, scene: str) -> Iterator[Plot]:
    from scenefit.plotting import axis_label

    fits = results.table("fits", analysis, scene)
    fits = fits[fits.distribution == "symmetric_weibull"]
    pool, each = fits[fits.direction.isna()], fits[fits.direction.notna()]
    if each.gamma.notna().any():
        figure, axes = _direction_axes(axis_label("β", analysis.feature.unit), "γ")
        for ax, name in zip(axes, ("beta", "gamma"), strict=True):
            value, error = each[name], each[f"{name}_se"]
            _band(ax, _half_turn(each.direction, value, value - error, value + error))
            ax.axhline(pool[name].iloc[0], color="0.5", linestyle="--", linewidth=0.8)
        caption = (
            f"The Weibull's β and γ by direction at {setting(analysis)}, ± one standard error. Dashes mark the pool."
        )
        yield Plot("directions", caption, figure)


def _directions(summaries: list[tuple["Fragmentation", Any]]) -> Plot:
    figure, axes = _direction_axes("β relative to the pool", "γ relative to the pool")
    for ax, name in zip(axes, ("beta", "gamma"), strict=True):
        ax.axhline(1, color="0.5", linestyle="--", linewidth=0.8)
        for analysis, summary in summaries:
            rows = summary[summary.index == f"mean relative {name}"]
            if rows.empty:
                continue
            _band(ax, _half_turn(rows.direction, rows.estimate, rows.low, rows.high), label=setting(analysis))
    _legend(figure, axes[0])
    caption = "The Weibull's β and γ by direction, each over its scene's pooled value: means and 95% intervals."
    return Plot("directions", f"{caption} Horizontal edges respond at 90°.", figure)


def _direction_axes(*labels: str) -> tuple[Any, Any]:
    from scenefit.plotting import subplots

    figure, axes = subplots(1, 2, sharex=True)
    for ax, label in zip(axes, labels, strict=True):
        ax.set(xlabel="direction of the derivative (degrees)", ylabel=label, xticks=range(0, 181, 45))
    return figure, axes


def _half_turn(directions: Any, *columns: Any) -> Array:
    """From 0° to 180°, which repeats it. Opposite directions have the same β and γ."""
    table = np.array([directions % 180, *columns], float)
    table = table[:, [*table[0].argsort(), 0]]
    table[0, -1] = 180
    return table


def _shares(summaries: list[tuple["Fragmentation", Any]]) -> Plot:
    from scenefit.plotting import subplots

    figure, [axes] = subplots(panel=(5.6, 2.8))
    width = 0.8 / len(summaries)
    for index, (analysis, summary) in enumerate(summaries):
        rows = summary.loc[[f"share class {name}" for name in CLASSES]]
        share, low, high = 100 * rows[["estimate", "low", "high"]].to_numpy(float).T
        places = np.arange(len(CLASSES)) - 0.4 + (index + 0.5) * width
        errors = {"yerr": [share - low, high - share], "error_kw": {"linewidth": 0.8}}
        axes.bar(places, share, width, label=setting(analysis), **errors)
    counts = [f"\n({count:,.0f})" if len(summaries) == 1 else "" for count in rows["count"]]
    axes.set_xticks(range(len(CLASSES)), [worded(name) + count for name, count in zip(CLASSES, counts, strict=True)])
    axes.set(ylabel="share of scenes (%)")
    _legend(figure, axes)
    return Plot("classes", f"The share of each class among {rows.n.iloc[0]:,.0f} scenes, with 95% intervals.", figure)


def _groups(analysis: "Fragmentation", results: Results) -> Iterator[Plot]:
    from scenefit.plotting import subplots

    summary = results.table("summary", analysis, None)
    summary = summary[summary.group.notna()]
    if summary.empty:
        return
    sizes = summary.groupby("group").n.max()
    sizes = sizes.nlargest(MOST_GROUPS).sort_index()
    shares = summary.pivot(index="group", columns="statistic", values="estimate").loc[sizes.index]
    figure, [axes] = subplots(panel=(6.8, 1 + 0.22 * len(sizes)))
    left = np.zeros(len(sizes))
    for name in CLASSES:
        share = 100 * shares[f"share class {name}"].to_numpy(float)
        colour = {"color": "0.8"} if name == "undecided" else {}
        axes.barh(range(len(sizes)), share, left=left, label=worded(name), **colour)
        left += share
    axes.set_yticks(range(len(sizes)), [f"{gallery.shortened(str(name))} ({n:,.0f})" for name, n in sizes.items()])
    axes.set(xlabel="share of scenes (%)", xlim=(0, 100), ylim=(len(sizes) - 0.5, -0.5))
    _legend(figure, axes)
    which = "each group" if len(sizes) == summary.group.nunique() else f"the {MOST_GROUPS} largest groups"
    yield Plot("groups", f"The classes in {which} at {setting(analysis)}, with the number of scenes.", figure)


def _gammas(kin: list["Fragmentation"], results: Results) -> Iterator[Plot]:
    from scenefit.plotting import subplots

    gammas = [measured(each, results).gamma.dropna().to_numpy(float) for each in kin]
    most = max(values.size for values in gammas)
    if not most:
        return
    bins = next(count for limit, count in GAMMA_BINS if most < limit)
    edges = np.linspace(0, 3, bins + 1)
    figure, [axes] = subplots(panel=(5.6, 2.8))
    for analysis, values in zip(kin, gammas, strict=True):
        counts, _ = np.histogram(np.minimum(values, edges[-1]), edges)
        share = 100 * counts / max(values.size, 1)
        axes.plot((edges[1:] + edges[:-1]) / 2, share, marker="o", markersize=3, label=setting(analysis))
    axes.set(xlabel="Weibull shape γ", ylabel=f"scenes per {edges[1]:g} of γ (%)", xlim=(0, edges[-1]))
    _legend(figure, axes)
    caption = (
        "The pooled γ of every scene with a fit, accepted or not. γ = 1 is the Laplace distribution and 2 the normal."
    )
    yield Plot("gamma", f"{caption} The last bin holds all greater values too.", figure)


def _sweep(summaries: list[tuple["Fragmentation", Any]]) -> Plot:
    from scenefit.plotting import subplots

    figure, axes = subplots(1, len(SWEPT), panel=(2.5, 2.7), sharex=True, sharey=True)
    for ax, name in zip(axes, SWEPT, strict=True):
        for analysis, summary in summaries:
            rows = summary.loc[f"swept share {name}"]
            _band(ax, [rows.reference_n, 100 * rows.estimate, 100 * rows.low, 100 * rows.high], label=setting(analysis))
        for used in {analysis.reference_n for analysis, _ in summaries if analysis.reference_n}:
            ax.axvline(used, color="0.5", linestyle="--", linewidth=0.8)
        ax.set(title=worded(name), xscale="log", xlabel="reference sample size", ylim=(-2, 102))
    axes[0].set(ylabel="scenes accepted (%)")
    _legend(figure, axes[0])
    caption = "How the accepted shares move with the sample size at which the paper's critical values are applied."
    return Plot("reference-n", f"{caption} Bands are 95% intervals, and dashes mark the size used.", figure)


def _band(axes: Any, columns: Iterable[Any], label: str = "") -> None:
    x, y, low, high = columns
    [line] = axes.plot(x, y, label=label, marker="o" if len(x) < 8 else "", markersize=3)
    axes.fill_between(x, low, high, color=line.get_color(), alpha=0.18, linewidth=0)


def _legend(figure: Any, axes: Any) -> None:
    handles, labels = axes.get_legend_handles_labels()
    if len(labels) == 1:
        figure.suptitle(labels[0], fontsize="medium")
    else:
        columns = len(labels) if len(labels) == len(CLASSES) else 2 + len(labels) % 2
        figure.legend(handles, labels, loc="outside upper center", ncols=columns)
