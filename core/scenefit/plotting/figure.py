"""Figures in the shared look, at a journal's sizes."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib.figure
import matplotlib.style
from matplotlib.rcsetup import cycler

from scenefit.plotting.palette import COLOURS
from scenefit.plotting.ticks import Roomy, plain_log_ticks

COLUMN_WIDTH = 3.4
"""In inches: one column of a journal, 86 mm."""

PAGE_WIDTH = 7.0
"""In inches: both columns of a journal, 178 mm. A wider figure would be shrunk in print, and its text with it."""

STYLE: dict[Any, Any] = {
    "text.usetex": False,
    "text.parse_math": False,
    "font.family": ["DejaVu Sans"],  # It comes with matplotlib, so figures are the same on every machine.
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.titley": 1.0,  # Or each drawing measures the axes to find room for their title.
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.limits": (-4, 5),
    "lines.linewidth": 1.3,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "figure.constrained_layout.w_pad": 0.08,
    "figure.constrained_layout.h_pad": 0.06,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Many journals refuse the default, Type 3.
}


@contextlib.contextmanager
def style(*, reset: bool = True) -> Iterator[None]:
    """Draw in the shared look, and put matplotlib's settings back afterwards. Also works as a decorator.

    Parameters
    ----------
    reset : bool
        If false, the user's own settings hold wherever the look has none.

    Examples
    --------
    >>> with style():
    ...     matplotlib.rcParams["text.parse_math"]
    False
    """
    with matplotlib.style.context(STYLE, after_reset=reset), warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box. Captions and tables have the name in full.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


class Figure(matplotlib.figure.Figure):
    """A matplotlib figure that keeps the shared look wherever it is drawn, and shows in a notebook without pyplot."""

    def draw(self, renderer: Any) -> None:
        with style(reset=False):
            plain_log_ticks(self.axes)
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with style(reset=False):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png", dpi=110)
        return picture.getvalue()


def subplots(
    rows: int = 1, columns: int = 1, *, panel: tuple[float, float] | None = None, **shared: Any
) -> tuple[Figure, Any]:
    """Make a figure that pyplot does not track, with a grid of axes.

    Parameters
    ----------
    rows, columns : int
        The shape of the grid.
    panel : (float, float), optional
        The width and height of each panel in inches. By default one panel fills a journal's column, and several
        share its page.
    **shared
        For `matplotlib.figure.Figure.subplots`, such as ``sharey=True``.

    Returns
    -------
    figure : Figure
    axes : ndarray of matplotlib.axes.Axes
        Flat, row by row.

    Examples
    --------
    >>> figure, (left, middle, right) = subplots(1, 3)
    >>> float(figure.get_figwidth()) == PAGE_WIDTH
    True
    """
    width, height = panel or (min(COLUMN_WIDTH, PAGE_WIDTH / columns), 2.7 if columns <= 2 else 2.2)
    with style():
        figure = Figure(figsize=(width * columns, height * rows), layout="constrained")
        axes = figure.subplots(rows, columns, squeeze=False, **shared).ravel()
    for ax in axes:
        ax.xaxis.set_major_locator(Roomy())
    return figure, axes


def axis_label(quantity: str, unit: str = "") -> str:
    """Put a quantity and its unit together.

    Parameters
    ----------
    quantity, unit : str
        The unit is empty for a pure number.

    Examples
    --------
    >>> axis_label("range", "m")
    'range (m)'
    """
    return f"{quantity} ({unit})" if unit else quantity
