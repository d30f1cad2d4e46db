"""The look that all figures share.

An analysis's `figures` runs inside `style()`, where text is never read as mathtext: file names and labels are safe as
they are. Write γ and σ² as such, or pass `parse_math=True` for a formula.
"""

import contextlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib.figure
import matplotlib.style
from matplotlib.rcsetup import cycler

from scenefit.plotting import font
from scenefit.plotting.ticks import Roomy, plain_log_ticks

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""

STYLE: dict[Any, Any] = {
    "text.usetex": False,
    "text.parse_math": False,
    "font.family": font.families(),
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

    Without `reset`, the user's own settings hold wherever the look has none.
    """
    with matplotlib.style.context(STYLE, after_reset=reset), warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box. Captions and tables have the name in full.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


class Figure(matplotlib.figure.Figure):
    """Keeps the shared look wherever it is drawn, and shows itself in a notebook without pyplot."""

    def draw(self, renderer: Any) -> None:
        with style(reset=False):
            plain_log_ticks(self.axes)
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with style(reset=False):
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        self.savefig(picture := io.BytesIO(), format="png", dpi=110)
        return picture.getvalue()


def subplots(
    rows: int = 1, columns: int = 1, *, panel: tuple[float, float] = (3.4, 2.7), **shared: Any
) -> tuple[Figure, Any]:
    """A figure that pyplot does not track, and its flat array of axes. `panel` is each one's size in inches."""
    with style():
        figure = Figure(figsize=(panel[0] * columns, panel[1] * rows), layout="constrained")
        axes = figure.subplots(rows, columns, squeeze=False, **shared).ravel()
    for ax in axes:
        ax.xaxis.set_major_locator(Roomy())
    return figure, axes


def axis_label(quantity: str, unit: str = "") -> str:
    return f"{quantity} ({unit})" if unit else quantity
