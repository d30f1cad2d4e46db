"""Presents the contrast statistics, from the stored results alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from scenefit import Array, Plot, Results, text
from scenefit.interfaces.presenting import Chart, Explanation, Finding, Trace
from scenefit.interfaces.responses import rules_in_words
from scenefit.interfaces.summaries import members
from scenefit.report import standard
from scenefit.stats.fits import STATUS_NOTES
from scenefit.storage import descriptions
from scenefit_builtins.analyses.contrast.columns import (
    MAIN_CHANNELS,
    MAIN_STATISTICS,
    NO_COLOUR,
    UNIT,
    channel_in_words,
    column_name,
    main_sigma,
)

CUT_DISC = "cut_disc"
WHOLE_DISC = 0.9
"""A disc with responses in less than this share of it gets a note."""
CAUSES = STATUS_NOTES | {
    NO_COLOUR: "a grey picture has no colour channels",
    "too_small": "the picture or disc is too small for σ; use a smaller σ, or larger pictures",
    "too_sparse": "there are too few valid pixels",
    "mostly_flat": "the picture or disc is mostly flat in that channel",
}
SCATTER = "scale-gamma"
MOST_POINTS = 3000
MOST_GROUPS_NAMED = 12


@dataclass(frozen=True)
class Settings:
    """What was measured. See `Contrast`."""

    channels: Mapping[str, tuple[float, float, float]]
    sigmas: Sequence[float]
    discs: Sequence[float]
    noise_floor: bool
    omit_surround: bool

    @property
    def main_channels(self) -> list[str]:
        return list(self.channels)[:MAIN_CHANNELS]

    def main_column(self, statistic: str, channel: str) -> str:
        return column_name(statistic, channel, main_sigma(self.sigmas))


def findings(results: Results, name: str, settings: Settings) -> Iterator[Finding]:
    """Give the first channel's scale and shape, and then the other channels' scales."""
    first, *others = settings.main_channels
    leading = [settings.main_column(statistic, first) for statistic in MAIN_STATISTICS]
    following = [settings.main_column("scale", channel) for channel in others]
    for priority, columns in ((1, leading), (0, following)):
        for finding in standard.findings(results, name, columns):
            yield replace(finding, priority=priority)


def notes(results: Results, name: str, settings: Settings) -> Iterator[str]:
    """Say what was left out, and why cells are empty."""
    scenes = descriptions.measured(results, name)

    def share(count: int) -> str:
        if count < len(scenes):
            return f"{count:,} of {len(scenes):,} scenes"
        return "these scenes" if count > 1 else "this scene"

    if settings.discs and (unknown := int(scenes["degrees_per_pixel"].isna().sum())):
        how = "--set source.width_degrees=20" if results.spec["source"] else "Scene(image, degrees_per_pixel=0.02)"
        yield f"There are no central discs in {share(unknown)}: state the size in degrees, as in {how}."
    if "surround_fraction" in scenes and (surrounded := int((scenes["surround_fraction"] > 0).sum())):
        yield f"A uniform frame or ground was left out of {share(surrounded)}."
    counts = {cause: int(count[0]) for cause, count in results.arrays(name).items()}
    if cut := counts.pop(CUT_DISC, 0):
        yield f"Over a tenth of a disc has no responses in {share(cut)}; see `coverage` in contrast.csv."
    for status, count in counts.items():
        yield f"Some cells are empty in {share(count)}: {CAUSES[status]}."


def figures(results: Results, name: str, settings: Settings) -> Iterator[Plot]:
    """Draw the main statistics by group, and shape against scale."""
    yield from standard.by_group(results, name)
    yield from _scatter(results, name, settings)


def explain(arrays: Mapping[str, Array], settings: Settings) -> Explanation:
    """Show one scene's histogram in the first channel, with its fit."""
    if "outline" not in arrays:
        return Explanation()
    (upper_bounds, density), (scale, gamma) = arrays["outline"], arrays["weibull"]
    bounds = np.append(0, upper_bounds)
    # Each bin's mean density, since the density itself is infinite at zero if γ is below 1.
    fitted = -np.diff(np.exp(-((bounds / scale) ** gamma))) / np.diff(bounds)
    traces = [Trace("observed", bounds, density, "steps"), Trace("Weibull", (bounds[:-1] + bounds[1:]) / 2, fitted)]
    title = f"{channel_in_words(settings.main_channels[0])} channel, σ = {main_sigma(settings.sigmas):g} pixels"
    return Explanation(charts=[Chart(title, f"gradient magnitude ({UNIT})", "density", traces, log_y=True)])


