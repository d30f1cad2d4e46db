"""Tick labels that need no mathtext and do not collide."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np
from matplotlib import ticker
from matplotlib.axis import Axis

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def plain_log_ticks(axes: Iterable[Any]) -> None:
    """Replace the default ticks of logarithmic axes. Labels that were set by hand stay."""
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
    """Over a decade or two, powers of ten alone are too few to read a scale from."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and isinstance(axis.get_major_locator(), ticker.LogLocator) and high < 300 * low:
        logarithmic = ticker.LogLocator(subs=(1, 2, 5) if high < 50 * low else (1, 3), numticks=9)
        axis.set_major_locator(logarithmic if high > 8 * low else ticker.MaxNLocator(5, steps=[1, 2, 5, 10]))


class Roomy(ticker.AutoLocator):
    """For a horizontal axis. Matplotlib allows three ems a label, so that ones like −0.0025 run together."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        ticks = np.asarray(super().tick_values(vmin, vmax))
        step, letters = ticks[1] - ticks[0], max(len(f"{tick:.4g}") for tick in ticks)
        ems_apart = 3 * (cast(Axis, self.axis).get_tick_space() + 0.5) * step / (abs(vmax - vmin) or step)
        thinned = ticks[np.rint(ticks / step) % 2 == 0]
        in_view = np.count_nonzero((thinned - vmin) * (thinned - vmax) <= 0)
        return thinned if ems_apart < 0.65 * letters + 0.4 and in_view > 1 else ticks


class _PowersOfTen(ticker.Formatter):
    """Decimals, such as 0.01, where they are short along the whole axis. Otherwise powers, such as 10⁻⁶."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        ends = [abs(end) for end in self.axis.get_view_interval()] if self.axis else []
        if x == 0 or all(1e-4 < end < 1e5 for end in ends):
            return self.fix_minus(f"{x:g}")
        digits, exponent = f"{x:e}".split("e")
        factor = f"{float(digits):g}×" if abs(float(digits)) != 1 else digits.removesuffix("1.000000")
        return self.fix_minus(f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}")
