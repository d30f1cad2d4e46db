"""The colours of classes, models and groups, which are the same in every figure and on the report's page."""

import colorsys
from collections.abc import Iterable, Sequence

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""

GROUP_COLOURS = ("#332288", "#CC6677", "#44AA99", "#999933", "#882255", "#88CCEE", "#117733", "#AA4499", "#DDCC77")
"""Paul Tol's muted palette. Groups have their own, so that a group is not taken for a class."""

GREY = "#777777"
"""For what was observed, and for what has no class."""

_GOLDEN_TURN = 0.381966
"""Steps of this share of a turn keep any number of hues well apart."""


def colours(names: Iterable[str]) -> dict[str, str]:
    """Give each class or model its colour.

    Parameters
    ----------
    names : iterable of str
        All of them in their order, whether or not the figure at hand shows each. For classes, that is
        `Column.levels`, from which the report's page takes its colours too.

    Returns
    -------
    dict of str to str
        By name, a colour such as ``"#0072B2"``.

    Examples
    --------
    >>> colours(["weibull", "power_law"])["power_law"]
    '#D55E00'
    """
    return _assign(list(dict.fromkeys(names)), COLOURS)


def group_colours(groups: Iterable[str]) -> dict[str, str]:
    """Give each group of scenes its colour.

    Parameters
    ----------
    groups : iterable of str
        The whole column ``results.scenes["group"]``. Its order and its repeats do not matter.

    Returns
    -------
    dict of str to str
        By group, its colour. The top folder of ``bark/oak`` gets one too. Scenes without a group are grey.

    Examples
    --------
    >>> group_colours(["town", "forest", "town"])
    {'forest': '#332288', 'town': '#CC6677'}
    """
    own = {group for group in groups if isinstance(group, str)}
    top = {group.partition("/")[0] for group in own}
    # Figures mostly go by the top folders, so these get the colours that are easiest to tell apart.
    named = [group for group in (*sorted(top), *sorted(own - top)) if group]
    return _assign(named, GROUP_COLOURS) | ({"": GREY} if "" in own else {})


def _assign(names: Sequence[str], palette: Sequence[str]) -> dict[str, str]:
    return {name: palette[index] if index < len(palette) else _further_hue(index) for index, name in enumerate(names)}


def _further_hue(index: int) -> str:
    lightness = 0.35 if index % 2 else 0.55
    channels = colorsys.hls_to_rgb(index * _GOLDEN_TURN % 1, lightness, 0.6)
    return "#" + "".join(f"{round(255 * channel):02X}" for channel in channels)
