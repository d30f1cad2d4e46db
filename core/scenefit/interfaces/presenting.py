"""What an analysis hands to the report: descriptions of its columns, findings, figures and one scene's details."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, get_args

from scenefit.errors import SpecError, suggestion
from scenefit.tables import Array

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

Kind = Literal["number", "positive", "flag", "category", "detail"]


@dataclass(frozen=True)
class Column:
    """What one of an analysis's columns in ``scenes`` holds, and so how it is summarised, drawn and compared.

    Parameters
    ----------
    label : str
        The quantity in words, for sentences and axes, such as "spectral slope".
    meaning : str
        Its definition, in a sentence or two.
    unit : str
        Empty for a pure number.
    kind : {"number", "positive", "flag", "category", "detail"}
        A number is summarised by its median. So is a positive one, which is above zero by its definition and may be
        compared in logs. A flag (true, false, or empty for undecided) and a category are summarised by shares.
        A detail, such as a standard error or a note, is not summarised.
    main : bool
        Whether it is one of the results that the report leads with, and that `compare` and `match` use by default.
    levels : tuple of str
        For a category, all its values in their order. By default, those that occur.
    source : str
        Where the definition comes from, such as "Hasler and Süsstrunk 2003".
    """

    label: str
    meaning: str = ""
    unit: str = ""
    kind: Kind = "number"
    main: bool = True
    levels: tuple[str, ...] = ()
    source: str = ""

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise SpecError(f"unknown kind of column {self.kind!r}; {suggestion(str(self.kind), get_args(Kind))}")

    @property
    def is_numeric(self) -> bool:
        """Whether it is a statistic with a median."""
        return self.kind in ("number", "positive")


@dataclass(frozen=True)
class Finding:
    """One plain sentence that answers a question, with one estimate and its interval.

    Parameters
    ----------
    sentence : str
        Plain text.
    figure : str
        The name of the analysis's `Plot` that shows it.
    priority : int
        A report opens with five findings at most, those of highest priority. The others are listed further down.
    question : str
        Tells apart findings of analyses of one type that answer different questions. Those that answer the same one,
        as at several scales, give way to the others.
    """

    sentence: str
    figure: str = ""
    priority: int = 0
    question: str = ""

    def __str__(self) -> str:
        return self.sentence


@dataclass(frozen=True)
class Plot:
    """A figure of the report. It is saved as ``figures/<analysis>-<name>``.

    Parameters
    ----------
    name : str
        Tells it from the analysis's other figures.
    caption : str
        Plain text.
    figure : matplotlib.figure.Figure
        From `scenefit.plotting.subplots`.
    table : pandas.DataFrame, optional
        The numbers that it was drawn from. They are saved beside it as CSV.
    """

    name: str
    caption: str
    figure: "Figure"
    table: "pd.DataFrame | None" = None


@dataclass(frozen=True)
class Trace:
    """One line of a `Chart`.

    Parameters
    ----------
    name : str
        For the legend.
    x, y : ndarray
        A few dozen points are enough. NaN leaves a gap. For steps, `x` has the bounds, and so one more than `y`.
    style : {"line", "steps", "points"}
        How to draw it.
    colour : str
        From `scenefit.plotting.colours`, to match the analysis's figures. By default, it is chosen by the name.
    """

    name: str
    x: Array
    y: Array
    style: Literal["line", "steps", "points"] = "line"
    colour: str = ""


@dataclass(frozen=True)
class Chart:
    """A small figure about one scene, as plain data, so that a page can hold one for each of thousands.

    Parameters
    ----------
    title, x_label, y_label : str
        Plain text.
    traces : sequence of Trace
        The first is what was observed, and sets the ranges of the axes.
    log_x, log_y : bool
        Whether an axis is logarithmic.
    """

    title: str
    x_label: str
    y_label: str
    traces: Sequence[Trace]
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True)
class Explanation:
    """What an analysis shows of one scene, beside its picture and its numbers.

    Parameters
    ----------
    text : str
        Such as why the scene has its class, with the figures behind that.
    charts : sequence of Chart
        Such as its histogram with the fitted densities.
    """

    text: str = ""
    charts: Sequence[Chart] = ()
