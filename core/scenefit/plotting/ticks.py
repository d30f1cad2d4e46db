"""Labels for logarithmic axes, without mathtext."""

from collections.abc import Iterable
from typing import Any

from matplotlib import ticker
from matplotlib.axis import Axis

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def plain_log_ticks(axes: Iterable[Any]) -> None:
    """Replace matplotlib's own labels, whose typesetting would take longer than all the rest of a figure."""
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
