"""The study's figures. The first analysis draws them, with the others beside it; each other draws one at most."""

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit import Plot
from scenefit.report import standard
from scenefit.text import count_of, shortened
from scenefit_builtins.analyses.fit.report import charts, estimates
from scenefit_builtins.analyses.fit.report.figures import HISTOGRAMS, histograms
from scenefit_builtins.analyses.fragmentation.classes import CLASSES
from scenefit_builtins.analyses.fragmentation.report import gallery
from scenefit_builtins.analyses.fragmentation.report.reading import Setting
from scenefit_builtins.display_names import worded

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["CLASS_SHARES", "DIRECTIONS", "GAMMA", "HISTOGRAMS", "SWEEP", "TAILS", "figures"]

CLASS_SHARES, GAMMA, TAILS, SWEEP, DIRECTIONS = "classes", "gamma", "tails", "reference-n", "directions"
SETTING_COLOURS = "#000000", "#999999", "#5D3A9B", "#8C6D31", "#A6B400", "#7F0000"
"""Of the analyses that are drawn side by side. None could be taken for the colour of a class."""
MOST_TAILS = 200
GAMMA_BINS = (500, 15), (5000, 30), (math.inf, 60)
"""Below each number of scenes, the number of bins in the histogram of γ."""
HIGHEST_GAMMA = 3
SWEPT = {"weibull": "weibull", "power_law only": "power_law", "normal": "normal"}
"""By each share that is drawn against the reference size, the class whose colour it takes."""
DIRECTION_NOTE = "Horizontal edges respond at 90°."


def figures(own: Setting, every: Sequence[Setting]) -> Iterator[Plot]:
    """Draw one analysis's figures."""
    leads, side_by_side = own is every[0], every[: len(SETTING_COLOURS)]
    if len(own.scenes) == 1:
        if leads:
            scene = own.scenes["scene"].iloc[0]
            yield from _histograms(own, {"": scene}, "the scene")
            yield from _directions_of_scene(side_by_side, scene)
        return
    if not leads:
        yield from standard.by_group(own.results, own.subject.name, ["class", "gamma"])
        return

    if estimates.groups(own.results):
        yield from standard.by_group(own.results, own.subject.name)
    yield _class_shares(own)
    yield from _gammas(side_by_side)
    yield from _histograms(own, _typical_scenes(own), "the scene of median γ in each class")
    yield from _tails(own)
    yield from _mean_directions(side_by_side)
    yield from _sweep(own)
    yield from gallery.draw(own)


def _class_colours() -> dict[str, str]:
    from scenefit.plotting import colours

    return colours(CLASSES)


def _setting_colours(settings: Sequence[Setting]) -> dict[str, str]:
    return {each.words: colour for each, colour in zip(settings, SETTING_COLOURS, strict=False)}


