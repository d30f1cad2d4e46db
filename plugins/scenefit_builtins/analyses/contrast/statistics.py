"""The statistics of one channel's gradient magnitude at one σ, in one region."""

import math

import numpy as np

from scenefit import Array
from scenefit.interfaces.responses import Binned
from scenefit.stats.fitting import Fitter, Rule
from scenefit.stats.histogram import Histogram
from scenefit.tables import Labels
from scenefit_builtins.analyses.contrast.columns import NO_COLOUR, STATISTICS
from scenefit_builtins.distributions.weibull import Weibull

OUTLINE_BINS = 24


def without_colour() -> Labels:
    """Give the cells for a colour channel of a grey picture."""
    numbers = dict.fromkeys(("coverage", "flat_fraction", "floor_fraction", *STATISTICS), math.nan)
    return {"status": NO_COLOUR, "n": None, **numbers, "note": "a grey picture has no colour channels"}


def statistics(binned: Binned, area: float) -> Labels:
    """Give the cells for a region of `area` pixels, from the histogram of its magnitudes."""
    histogram = binned.histogram
    fits = Fitter.of(histogram, binned.obstacle).fit(Weibull(), Rule(), tested=False)
    n = float(histogram.n[0])
    mean, cv = (math.nan, math.nan) if binned.obstacle or not n else _mean_and_cv(histogram)
    return {
        "status": fits.status[0],
        "n": round(n),
        "coverage": min(n / area, 1.0),
        "flat_fraction": float(fits.flat_fraction[0]),
        "floor_fraction": float(fits.floor_fraction[0]),
        **{name: float(fits.params[name][0]) for name in ("scale", "beta", "gamma")},
        "mean": mean,
        "cv": cv,
        "note": fits.note[0],
    }


def outline(histogram: Histogram) -> Array:
    """Give a few even bins up to the 99.9th percentile, for drawing: their upper bounds, and their densities."""
    share_below = np.append(0, np.cumsum(histogram.counts[0]) + histogram.zeros[0]) / histogram.n[0]
    bounds = np.linspace(0, np.interp(0.999, share_below, histogram.edges), OUTLINE_BINS + 1)
    shares = np.diff(np.interp(bounds[1:], histogram.edges, share_below), prepend=0)
    return np.array([bounds[1:], shares / bounds[1]], np.float32)


def _mean_and_cv(histogram: Histogram) -> tuple[float, float]:
    """Each bin holds its values' mean, so the mean is exact. The spread within bins is too small to matter."""
    values, counts = histogram.points(0)
    mean = float(np.average(values, weights=counts))
    if not mean:
        return 0.0, math.nan
    return mean, math.sqrt(np.average((values / mean - 1) ** 2, weights=counts))
