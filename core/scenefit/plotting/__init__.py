"""The look that all figures share.

An analysis's `figures` runs inside `style()`, where text is never read as mathtext: file names and labels are safe as
they are. Write γ and σ² as such, or pass `parse_math=True` for a formula.
"""

from scenefit.plotting.figure import COLUMN_WIDTH, PAGE_WIDTH, STYLE, Figure, axis_label, style, subplots
from scenefit.plotting.palette import COLOURS, GREY, colours, group_colours

__all__ = [
    "COLOURS",
    "COLUMN_WIDTH",
    "GREY",
    "PAGE_WIDTH",
    "STYLE",
    "Figure",
    "axis_label",
    "colours",
    "group_colours",
    "style",
    "subplots",
]
