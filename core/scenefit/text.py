"""Pieces of English for messages, findings and Methods."""

import math
from collections.abc import Iterable, Sequence


def count_of(count: int, noun: str) -> str:
    """Count something in words.

    Parameters
    ----------
    count : int
    noun : str
        In the singular. Its plural must end in s.

    Examples
    --------
    >>> count_of(1, "scene"), count_of(2000, "scene")
    ('1 scene', '2,000 scenes')
    """
    return f"1 {noun}" if count == 1 else f"{count:,.0f} {noun}s"


def listed(items: Iterable[str]) -> str:
    """List one or more things.

    Parameters
    ----------
    items : iterable of str

    Examples
    --------
    >>> listed(["a", "b", "c"])
    'a, b and c'
    """
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def first_few(names: Sequence[str], limit: int = 6) -> str:
    """List some names, and count the rest.

    Parameters
    ----------
    names : sequence of str
    limit : int
        How many to name.

    Examples
    --------
    >>> first_few(["a", "b", "c", "d"], limit=2)
    'a, b and 2 more'
    """
    shown = ", ".join(names[:limit])
    return f"{shown} and {len(names) - limit} more" if len(names) > limit else shown


def joined(*parts: str | None, by: str = ", ") -> str:
    """Join the parts that are not empty.

    Parameters
    ----------
    *parts : str or None
    by : str
        What stands between them.

    Examples
    --------
    >>> joined("range", "", "band 2")
    'range, band 2'
    """
    return by.join(filter(None, parts))


def number(value: float) -> str:
    """Write a number to three significant digits, or as a whole number from 100 to a million.

    Parameters
    ----------
    value : float

    Examples
    --------
    >>> number(-1.2), number(0.00123456), number(12345.6)
    ('−1.20', '0.00123', '12,346')
    """
    text = f"{value:,.0f}" if 99.95 <= abs(value) < 1e6 or value == 0 else f"{value:#.3g}"
    return text.replace("-", "−")


def percent(share: float) -> str:
    """Write a share as a percentage, which is never rounded to none or to all.

    Parameters
    ----------
    share : float

    Examples
    --------
    >>> percent(0.284), percent(0.001), percent(0.999)
    ('28%', 'under 1%', 'over 99%')
    """
    if 0 < share <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def with_interval(value: float, low: float | None, high: float | None, unit: str = "", *, share: bool = False) -> str:
    """Write an estimate, and its 95% interval if it has one.

    Parameters
    ----------
    value : float
    low, high : float or None
        None or NaN if there is no interval.
    unit : str
        Follows the value.
    share : bool
        Whether to write percentages.

    Examples
    --------
    >>> with_interval(1.17, 0.91, 1.43, "m")
    '1.17 m (95% interval 0.910 to 1.43)'
    """
    write = percent if share else number
    estimate = joined(write(value), unit, by=" ")
    if low is None or high is None or math.isnan(low) or math.isnan(high):
        return estimate
    return f"{estimate} (95% interval {write(low)} to {write(high)})"


def p_text(p_value: float | None) -> str:
    """Write a p-value.

    Parameters
    ----------
    p_value : float or None

    Examples
    --------
    >>> p_text(0.0312), p_text(1e-9), p_text(None)
    ('p = 0.031', 'p < 0.001', 'no p-value')
    """
    if p_value is None or math.isnan(p_value):
        return "no p-value"
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"


def shortened(name: str, longest: int = 30) -> str:
    """Cut the middle out of a name that is too long for a figure.

    Parameters
    ----------
    name : str
    longest : int
        The most letters to keep.

    Examples
    --------
    >>> shortened("woodland/2019/IMG_0042.jpg", 16)
    'woodland…042.jpg'
    """
    half = longest // 2
    return name if len(name) <= longest else f"{name[:half]}…{name[1 - half :]}"
