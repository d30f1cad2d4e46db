"""A tally as rows of the result tables."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from scenefit import Array
from scenefit.interfaces.summaries import as_cells
from scenefit.stats.aggregation import Estimate
from scenefit.stats.clusters import FEWEST_CLUSTERS
from scenefit.tables import Labels, Table, concatenate, from_rows
from scenefit_builtins.analyses.curves import selections
from scenefit_builtins.analyses.curves.tally import Tally

TOO_FEW = f"no interval: fewer than {FEWEST_CLUSTERS} independent scenes"
ONE_BIN = "no line: the values fill a single bin"

_CURVE_DOCS = {
    "x_quantity": "What is binned.",
    "x_unit": "The unit of `x`, `lower` and `upper`.",
    "y_quantity": "What is averaged.",
    "y_unit": "The unit of `y`.",
    "bin": "The bin's number along the curve.",
    "lower": "The bin holds values above this.",
    "upper": "The bin holds values up to this.",
    "n": "The number of pixels in the bin.",
    "scenes": "How many scenes have pixels in the bin.",
    "x": "The mean of the binned quantity.",
    "y": "The mean of the other quantity.",
    "y_low": "The lower end of the 95% interval for `y`.",
    "y_high": "The upper end of the 95% interval for `y`.",
    "note": "Why there is no interval.",
}
COLUMN_DOCS = {
    "selections": selections.COLUMN_DOCS,
    "curves": _CURVE_DOCS,
    "group_curves": {"group": "The group whose scenes the curve rests on. The bins are the collection's."}
    | _CURVE_DOCS,
    "summary": {"n": "The number of scenes.", "note": "What was left out, or why a cell is empty."},
}
TERMS = {
    "range": "Distance along the line of sight.",
    "disparity": "The difference in a point's direction between the two eyes of an observer at the camera.",
    "cycles/deg": "Cycles per degree of visual angle: the frequency that an edge filter responds to most.",
}
"""For the report's glossary."""


class Axis(NamedTuple):
    """What one coordinate of a curve is."""

    quantity: str
    unit: str
    never_negative: bool = False

    def cells(self, coordinate: str) -> Labels:
        """Name it in a table's columns, as the `coordinate` "x" or "y"."""
        return {f"{coordinate}_quantity": self.quantity, f"{coordinate}_unit": self.unit}


def curve(tally: Tally, edges: Array, labels: Labels, x: Axis, ys: Sequence[Axis]) -> Table:
    """Give the rows of `curves` for a tally's occupied bins: one run of bins for each of `ys`."""
    total = tally.total
    bins = np.flatnonzero(total[0])
    x_means, *y_means = total[1:, bins] / total[0, bins]
    lows, highs = tally.intervals([y.never_negative for y in ys])[..., bins]
    shared: Table = {
        "bin": list(range(bins.size)),
        "lower": edges[bins],
        "upper": edges[bins + 1],
        "n": total[0, bins].astype(int).tolist(),
        "scenes": np.asarray(tally.scenes_in_bin)[bins].tolist(),
        "x": x_means,
    }
    runs = []
    for y, means, low, high in zip(ys, y_means, lows, highs, strict=True):
        names: Table = {name: [cell] * bins.size for name, cell in {**labels, **x.cells("x"), **y.cells("y")}.items()}
        notes = [TOO_FEW if missing else "" for missing in np.isnan(low).tolist()]
        runs.append(names | shared | {"y": means, "y_low": low, "y_high": high, "note": notes})
    return concatenate(runs)


def curve_tables(curves: Iterable[tuple[str | None, Table]]) -> dict[str, Table]:
    """Sort curves, each with its group, into `curves` for the collection and `group_curves`."""
    overall, by_group = [], []
    for group, table in curves:
        if group is None:
            overall.append(table)
        else:
            by_group.append({"group": [group] * len(table["bin"]), **table})
    tables = {"curves": concatenate(overall)}
    return tables | {"group_curves": concatenate(by_group)} if by_group else tables


def estimate(statistic: str, found: Estimate, why_none: str = ONE_BIN) -> Labels:
    """Give the cells of a row of `summary` for an estimate, with the reason for any that are empty."""
    note = TOO_FEW if math.isnan(found.low) else ""
    return {"statistic": statistic, **as_cells(found), "note": why_none if math.isnan(found.value) else note}


def summary(rows: Iterable[Labels]) -> Table:
    """Make `summary`, with all its usual columns whichever the rows fill."""
    blank = {"statistic": "", "group": None, "estimate": None, "low": None, "high": None, "n": None, "note": ""}
    return from_rows({**blank, **row} for row in rows)
