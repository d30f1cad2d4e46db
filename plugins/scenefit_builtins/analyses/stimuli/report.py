"""The figure of the spectra, one picture's charts, and the Methods text."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from scenefit import Array, Plot
from scenefit.interfaces.presenting import Chart, Trace
from scenefit.report.standard import ALL_SCENES, shown_groups
from scenefit.text import count_of, shortened
from scenefit_builtins.analyses.stimuli.profiles import FREQUENCIES
from scenefit_builtins.filters.spectrum import FEWEST_CYCLES, HIGH_FROM, ORIENTATIONS

if TYPE_CHECKING:
    import pandas as pd

LEADING = ("luminance_mean", "rms_contrast", "spectral_slope", "edge_density", "spatial_coherence")
"""The statistics that the report opens with: one each for level, contrast, spectrum, edges and clutter."""
MOST_GROUPS = 10
FREQUENCY_LABEL, AMPLITUDE_LABEL = "spatial frequency (cycles/pixel)", "amplitude (full scale)"
ORIENTATION_LABEL, SHARE_LABEL = "tilt of stripes from horizontal (degrees)", "share of the power (%)"

METHODS = {
    "luminance_mean": "We took the mean, standard deviation and skewness of luminance, and RMS contrast as the "
    "standard deviation over the mean.",
    "entropy": "Entropy is that of 256 grey levels.",
    "spectral_slope": "The spectrum was taken under a Hann window, from 6 cycles across the shorter side to 0.25 "
    "cycles a pixel. Its slope is that of log amplitude on log frequency in thirds of an octave; high frequencies are "
    "from 1/16 cycle a pixel; and horizontal and vertical energy lie within 22.5° of those orientations.",
    "edge_density": "Edge density is the share of pixels on Canny edges (σ = 1.5 pixels, thresholds 0.1 and 0.2).",
    "lab_l": "CIELAB means (D65) and colourfulness (Hasler and Süsstrunk 2003) took the pictures as sRGB.",
    "weibull_scale": "A Weibull distribution was fitted by maximum likelihood to the Gaussian gradient magnitude at "
    "σ = 1.5 pixels.",
}
"""By a column that shows whether it was done, each step's sentence."""


def notes(scenes: "pd.DataFrame") -> Iterator[str]:
    """Say if pictures are too small to have any low frequencies."""
    side = FEWEST_CYCLES / HIGH_FROM
    is_small = (scenes[["width", "height"]].min(axis=1) <= side) & scenes["high_frequency_share"].notna()
    if is_small.any():
        yield (
            f"The high-frequency share is 1, and says nothing, where a side is {side:.0f} pixels or less, as in "
            f"{is_small.sum():,} of {count_of(len(scenes), 'picture')}. The spectrum has no lower frequencies there."
        )


def spectra(by_frequency: "pd.DataFrame", by_orientation: "pd.DataFrame", every_group: "pd.Series") -> Iterator[Plot]:
    """Each group's mean amplitude spectrum beside its orientation profile."""
    import pandas as pd

    from scenefit import plotting

    sizes = by_orientation.groupby("group")["n"].max()
    groups = [group for group in shown_groups(every_group) if group in sizes]
    shown = sorted(sizes[groups].nlargest(MOST_GROUPS).index)
    table = pd.concat([by_frequency, by_orientation], ignore_index=True)
    table = table[table["group"].isin(shown)] if shown else table[table["group"].isna()].assign(group=ALL_SCENES)

    figure, (left, right) = plotting.subplots(1, 2)
    colours = plotting.group_colours(every_group)
    for group, rows in table.groupby("group"):
        colour = colours.get(str(group), plotting.COLOURS[0])
        tilts = rows[rows["orientation"].notna()]
        tilts = pd.concat([tilts, tilts.head(1).assign(orientation=180)])  # 180° is 0° again.
        for ax, x, curve, scale in (
            (left, "frequency", rows[rows["frequency"].notna()], 1),
            (right, "orientation", tilts, 100),
        ):
            ax.plot(curve[x], scale * curve["estimate"], color=colour, label=shortened(str(group), 20))
            ax.fill_between(
                curve[x], scale * curve["low"], scale * curve["high"], color=colour, alpha=0.18, linewidth=0
            )
    left.set(xscale="log", yscale="log", xlabel=FREQUENCY_LABEL, ylabel=AMPLITUDE_LABEL)
    right.set(xlabel=ORIENTATION_LABEL, ylabel=SHARE_LABEL, xticks=range(0, 181, 45), ylim=(0, None))
    if shown:
        figure.legend(handles=list(left.lines), loc="outside upper center", ncols=min(len(shown), 5))
    which = f" of the {len(shown)} largest groups" if len(shown) < len(groups) else " of each group" * bool(shown)
    caption = (
        f"The geometric mean amplitude spectrum{which}, and the mean share of the power in sectors of 15°. "
        "Bands are 95% intervals, where there are five independent pictures or more."
    )
    yield Plot("spectra", caption, figure, table.drop(columns=["scene", "analysis"]))


def charts(arrays: Mapping[str, Array]) -> list[Chart]:
    """One picture's spectrum and orientation profile, if it has them."""
    if not arrays:
        return []
    reached = np.isfinite(arrays["log_amplitudes"])
    amplitude = Trace("observed", FREQUENCIES[reached], np.exp(arrays["log_amplitudes"][reached]))
    shares = Trace("observed", np.append(ORIENTATIONS, 180), 100 * arrays["orientation_shares"][[*range(12), 0]])
    return [
        Chart("Amplitude spectrum", FREQUENCY_LABEL, AMPLITUDE_LABEL, [amplitude], log_x=True, log_y=True),
        Chart("Orientation profile", ORIENTATION_LABEL, SHARE_LABEL, [shares]),
    ]


def methods(scenes: "pd.DataFrame") -> str:
    """The steps that gave a value for some picture, but for CE and SC."""
    steps = (sentence for column, sentence in METHODS.items() if scenes[column].notna().any())
    return " ".join(["Each picture was described as shown, with its ground.", *steps])
