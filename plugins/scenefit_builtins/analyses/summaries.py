"""Medians and shares over scenes, with their 95% intervals."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import special

from scenefit import Array
from scenefit.interfaces.analysis import Measured
from scenefit.tables import Cell, Labels, Table, from_rows


def scenes_summary(measured: Iterable[Measured]) -> Table:
    """The median of each of the scenes' own estimates, and the share of scenes that accept each model."""
    columns: dict[str, list[Cell]] = {}
    for each in measured:
        for name, cell in each.measurement.columns.items():
            if cell == cell:
                columns.setdefault(name, []).append(cell)
    rows: list[Labels] = []
    for name, cells in columns.items():
        kind, summarise = ("share", share) if name.endswith("accepted") else ("median", median)
        estimate, low, high = summarise(np.array([cell or 0 for cell in cells], float))
        note = f"{undecided} undecided" if (undecided := cells.count(None)) else ""
        figures: Labels = {"estimate": estimate, "low": low, "high": high, "n": len(cells), "note": note}
        rows.append({"statistic": f"{kind} {name}", **figures})
    return from_rows(rows)


def median(values: Array) -> tuple[float, float, float]:
    """With the 95% interval between order statistics, which takes six values."""
    values = np.sort(values)
    rank = np.count_nonzero(special.bdtr(np.arange(values.size), values.size, 0.5) <= 0.025)
    low, high = (values[rank - 1], values[-rank]) if rank else (math.nan, math.nan)
    return (values[values.size // 2] + values[(values.size - 1) // 2]) / 2, low, high


def share(flags: Array) -> tuple[float, float, float]:
    if flags.size == 1:
        return flags[0], math.nan, math.nan
    low, high = wilson(flags.sum(), np.array(flags.size))
    return flags.mean(), float(low), float(high)


def wilson(count: Array, n: Array) -> tuple[Array, Array]:
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(count, n, method="wilson")
    # At none or all, rounding would leave the estimate a hair outside its interval.
    return np.where(count, low, 0), np.where(count < n, high, 1)
