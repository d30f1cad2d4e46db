"""A few histograms in few cells, which are stored so that a report can draw them.

An outline is an array of two rows: the bounds of the cells, and the share of the values below each bound. It is stored
under its labels, written as a JSON object.
"""

import json
from collections.abc import Iterable, Mapping

import numpy as np

from scenefit import Array
from scenefit.stats.collection import Contribution
from scenefit.stats.fits import label_column
from scenefit.tables import Labels, Table, concatenate
from scenefit_builtins.analyses.fit.scene_fits import CORE_COLUMNS, Fitted

MOST_OUTLINES = 12
CELLS = 96


def add(outlines: dict[str, Array], fitted: Fitted, rows: Iterable[int]) -> None:
    """Add those of a stack's `rows` that have values, as long as there is room."""
    fitter = fitted.fitter
    # Exact zeros are drawn only within a noise floor. Elsewhere they would be a cell of no width.
    sample = fitter.sample if fitter.sample.noise_floor is None else fitter.whole
    for row in rows:
        if len(outlines) == MOST_OUTLINES:
            break
        if sample.n[row]:
            one = sample.rows(np.array([row]))
            cuts = one.cuts(CELLS)
            bounds, first = np.unique(one.bounds(cuts), return_index=True)
            outlines[json.dumps(fitted.fits[0].labels[row])] = np.array(
                [bounds, one.cumulative[0, cuts[0, first]] / one.n]
            )


def of_contribution(added: Contribution) -> Array:
    """Outline what a scene added to a collection, which has at least three points."""
    values, counts = added.points
    if added.censored:
        at = np.searchsorted(values, 0)
        values, counts = np.insert(values, at, 0), np.insert(counts, at, added.censored)
    bounds = np.r_[values[0], (values[1:] + values[:-1]) / 2, values[-1]]
    below = np.r_[0, np.cumsum(counts)] / counts.sum()
    # Even steps in the log odds make the cells finer in the tails.
    levels = 1 / (1 + np.geomspace(counts.sum(), 1 / counts.sum(), CELLS // 2))
    cuts = np.unique([0, *np.searchsorted(below, levels), values.size]).clip(max=values.size)
    bounds, first = np.unique(bounds[cuts], return_index=True)
    return np.array([bounds, below[cuts[first]]])


def stored(arrays: Mapping[str, Array]) -> list[tuple[Labels, Array]]:
    """Pick the outlines, with their labels, from an analysis's stored arrays."""
    return [(json.loads(key), outline) for key, outline in arrays.items() if key.startswith("{")]


def as_table(outlines: Mapping[str, Array]) -> Table:
    """Give the table `histograms`, with a row for each cell."""
    taken = {*CORE_COLUMNS, "lower", "upper", "share"}
    return concatenate(
        {label_column(name, taken): [value] * (edges.size - 1) for name, value in labels.items()}
        | {"lower": edges[:-1], "upper": edges[1:], "share": np.diff(below)}
        for labels, (edges, below) in stored(outlines)
    )
