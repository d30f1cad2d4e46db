"""The look that all figures share.

An analysis's `figures` runs inside `style()`, where text is never read as mathtext: file names and labels are safe as
they are. Write γ and σ² as such, or pass `parse_math=True` for a formula.
"""

import contextlib
import io
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import matplotlib.figure
import matplotlib.style
from matplotlib import ticker
from matplotlib.axis import Axis
from matplotlib.rcsetup import cycler

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""

STYLE = {
    "text.parse_math": False,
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
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # Many journals refuse the default, Type 3.
}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@contextlib.contextmanager
def style() -> Iterator[None]:
    """Draw in the shared look, and put matplotlib's settings back afterwards. Also works as a decorator."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # A letter that the font lacks is drawn as a box. Captions and tables have the name in full.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


class Figure(matplotlib.figure.Figure):
    """Keeps the shared look wherever it is drawn, and shows itself in a notebook without pyplot."""

    def draw(self, renderer: Any) -> None:
        with style():
            plain_log_ticks(self.axes)
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with style():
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
        return figure, figure.subplots(rows, columns, squeeze=False, **shared).ravel()


def axis_label(quantity: str, unit: str = "") -> str:
    return f"{quantity} ({unit})" if unit else quantity


def plain_log_ticks(axes: Iterable[Any]) -> None:
    """Label logarithmic axes without mathtext, which would take longer than all the rest of a figure."""
    for ax in axes:
        plain_log_ticks(ax.child_axes)
        for axis in (ax.xaxis, ax.yaxis):
            if isinstance(axis.get_minor_formatter(), ticker.LogFormatterMathtext):
                axis.set_minor_locator(ticker.NullLocator())
            if isinstance(axis.get_major_formatter(), ticker.LogFormatterMathtext):
                axis.set_major_formatter(_PowersOfTen())
                _fill_short_span(axis)


def _fill_short_span(axis: Axis) -> None:
    """Under two decades, powers of ten alone are too few to read a scale from."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and isinstance(axis.get_major_locator(), ticker.LogLocator) and high < 100 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)) if high > 5 * low else ticker.MaxNLocator(5))


class _PowersOfTen(ticker.Formatter):
    """Decimals, such as 0.01, where they are short along the whole axis. Otherwise powers, such as 10⁻⁶."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        ends = [abs(end) for end in self.axis.get_view_interval()] if self.axis else []
        if x == 0 or all(1e-4 < end < 1e5 for end in ends):
            return self.fix_minus(f"{x:g}")
        digits, exponent = f"{x:e}".split("e")
        factor = f"{float(digits):g}×" if abs(float(digits)) != 1 else digits.removesuffix("1.000000")
        return self.fix_minus(f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}")
