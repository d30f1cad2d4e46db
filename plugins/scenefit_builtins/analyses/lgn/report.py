"""The columns' meanings, the notes, the figure and the Methods text."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from scenefit import Plot
from scenefit.interfaces import summaries
from scenefit.interfaces.presenting import Column
from scenefit.report.standard import shown_groups
from scenefit.text import count_of, listed, shortened
from scenefit_builtins.analyses.as_shown import NOTE
from scenefit_builtins.analyses.lgn.pooling import BINS, radius_in_pixels
from scenefit_builtins.filters.lgn import MAGNO, OPPONENT_CHANNELS, PARVO

if TYPE_CHECKING:
    import pandas as pd

REFERENCES = (
    "Ghebreab, S., Scholte, H. S., Lamme, V. A. F. and Smeulders, A. W. M. (2009). A biologically plausible model for "
    "rapid natural scene identification. Advances in Neural Information Processing Systems, 22.",
    "Scholte, H. S., Ghebreab, S., Waldorp, L., Smeulders, A. W. M. and Lamme, V. A. F. (2009). Brain responses "
    "strongly correlate with Weibull image statistics when processing natural images. Journal of Vision, 9(4), 29.",
    "Groen, I. I. A., Ghebreab, S., Prins, H., Lamme, V. A. F. and Scholte, H. S. (2013). From image statistics to "
    "scene gist: evoked neural activity reveals transition from low-level natural image structure to scene category. "
    "Journal of Neuroscience, 33, 18814–18824.",
)
TERMS = {
    "CE": "Contrast energy: how much fine contrast a picture has near its centre.",
    "SC": "Spatial coherence: how evenly its contrast is spread. It is higher for clutter than for one clear object.",
    "LGN": "The lateral geniculate nucleus. CE and SC come from a model of its responses to contrast.",
}
CONTRAST_UNIT = "full scale/pixel²"
STATISTICS = {
    "ce": Column(
        "contrast energy",
        "CE: the mean of the LGN model's contrast at its fine scales, within the smaller central disc.",
        CONTRAST_UNIT,
        source="Groen et al. 2013",
    ),
    "sc": Column(
        "spatial coherence",
        "SC: the mean of the LGN model's contrast at its coarse scales over its standard deviation, within the larger "
        "central disc. It is low for one object on a plain ground, and high for clutter.",
        kind="positive",
        source="Groen et al. 2013",
    ),
    "beta": Column(
        "Weibull β",
        "The usual scale of a Weibull distribution fitted to the contrast that CE is the mean of.",
        CONTRAST_UNIT,
        "positive",
        main=False,
        source="Scholte et al. 2009",
    ),
    "gamma": Column(
        "Weibull γ",
        "The shape of a Weibull distribution fitted to the contrast that SC is taken from.",
        kind="positive",
        main=False,
        source="Scholte et al. 2009",
    ),
}
WEIBULL_METHODS = (
    f"β is the scale of a Weibull distribution fitted to the former responses, and γ the shape of one fitted to the "
    f"latter, by maximum likelihood on {BINS:,} equal bins."
)
MOST_POINTS = 3000
MOST_GROUPS = 8
"""More colours cannot be told apart."""


def _channel_name(channel: str) -> str:
    return channel.replace("_", "-")


COLUMNS = {
    f"{name}_{channel}": replace(column, label=f"{_channel_name(channel)} {column.label}")
    for name, column in STATISTICS.items()
    for channel in OPPONENT_CHANNELS
} | {"note": NOTE}


def geometry_notes(scenes: "pd.DataFrame", radii: tuple[float, float]) -> Iterator[str]:
    """Say where CE and SC are not of the two discs that the method has."""
    total, known = count_of(len(scenes), "picture"), scenes[scenes["degrees_per_pixel"].notna()]
    if unknown := len(scenes) - len(known):
        yield (
            f"CE and SC are of the whole picture in {unknown:,} of {total}, since the viewing geometry is not stated. "
            "For the usual central discs, add --set source.width_degrees=20, or source.viewing_distance_cm with "
            "source.pixel_pitch_mm."
        )
    reach = known["degrees_per_pixel"].map(lambda pixel: radius_in_pixels(max(radii), pixel))
    if cut := int((2 * reach > known[["width", "height"]].min(axis=1)).sum()):
        yield f"The border cuts the disc of radius {max(radii):g}° in {cut:,} of {total}; the part inside counts."


def methods(scenes: "pd.DataFrame", channels: Sequence[str], radii: tuple[float, float]) -> str:
    """How CE and SC were found in these channels."""
    weights = "; ".join(
        "{}: {:g} R {:+g} G {:+g} B".format(_channel_name(channel), *OPPONENT_CHANNELS[channel]) for channel in channels
    )
    known = scenes["degrees_per_pixel"].notna()
    where = ["over the whole picture"] * 2
    if known.any():
        otherwise = "" if known.all() else " (or the whole picture, where the viewing geometry was unknown)"
        where = [f"within {radius:g}° of the centre{otherwise}" for radius in radii]
    fine, coarse = (listed(map(str, sigmas)) for sigmas in (PARVO, MAGNO))
    ground = " In the colour channels, any plain ground was freed of noise." if list(channels) != ["grey"] else ""
    return (
        f"Local contrast ({weights}) followed the model of the lateral geniculate nucleus in LGNstatistics (Ghebreab "
        "et al. 2009; Scholte et al. 2009; Groen et al. 2013): the magnitude of second Gaussian derivatives, "
        "normalised by its local variation, at the finest scale where it passed that script's noise threshold. Flat "
        f"areas had no contrast. Contrast energy (CE) is its mean for σ = {fine} pixels {where[0]}. Spatial coherence "
        f"(SC) is its mean over its standard deviation for σ = {coarse} pixels {where[1]}.{ground}"
    )


def energy_against_coherence(scenes: "pd.DataFrame", every_group: "pd.Series") -> Iterator[Plot]:
    """Each picture in the plane of CE and SC, coloured by group."""
    from scenefit import plotting

    table = scenes[["scene", "group", "ce_grey", "sc_grey"]].dropna()
    table = table.iloc[:: len(table) // MOST_POINTS + 1]
    if len(table) < 2:
        return
    groups, members = shown_groups(table["group"]), summaries.members(list(table["group"]))
    figure, [ax] = plotting.subplots()
    style = {"markersize": 6 if len(table) < 300 else 2.5, "alpha": 0.7, "markeredgewidth": 0}
    if 0 < len(groups) <= MOST_GROUPS:
        colours = plotting.group_colours(every_group)
        for group in groups:
            rows = table.iloc[members[group]]
            ax.plot(rows["ce_grey"], rows["sc_grey"], ".", color=colours[group], label=shortened(group, 16), **style)
        figure.legend(loc="outside upper center", ncols=min(len(groups), 3), handletextpad=0, columnspacing=0.5)
    else:
        ax.plot(table["ce_grey"], table["sc_grey"], ".", **style)
    ax.set(xlabel=plotting.axis_label("contrast energy", CONTRAST_UNIT), ylabel="spatial coherence")
    caption = f"Contrast energy and spatial coherence in the grey channel, for {count_of(len(table), 'picture')}."
    yield Plot("ce-sc", caption, figure, table)
