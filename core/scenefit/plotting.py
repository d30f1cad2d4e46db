"""The look that all figures share."""

from typing import Any

from matplotlib.figure import Figure

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""


def subplots(
    rows: int = 1, columns: int = 1, *, panel: tuple[float, float] = (3.4, 2.7), **shared: Any
) -> tuple[Figure, Any]:
    """A figure that pyplot does not track, and its flat array of axes. `panel` is each one's size in inches."""
    figure = Figure(figsize=(panel[0] * columns, panel[1] * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **shared).ravel()


def axis_label(quantity: str, unit: str = "") -> str:
    return f"{quantity} ({unit})" if unit else quantity
