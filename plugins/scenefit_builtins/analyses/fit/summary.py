"""The rows of `summary`."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
from scipy import special

from scenefit import Array, Cell, Fit, Labels, Measured, Table, from_rows

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fit.analysis import Fitted


def collection_summary(fitted: "Fitted") -> Table:
    rows: list[Labels] = []
    for binned, distribution, table in fitted:
        fit = Fit.from_row(distribution, {name: column[0] for name, column in table.items()})
        labels = {**binned.histogram.labels[0], "distribution": distribution.type, "estimator": distribution.estimator}
        for name, estimate in fit.params.items():
            low, high = fit.interval(name) or (math.nan, math.nan)
            found: Labels = {"estimate": estimate, "low": low, "high": high, "n": binned.scenes, "note": fit.note}
            rows.append({"statistic": name, "group": None, **labels, **found})
    return from_rows(rows)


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
        rows.append(
            {
                "statistic": f"{kind} {name}",
                "estimate": estimate,
                "low": low,
                "high": high,
                "n": len(cells),
                "note": note,
            }
        )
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
    from statsmodels.stats.proportion import proportion_confint

    return flags.mean(), *proportion_confint(flags.sum(), flags.size, method="wilson")
