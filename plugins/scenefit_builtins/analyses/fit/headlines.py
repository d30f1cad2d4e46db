"""The fits that stand for a scene: its pools if it has any, and otherwise all."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from scenefit import Array, Location, Scene
from scenefit.tables import Cell, Labels, Table, concatenate
from scenefit_builtins.analyses.fit.binned import Binned
from scenefit_builtins.phrases import label_text

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fit.analysis import Fitted

MOST_OUTLINES = 6
OUTLINE_CELLS = 96


def wide(fitted: "Fitted", scene: Scene) -> dict[str, Cell]:
    """Columns for `scenes`. A name has only the parts that it needs to differ from the others."""
    kinds = {(distribution.type, distribution.estimator) for _, distribution, _ in fitted}
    types = [kind for kind, _ in kinds]
    columns: dict[str, Cell] = {}
    for (binned, distribution, fits), rows in zip(fitted, _rows(fitted), strict=True):
        model = [distribution.type] if len(set(types)) > 1 else []
        if types.count(distribution.type) > 1:
            model.append(distribution.estimator)
        domains, pool = distribution.parameters, binned.histogram.symmetric is not None
        names = [name for name in fits.params if not (pool and isinstance(domains.get(name), Location))]
        for row in rows:
            labels = [
                f"{name}_{label_text(value)}"
                for name, value in binned.histogram.labels[row].items()
                if value is not None and name not in scene.labels
            ]
            columns |= {"_".join([*labels, *model, name]): float(fits.params[name][row]) for name in names}
            if np.isfinite(fits.misfit[row]):
                columns["_".join([*labels, *model, "accepted"])] = fits.accepted[row]
    return columns


def outlines(fitted: "Fitted") -> dict[str, Array]:
    """By labels as JSON, a few histograms to draw: the bounds of their cells, above the share below each bound."""
    found: dict[str, Array] = {}
    for (binned, _, _), rows in zip(fitted, _rows(fitted), strict=True):
        for row in rows:
            key = json.dumps(binned.histogram.labels[row])
            if key not in found and len(found) < MOST_OUTLINES and binned.fitter.sample.n[row]:
                found[key] = _outline(binned, row)
    return found


def as_table(found: dict[str, Array]) -> Table:
    """`outlines` with a row for each cell."""
    return concatenate(
        {name: [value] * (edges.size - 1) for name, value in json.loads(key).items()}
        | {"lower": edges[:-1], "upper": edges[1:], "share": np.diff(below)}
        for key, (edges, below) in found.items()
    )


def described(labels: Labels) -> str:
    return ", ".join(
        f"{name}s pooled" if value is None else f"{name} {label_text(value)}" for name, value in labels.items()
    )


def _outline(binned: Binned, row: int) -> Array:
    sample = binned.histogram.rows(slice(row, row + 1)).sample
    cuts = np.unique(sample.cuts(OUTLINE_CELLS))
    return np.array([binned.histogram.edges[cuts], sample.cumulative[0, cuts] / sample.n[0]])


def _rows(fitted: "Fitted") -> Iterator[list[int]]:
    pools = [binned.histogram.symmetric for binned, _, _ in fitted]
    pooled = any(pool is not None and pool.any() for pool in pools)
    for (binned, _, _), pool in zip(fitted, pools, strict=True):
        rows = range(len(binned.histogram.labels))
        yield [row for row in rows if not pooled or (pool is not None and pool[row])]