def methods(settings: Settings) -> str:
    """Give the Methods text."""
    channels = "; ".join(
        "{}: {:g} R {:+g} G {:+g} B".format(channel_in_words(name), *weights)
        for name, weights in settings.channels.items()
    )
    sigmas = text.listed(f"{sigma:g}" for sigma in settings.sigmas)
    regions = "Over the whole picture"
    if settings.discs:
        radii = text.listed(f"{radius:g}°" for radius in settings.discs)
        regions += f" and, where its size in degrees was known, within central discs of radius {radii}"
    return text.joined(
        f"Gaussian gradient magnitude was taken at σ = {sigmas} pixels in each channel ({channels}).",
        f"{regions}, we took its mean and its coefficient of variation, and fitted a Weibull distribution by maximum "
        "likelihood.",
        rules_in_words(settings.noise_floor, settings.omit_surround),
        by=" ",
    )


def methods_used(results: Results, name: str, settings: Settings) -> str:
    """Give the Methods text without the channels, the discs and the rules that no scene had a use for."""
    scenes = descriptions.measured(results, name)

    def has_values(channel: str) -> bool:
        means = scenes.reindex(columns=[column_name("mean", channel, sigma) for sigma in settings.sigmas])
        return bool(means.notna().any(axis=None))

    channels = {channel: weights for channel, weights in settings.channels.items() if has_values(channel)}
    discs = settings.discs if scenes["degrees_per_pixel"].notna().any() else ()
    if "surround_fraction" not in scenes:  # Stored by version 0.1.0, which had neither rule.
        older = Settings(channels or settings.channels, settings.sigmas, discs, False, False)
        return f"{methods(older)} Flat areas were set aside for the fit."
    surround = bool((scenes["surround_fraction"] > 0).any())
    return methods(replace(settings, channels=channels or settings.channels, discs=discs, omit_surround=surround))


def _scatter(results: Results, name: str, settings: Settings) -> Iterator[Plot]:
    from scenefit import plotting

    scenes = descriptions.measured(results, name)
    panels = {
        channel: [settings.main_column(statistic, channel) for statistic in MAIN_STATISTICS]
        for channel in settings.main_channels
    }
    panels = {channel: pair for channel, pair in panels.items() if scenes.reindex(columns=pair).notna().any(axis=None)}
    if len(scenes) < 2 or not panels:
        return
    every = len(scenes) // MOST_POINTS + 1
    table = scenes[["scene", "group", *(column for pair in panels.values() for column in pair)]].iloc[::every]

    positions, colours = members(list(table["group"])), plotting.group_colours(results.scenes["group"])
    groups = standard.shown_groups(table["group"])
    shown = {group: table.iloc[positions[group]] for group in groups} or {standard.ALL_SCENES: table}
    figure, axes = plotting.subplots(1, len(panels), sharey=True)
    style = {"markersize": 4 if len(table) < 300 else 1.5, "alpha": 0.6, "markeredgewidth": 0}
    for ax, (channel, (scale, gamma)) in zip(axes, panels.items(), strict=True):
        for group, rows in shown.items():
            colour = colours.get(group, plotting.COLOURS[0])
            ax.plot(rows[scale], rows[gamma], "o", color=colour, **style)
        spans_decade = table[scale].max() > 10 * table[scale].min()
        if spans_decade:
            ax.set_xscale("log")
        ax.set(xlabel=plotting.axis_label("scale", UNIT), title=channel_in_words(channel))
    axes[0].set_ylabel("shape γ")
    if 0 < len(groups) <= MOST_GROUPS_NAMED:
        names = [text.shortened(group, 20) for group in groups]
        figure.legend(list(axes[0].lines), names, loc="outside upper center", ncols=2 * len(panels))

    points = "each scene" if every == 1 else f"one scene in {every}"
    caption = (
        f"The Weibull fit to the gradient magnitude of the whole picture at σ = {main_sigma(settings.sigmas):g} "
        f"pixels, with a point for {points}."
    )
    yield Plot(SCATTER, caption, figure, table.reset_index(drop=True))
