"""Means and slopes over a collection. Pixels of one scene are not independent, so intervals rest on scenes."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from scenefit import Array
from scenefit.jit import kernel

MIN_UNITS = 5
MAX_UNITS = 200
"""Further scenes share these units, which stay independent of each other, so that memory is flat."""
TOO_FEW = f"no interval: fewer than {MIN_UNITS} independent scenes"


class Tally:
    """A curve's sums, kept apart by scene or cluster. Rows are the count, x and each y; columns are bins."""

    def __init__(self) -> None:
        self._sums: dict[int, Array] = {}
        self._within: dict[int, Array] = {}
        self.total: Array = np.zeros(())
        self.scenes = 0
        self.scenes_in_bin: Array | int = 0

    def add(self, unit: int, sums: Array) -> None:
        """Add one scene, which has at least one pixel."""
        place = unit % MAX_UNITS
        self._sums[place] = self._sums.get(place, 0) + sums
        self._within[place] = self._within.get(place, 0) + _products(sums, sums)
        self.total = self.total + sums
        self.scenes += 1
        self.scenes_in_bin += sums[0] > 0

    def intervals(self) -> Array:
        """The low and high 95% limits of each y's mean in each bin, by leaving out one unit at a time."""
        if len(self._sums) < MIN_UNITS:
            return np.full((2, *self.total[2:].shape), np.nan)
        from scipy.special import stdtrit

        parts = np.array(list(self._sums.values()))
        total, units = parts.sum(axis=0), np.count_nonzero(parts[:, 0], axis=0)
        with np.errstate(all="ignore"):
            mean = total[2:] / total[0]
            shifts = (total[2:] - parts[:, 2:]) / (total[:1] - parts[:, :1]) - mean
            half = stdtrit(units - 1, 0.975) * np.sqrt((shifts**2).sum(axis=0) * (units - 1) / units)
            reach = np.where(units < MIN_UNITS, np.nan, half) * np.array([-1, 1])[:, None, None]
            # The mean of a magnitude is skewed and cannot be negative, so its interval is taken in logs.
            magnitude = (parts[:, 2:].min(axis=(0, 2))[:, None] >= 0) & (mean > 0)
            return np.where(magnitude, mean * np.exp(np.where(magnitude, reach / mean, 0)), mean + reach)

    def lines(self) -> Iterator[list[dict[str, Any]]]:
        """For each y, summary rows on the least-squares line through the curve, with bins weighted by their counts."""
        total = self.total
        pooled = np.array([_products(sums, total) for sums in self._sums.values()])
        within = np.array(list(self._within.values()))
        counts, *sums = total[:, total[0] > 0]
        means = np.sum(sums, axis=1) / counts.sum()
        spreads = (np.array(sums) / counts - means[:, None]) ** 2 @ counts
        for y in range(1, len(sums)):
            line = _slope(pooled[:, 0], pooled[:, y])
            slope = line["estimate"]
            r = slope * math.sqrt(spreads[0] / spreads[y]) if counts.size > 2 and spreads[y] else math.nan
            described = "describes the curve's points, and has no interval"
            yield [
                {"statistic": "slope", **line},
                {"statistic": "slope_within", **_slope(within[:, 0], within[:, y])},
                {"statistic": "intercept", "estimate": float(means[y] - slope * means[0]), "note": described},
                {"statistic": "r", "estimate": r, "note": described},
            ]


@kernel
def _products(sums: Array, curve: Array) -> Array:
    """The share of `sums` in Σxx and each Σxy, about the means of `curve` and with x at its bin means."""
    totals, products, occupied = np.zeros(len(curve)), np.zeros(len(curve) - 1), 0
    for at in range(curve.shape[1]):
        occupied += curve[0, at] > 0
        for k in range(len(curve)):
            totals[k] += curve[k, at]
    for at in range(curve.shape[1] if occupied > 1 else 0):
        x = curve[1, at] / max(curve[0, at], 1) - totals[1] / totals[0]
        products[0] += x * x * sums[0, at]
        for k in range(2, len(curve)):
            products[k - 1] += x * (sums[k, at] - totals[k] / totals[0] * sums[0, at])
    return products


def _slope(xx: Array, xy: Array) -> dict[str, Any]:
    """A slope is the weighted mean of each unit's own. Its HC3 error is then that of leaving out one unit at a time."""
    if not (units := np.count_nonzero(xx)):
        return {"estimate": math.nan, "note": "no line: the values fill a single bin"}
    if units < MIN_UNITS:
        return {"estimate": sum(xy.tolist()) / sum(xx.tolist()), "note": TOO_FEW}
    from statsmodels.regression.linear_model import WLS

    xx, xy = xx[xx > 0], xy[xx > 0]
    fit = WLS(xy / xx, np.ones(xx.size), weights=xx / xx.sum()).fit(cov_type="HC3", use_t=True)
    low, high = fit.conf_int()[0].tolist()
    return {"estimate": float(fit.params[0]), "low": low, "high": high}
