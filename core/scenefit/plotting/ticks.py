"""Tick labels that need no mathtext and do not collide."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_EMS_A_LABEL = 3
"""What matplotlib allows for each label of a horizontal axis."""
_EMS_A_DIGIT, _EMS_BETWEEN = 0.65, 0.4


def plain_log_ticks(axes: Iterable[Any]) -> None:
    """Replace the default ticks of logarithmic axes. Labels that were set by hand stay.

    Parameters
    ----------
    axes : iterable of matplotlib.axes.Axes
    """
    for ax in axes:
        plain_log_ticks(ax.child_axes)
        for axis in (ax.xaxis, ax.yaxis):
            # Typesetting these would take longer than all the rest of a figure.
            if isinstance(axis.get_minor_formatter(), ticker.LogFormatterMathtext):
                axis.set_minor_locator(ticker.NullLocator())
            if isinstance(axis.get_major_formatter(), ticker.LogFormatterMathtext):
                axis.set_major_formatter(_PowersOfTen())
                _fill_short_span(axis)


def _fill_short_span(axis: Axis) -> None:
    """Add ticks where an axis spans a decade or two, since powers of ten alone are too few to read a scale from."""
    if axis.get_scale() != "log" or not isinstance(axis.get_major_locator(), ticker.LogLocator):
        return
    low, high = sorted(axis.get_view_interval())
    # Each choice gives three to six ticks over its span.
    if high <= 8 * low:
        axis.set_major_locator(ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))
    elif high < 50 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5), numticks=9))
    elif high < 300 * low:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 3), numticks=9))


class Roomy(ticker.AutoLocator):
    """Places the ticks of a horizontal axis, and drops every other one where labels like −0.0025 would touch."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin, vmax))
        step = ticks[1] - ticks[0]
        # matplotlib tells an axis's length only as the whole number of labels that fit, so add the half it may drop.
        axis_in_ems = _EMS_A_LABEL * (cast(Axis, self.axis).get_tick_space() + 0.5)
        ems_apart = axis_in_ems * step / (abs(vmax - vmin) or step)
        longest_label = max(len(f"{tick:.4g}") for tick in ticks)
        would_touch = ems_apart < _EMS_A_DIGIT * longest_label + _EMS_BETWEEN

        every_other = ticks[np.rint(ticks / step) % 2 == 0]
        in_view = np.count_nonzero((every_other >= min(vmin, vmax)) & (every_other <= max(vmin, vmax)))
        return every_other if would_touch and in_view > 1 else ticks


class _PowersOfTen(ticker.Formatter):
    """Decimals, such as 0.01, where they are short along the whole axis. Otherwise powers, such as 10⁻⁶."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        ends = [abs(end) for end in self.axis.get_view_interval()] if self.axis else []
        if x == 0 or all(1e-4 < end < 1e5 for end in ends):
            return self.fix_minus(f"{x:g}")
        digits, exponent = f"{abs(x):e}".split("e")
        sign = "−" if x < 0 else ""
        factor = "" if float(digits) == 1 else f"{float(digits):g}×"
        return f"{sign}{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
