"""What the analyses of curves share: which scenes count, and the rows of `curves`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from scenefit import Array, Detector, Scene
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.detector import Selection, select
from scenefit.tables import Labels, Table
from scenefit_builtins.analyses.curves.tally import TOO_FEW, Tally
from scenefit_builtins.detectors.log import LoG

Key = tuple[tuple[str, Any], ...]
"""A selection's labels, as a dict's items."""

LEFT_OUT = {"skipped": "too coarse for this band", "too_sparse": "too sparse", "empty": "without selected pixels"}

EMPTY_SUMMARY_ROW: Labels = {"statistic": "", **dict.fromkeys(("group", "estimate", "low", "high", "n")), "note": ""}
COLUMN_DOCS = {
    "selections": {
        "status": "`ok`, `empty`, `too_sparse`, or `skipped` for a band that is too fine for the scene.",
        "n": "The number of pixels selected.",
        "valid_fraction": "The share of the image that is left after holes and kernels.",
    },
    "curves": {
        "x_quantity": "What is binned.",
        "x_unit": "The unit of `x`, `lower` and `upper`.",
        "y_quantity": "What is averaged.",
        "y_unit": "The unit of `y`.",
        "lower": "The bin holds values above this.",
        "upper": "The bin holds values up to this.",
        "scenes": "How many scenes have pixels in the bin.",
        "note": "Why there is no interval.",
    },
    "summary": {"n": "The number of scenes.", "note": "What was left out, or why a cell is empty."},
}


def selections(detector: Detector | None, scene: Scene, valid: Array) -> Iterator[tuple[Labels, Selection | None]]:
    """Each mask's row of the `selections` table, and its pixels unless it is too sparse. Skipped bands get a row."""
    for selection in select(detector, scene, valid):
        status = "ok" if selection.n else "empty"
        if selection.too_sparse:
            status = "too_sparse"
        row = {**selection.labels, "status": status, "n": selection.n, "valid_fraction": selection.valid_fraction}
        yield row, None if selection.too_sparse else selection
    for band in detector.skipped(scene) if isinstance(detector, LoG) else ():
        yield {**scene.labels, "band": band, "status": "skipped", "n": 0, "valid_fraction": None}, None


def stored_selections(scene: Measured) -> Iterator[tuple[Key, str, float]]:
    """The labels, status and valid fraction of each row that `selections` gave."""
    table = scene.measurement.tables.get("selections", {})
    names = [name for name in table if name not in ("scene", "analysis", "status", "n", "valid_fraction")]
    for i, status in enumerate(table.get("status", ())):
        key = tuple((name, table[name][i]) for name in names if table[name][i] is not None)
        yield key, status, table["valid_fraction"][i]


class Coverage:
    """How many scenes each selection rests on, and how much of them its kernels left."""

    def __init__(self) -> None:
        self._statuses: dict[Key, Counter[str]] = defaultdict(Counter)
        self._fractions: dict[Key, float] = defaultdict(float)
        self._resolutions: list[float] = []
        self._resolved = 0

    def add(self, scene: Measured) -> None:
        for key, status, fraction in stored_selections(scene):
            self._statuses[key][status] += 1
            self._fractions[key] += 0 if status == "skipped" else fraction
        if isinstance(size := scene.columns.get("degrees_per_pixel"), int | float) and size > 0:
            self._resolutions = [min([size, *self._resolutions]), max([size, *self._resolutions])]
            self._resolved += 1

    def rows(self) -> Iterator[Labels]:
        for key, statuses in self._statuses.items():
            note = "; ".join(f"{statuses[status]} {why}" for status, why in LEFT_OUT.items() if statuses[status])
            yield {"statistic": "scenes", **dict(key), "estimate": statuses["ok"], "n": statuses.total(), "note": note}
            if judged := statuses.total() - statuses["skipped"]:
                yield {
                    "statistic": "valid_fraction",
                    **dict(key),
                    "estimate": self._fractions[key] / judged,
                    "n": judged,
                }
        for end, size in zip(("min", "max"), self._resolutions, strict=False):
            yield {"statistic": f"degrees_per_pixel_{end}", "estimate": size, "n": self._resolved}


def curve_rows(tally: Tally, edges: Array, labels: Labels, x: Labels, ys: list[Labels]) -> Table:
    """The rows of `curves` for a tally's occupied bins: one run of bins for each of `ys`."""
    total = tally.total
    bins = np.flatnonzero(total[0])
    means = total[1:, bins] / total[0, bins]
    low, high = tally.intervals()[..., bins].reshape(2, -1)
    return {
        **{name: [value] * low.size for name, value in {**labels, **x}.items()},
        **{name: [y[name] for y in ys for _ in range(bins.size)] for name in ys[0]},
        "bin": list(range(bins.size)) * len(ys),
        "lower": edges[bins].tolist() * len(ys),
        "upper": edges[bins + 1].tolist() * len(ys),
        "n": total[0, bins].astype(int).tolist() * len(ys),
        "scenes": np.asarray(tally.scenes_in_bin)[bins].tolist() * len(ys),
        "x": means[0].tolist() * len(ys),
        "y": means[1:].ravel(),
        "y_low": low,
        "y_high": high,
        "note": [TOO_FEW if missing else "" for missing in np.isnan(low).tolist()],
    }


def summary_rows(rows: Iterable[Labels]) -> Iterator[Labels]:
    """Rows with every column that `summary` has."""
    for row in rows:
        yield {**EMPTY_SUMMARY_ROW, **row}