def _typical_scenes(own: Setting) -> dict[str, str]:
    """By a panel's title, the scene of median γ in each class that was decided."""
    chosen = {}
    for label in CLASSES[:-1]:
        members = own.scenes[own.scenes["class"] == label].dropna(subset="gamma").sort_values("gamma")["scene"]
        if len(members):
            scene = members.iloc[len(members) // 2]
            chosen[f"{worded(label)}\n{shortened(scene, 26)}"] = scene
    return chosen


def _histograms(own: Setting, scenes: dict[str, str], which: str) -> Iterator[Plot]:
    pools = [(title, own.pool(scene)) for title, scene in scenes.items()]
    if panels := [(title, pool) for title, pool in pools if pool.outline is not None]:
        yield histograms(own.results, panels, own.feature, f"{which} at {own.words}, all directions pooled")


def _class_shares(own: Setting) -> Plot:
    from scenefit.plotting import COLUMN_WIDTH, subplots

    shares = own.of_column("class")
    shares = shares[shares["group"].isna()].set_index("category").reindex(CLASSES).rename_axis("class").reset_index()
    figure, [ax] = subplots(panel=(COLUMN_WIDTH, 2.1))
    rows = np.arange(len(CLASSES))
    ax.barh(rows, 100 * shares["estimate"], color=list(_class_colours().values()))
    ax.hlines(rows, 100 * shares["low"], 100 * shares["high"], color="black", linewidth=0.8)
    ax.set_yticks(
        rows, [f"{worded(label)} ({count:,.0f})" for label, count in zip(CLASSES, shares["count"], strict=True)]
    )
    ax.set(xlabel="share of scenes (%)", xlim=(0, 100), ylim=(len(CLASSES) - 0.5, -0.5))
    caption = f"The classes of {count_of(len(own.scenes), 'scene')} at {own.words}, with counts and 95% intervals."
    return Plot(CLASS_SHARES, caption, figure, shares[["class", "count", "n", "estimate", "low", "high"]])


def _gammas(settings: Sequence[Setting]) -> Iterator[Plot]:
    import pandas as pd

    from scenefit.plotting import subplots

    gammas = {each.words: each.scenes["gamma"].dropna().to_numpy(float) for each in settings}
    if not (most := max(values.size for values in gammas.values())):
        return
    edges = np.linspace(0, HIGHEST_GAMMA, 1 + next(bins for limit, bins in GAMMA_BINS if most < limit))
    figure, [ax] = subplots(panel=_panel_with_key(settings))
    parts = []
    for words, values in gammas.items():
        counts, _ = np.histogram(np.minimum(values, HIGHEST_GAMMA), edges)
        share, colour = 100 * counts / max(values.size, 1), _setting_colours(settings)[words]
        ax.plot((edges[1:] + edges[:-1]) / 2, share, "o-", markersize=2.5, color=colour, label=words)
        parts.append(pd.DataFrame({"setting": words, "lower": edges[:-1], "upper": edges[1:], "scenes": counts}))
    ax.set(xlabel="Weibull shape γ", ylabel=f"scenes per {edges[1]:g} of γ (%)", xlim=(0, HIGHEST_GAMMA))
    charts.add_legend(figure, [ax])
    caption = (
        "The pooled γ of every scene with a fit, accepted or not. γ = 1 is the Laplace distribution and 2 the normal. "
        "The last bin holds all greater values too."
    )
    yield Plot(GAMMA, caption, figure, pd.concat(parts, ignore_index=True))


def _tails(own: Setting) -> Iterator[Plot]:
    from scenefit.plotting import COLUMN_WIDTH, subplots

    if "power_law_gap_bits" not in own.scenes:  # A folder of format 1.
        return
    gap_columns = [f"power_law_gap_{name}" for name in ("bits", "low", "high")]
    every = own.scenes[["scene", "class", *gap_columns]].dropna(subset=gap_columns[0]).sort_values(gap_columns[0])
    if every.empty:
        return
    table = every.assign(rank=np.arange(1, len(every) + 1)).iloc[:: math.ceil(len(every) / MOST_TAILS)]
    figure, [ax] = subplots(panel=(COLUMN_WIDTH, 3.0))
    for label, colour in _class_colours().items():
        if len(members := table[table["class"] == label]):
            bits, low, high = (members[column] for column in gap_columns)
            ax.vlines(members["rank"], low, high, color=colour, linewidth=0.6, alpha=0.6)
            ax.plot(members["rank"], bits, "o", markersize=2.5, color=colour, label=worded(label))
    ax.axhline(0, color="0.5", linestyle="--", linewidth=0.8)
    if (widest := table[gap_columns[0]].max()) > 0:
        ax.set_ylim(-0.1 * widest, 2 * widest)  # One wide interval would flatten all the rest.
    ax.set(xlabel="scenes, in order of the lead", ylabel="Weibull's lead (bits a value)")
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.set_xticks([1, len(every)])
    charts.add_legend(figure, [ax])
    caption = (
        f"How much better a Weibull fits each scene's tails than the power law does, at {own.words}, with 95% "
        "intervals and by class. The power law is a limit of that Weibull, so at best it draws level. The "
        "longest intervals run off the top."
    )
    remark = "" if len(table) == len(every) else f" An even sample of {len(table)} scenes is shown."
    yield Plot(TAILS, caption + remark, figure, table)


def _sweep(own: Setting) -> Iterator[Plot]:
    import pandas as pd

    from scenefit.plotting import COLUMN_WIDTH, subplots

    swept = {name: own.statistic(f"swept share {name}") for name in SWEPT}
    if swept["weibull"].empty:
        return
    figure, [ax] = subplots(panel=(COLUMN_WIDTH, 3.0))
    for name, rows in swept.items():
        in_percent = 100 * rows[["estimate", "low", "high"]]
        _draw_band(ax, rows["reference_n"], in_percent, _class_colours()[SWEPT[name]], worded(name))
    if size := own.subject.fitting.rule.reference_n:
        ax.axvline(size, color="0.5", linestyle="--", linewidth=0.8)
    ax.set(xscale="log", xlabel="reference sample size", ylabel="scenes accepted (%)", ylim=(-2, 102))
    charts.add_legend(figure, [ax])
    caption = (
        f"How the share of scenes that accept each model moves with the reference sample size, at {own.words}. Bands "
        f"are 95% intervals{', and dashes mark the size used' if size else ''}."
    )
    table = pd.concat(
        rows[["reference_n", "estimate", "low", "high", "n"]].assign(model=name) for name, rows in swept.items()
    )
    yield Plot(SWEEP, caption, figure, table)


def _directions_of_scene(settings: Sequence[Setting], scene: str) -> Iterator[Plot]:
    import pandas as pd

    parts = []
    for each in settings:
        fits = each.results.table("fits", each.subject.name, scene)
        fits = fits[(fits["distribution"] == "symmetric_weibull") & fits["direction"].notna()]
        for name in ("beta", "gamma"):
            value, error = fits[name].astype(float), fits[f"{name}_se"].astype(float)
            about = {"setting": each.words, "parameter": name, "direction": fits["direction"]}
            parts.append(pd.DataFrame({**about, "estimate": value, "low": value - error, "high": value + error}))
    table = pd.concat(parts, ignore_index=True)
    unit = settings[0].feature.unit
    # The invariant's β has another unit, so it cannot share the axis.
    other_units = [each.words for each in settings if each.feature.unit != unit]
    table = table[~((table["parameter"] == "beta") & table["setting"].isin(other_units))]
    if table["estimate"].notna().any():
        figure = _by_direction(settings, table, {"beta": f"width β ({unit})", "gamma": "shape γ"})
        caption = f"The Weibull's β and γ by direction, ± one standard error. {DIRECTION_NOTE}"
        yield Plot(DIRECTIONS, caption, figure, table)


def _mean_directions(settings: Sequence[Setting]) -> Iterator[Plot]:
    import pandas as pd

    columns = ["setting", "parameter", "direction", "estimate", "low", "high", "n"]
    parts = [
        rows.assign(setting=each.words, parameter=name)[columns]
        for each in settings
        for name in ("beta", "gamma")
        if len(rows := each.statistic(f"mean relative {name}"))
    ]
    if parts:
        table = pd.concat(parts, ignore_index=True)
        figure = _by_direction(settings, table, {"beta": "β relative to the pool", "gamma": "γ relative to the pool"})
        caption = "The Weibull's β and γ by direction, each over its scene's pooled value: means and 95% intervals."
        yield Plot(DIRECTIONS, f"{caption} {DIRECTION_NOTE}", figure, table)


def _by_direction(settings: Sequence[Setting], table: "pd.DataFrame", y_labels: dict[str, str]) -> Any:
    """Draw a panel for each parameter, from 0° to 180°. Opposite directions have the same β and γ."""
    from scenefit.plotting import subplots

    figure, axes = subplots(1, 2, panel=(3.4, 2.9), sharex=True)
    colours = _setting_colours(settings)
    for ax, (parameter, label) in zip(axes, y_labels.items(), strict=True):
        for words, rows in table[table["parameter"] == parameter].groupby("setting", sort=False):
            ordered = rows.assign(direction=rows["direction"] % 180).sort_values("direction")
            closed = ordered.iloc[[*range(len(ordered)), 0]]
            _draw_band(ax, [*ordered["direction"], 180], closed, colours[str(words)], str(words))
        ax.set(xlabel="direction of the derivative (degrees)", ylabel=label, xticks=range(0, 181, 45))
    charts.add_legend(figure, axes)
    return figure


def _draw_band(ax: Any, x: Any, rows: "pd.DataFrame", colour: str, label: str) -> None:
    estimate, low, high = (rows[name].to_numpy(float) for name in ("estimate", "low", "high"))
    ax.plot(x, estimate, color=colour, label=label, marker="o" if len(rows) < 8 else "", markersize=3)
    ax.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)


def _panel_with_key(settings: Sequence[Setting]) -> tuple[float, float]:
    """A journal's column, with a line of the key for each setting."""
    from scenefit.plotting import COLUMN_WIDTH

    return COLUMN_WIDTH, 2.5 + 0.17 * len(settings)
