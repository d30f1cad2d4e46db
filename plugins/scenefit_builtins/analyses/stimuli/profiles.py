"""Each group's mean amplitude spectrum and orientation profile."""

from collections.abc import Iterable, Iterator

import numpy as np

from scenefit import Array
from scenefit.interfaces import summaries
from scenefit.interfaces.analysis import Measured
from scenefit.stats import aggregation
from scenefit.tables import Table, from_rows
from scenefit_builtins.analyses.curves.groups import Groups
from scenefit_builtins.filters.spectrum import HIGHEST_FREQUENCY, ORIENTATIONS, RINGS_AN_OCTAVE, Spectrum

FREQUENCIES = HIGHEST_FREQUENCY * 2 ** (-np.arange(36, 0, -1) / RINGS_AN_OCTAVE)
"""Pictures of different sizes have different rings, so their spectra meet on these. The lowest is that of
a picture 100,000 pixels a side."""


def as_arrays(spectrum: Spectrum) -> dict[str, Array]:
    """What is kept of a picture's spectrum. Its log amplitude is NaN at the `FREQUENCIES` that it does not reach."""
    log_amplitudes = np.interp(
        np.log(FREQUENCIES), np.log(spectrum.frequencies), np.log(spectrum.amplitudes), left=np.nan, right=np.nan
    )
    return {
        "log_amplitudes": log_amplitudes.astype(np.float32),
        "orientation_shares": spectrum.orientation_shares.astype(np.float32),
    }


def tables(measured: Iterable[Measured], cluster: str | None) -> dict[str, Table]:
    """The tables `spectra` and `orientations`: means with their intervals, over all pictures and by group."""
    groups = Groups(cluster)
    amplitudes, orientations = [], []
    for each in measured:
        if arrays := each.measurement.arrays:
            groups.add(each)
            amplitudes.append(arrays["log_amplitudes"])
            orientations.append(arrays["orientation_shares"])
    if not amplitudes:
        return {}
    log_amplitudes, shares = np.array(amplitudes), np.array(orientations)
    by_frequency, by_orientation = [], []
    for group, clusters in groups.clusters().items():
        positions, units = list(clusters), np.array(list(clusters.values()))
        for frequency, found in _means(FREQUENCIES, log_amplitudes[positions], units):
            value, low, high = np.exp([found.value, found.low, found.high]).tolist()
            geometric = found._replace(value=value, low=low, high=high)
            by_frequency.append({"group": group, "frequency": frequency, **summaries.as_cells(geometric)})
        for orientation, found in _means(ORIENTATIONS, shares[positions], units):
            by_orientation.append({"group": group, "orientation": orientation, **summaries.as_cells(found)})
    return {"spectra": from_rows(by_frequency), "orientations": from_rows(by_orientation)}


def _means(places: Array, profiles: Array, units: Array) -> Iterator[tuple[float, aggregation.Estimate]]:
    """Only where all the pictures have a value, or the curve would jump as some drop out."""
    for at in np.flatnonzero(np.isfinite(profiles).all(axis=0)):
        yield places[at].item(), aggregation.mean(profiles[:, at], units)
