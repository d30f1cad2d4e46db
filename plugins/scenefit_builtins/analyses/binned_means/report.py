"""Presents binned means: a finding for each y, the curves, and one scene's own curve."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from scenefit import Plot, Results
from scenefit.interfaces.presenting import Chart, Explanation, Finding, Trace
from scenefit.text import count_of, joined, listed, number
from scenefit_builtins.analyses.binned_means.log_slopes import OWN_BINS
from scenefit_builtins.analyses.curves import drawing, reading
from scenefit_builtins.analyses.curves.reading import Row, direction, labels_of, matching, named
from scenefit_builtins.analyses.curves.rows import Axis

FIGURE, FIGURE_BY_GROUP = "curves", "curves-by-group"
IN_PROPORTION = (0.8, 1.25)
"""Log-log slopes that are called "about in proportion"."""
WIDE_X, TALL_Y = 30, 15
"""The ratios between an axis's ends at which it becomes logarithmic."""


class Subject(NamedTuple):
    """What an analysis's curves are of. `pixels` says where they were taken, and is empty for everywhere."""

    analysis: str
    x: Axis
    ys: list[Axis]
    pixels: str


def findings(results: Results, subject: Subject) -> Iterator[Finding]:
    """Say how each y goes with x, at the selection that rests on most scenes."""
    summary = reading.rows_of(results, "summary", subject.analysis)
    if not reading.used_labels(summary):
        yield Finding(f"There is no curve of {_relation(subject)}: {reading.why_nothing(summary)}.")
        return
    groups = reading.groups_in(results, summary)
    figure = FIGURE_BY_GROUP if groups and "group_curves" in results.tables else FIGURE
    for position, y in enumerate(subject.ys):
        slopes = _deciding_slopes(summary, y)
        if not slopes:
            sentence = (
                f"The {subject.x.quantity} hardly varies within a scene, so {y.quantity} has no slope against it."
            )
        elif len(of_groups := reading.fullest_by_group(slopes, groups)) > 1:
            sentence = _sentence_by_group(subject, y, of_groups)
        else:
            sentence = _sentence(subject, y, reading.fullest(matching(slopes)))
        yield Finding(sentence, figure, _priority(position, len(subject.ys)), question=_relation(subject, y))


def notes(results: Results, subject: Subject) -> Iterator[str]:
    """Say what was left out, and where other bands or the pooled curve go against a finding."""
    summary = reading.rows_of(results, "summary", subject.analysis)
    yield from reading.left_out(summary, f"the curves {_place(subject, {}) or f'against {subject.x.quantity}'}")
    for y in subject.ys:
        if not (slopes := matching(_deciding_slopes(summary, y))):
            continue
        leading, relation = reading.fullest(slopes), _relation(subject, y)
        [pooled] = matching(_rows_about(summary, y), statistic="slope", **labels_of(leading))[:1]
        if leading["n"] < pooled["n"]:
            yield (
                f"{pooled['n'] - leading['n']:,.0f} of {count_of(pooled['n'], 'scene')} have no log-log slope of "
                f"{relation}, as their means are zero or negative, or all in one bin."
            )
        if direction(pooled) * direction(leading) < 0:
            yield f"The pooled curve of {relation} goes against the scenes' own, since the scenes differ in level."
        if opposite := [named(labels_of(row)) for row in slopes if direction(row) * direction(leading) < 0]:
            yield f"The slope of {relation} has the opposite sign for {' and for '.join(opposite)}."
    if reading.used_labels(summary) and any(axis.unit.endswith("/pixel") for axis in (subject.x, *subject.ys)):
        yield from reading.mixed_resolutions(summary)


def figures(results: Results, subject: Subject) -> Iterator[Plot]:
    """Draw the curves by group where there are groups, and by selection, with a panel for each y."""
    from scenefit.plotting import group_colours

    caption = f"Mean {_relation(subject)}, in bins of equal counts."
    summary = reading.rows_of(results, "summary", subject.analysis)
    group_rows = reading.rows_of(results, "group_curves", subject.analysis)
    if groups := reading.groups_in(results, group_rows):
        leading = reading.fullest_by_group([row for row in summary if row["statistic"] == "slope"], groups)
        rows = [row for group, slope in leading.items() for row in matching(group_rows, group, **labels_of(slope))]
        shown = drawing.panels(rows, lambda row: row["group"])
        figure, axes = drawing.draw(shown, "mean ", group_colours(results.scenes["group"]))
        _choose_scales(axes, shown)
        which = named(reading.shared_labels(list(leading.values())))
        text = joined(caption, f"Each group's curve{f' for {which}' if which else ''}.", drawing.shading(shown), by=" ")
        yield Plot(FIGURE_BY_GROUP, text, figure, drawing.as_table(shown))

    if rows := reading.rows_of(results, "curves", subject.analysis):
        shown = drawing.panels_by_selection(rows)
        figure, axes = drawing.draw(shown, "mean ")
        _choose_scales(axes, shown)
        for ax, panel in zip(axes, shown, strict=True):
            if len(panel) == 1 and ax.get_xscale() == "linear":
                _add_line(ax, drawing.rows_in(panel), summary)
        yield Plot(FIGURE, f"{caption} {drawing.shading(shown)}", figure, drawing.as_table(shown))


def explain(results: Results, subject: Subject, scene: str) -> Explanation:
    """Show the scene's own curve of each y, at its first selection."""
    arrays = results.arrays(subject.analysis, scene)
    if "own_curve" not in arrays:
        return Explanation()
    x, *y_means = arrays["own_curve"]
    place = _place(subject, json.loads(arrays["own_labels"].item()))
    charts = [
        Chart(
            joined(f"Mean {y.quantity}", place, by=" "),
            _axis_label(subject.x),
            _axis_label(y),
            [Trace("bin means", x, means, "points")],
            log_x=bool(x.min() > 0),
            log_y=bool(means.min() > 0),
        )
        for y, means in zip(subject.ys, y_means, strict=True)
    ]
    slopes = zip(subject.ys, arrays["log_slopes"][0], strict=True)
    known = [f"{number(slope)} for {y.quantity}" for y, slope in slopes if np.isfinite(slope)]
    text = _opened(place, f"the log-log slope against {subject.x.quantity} is {listed(known)}.") if known else ""
    return Explanation(text, charts)


def slope_methods(summary: list[Row], unit: str) -> str:
    """Say how the slopes and intervals in `summary` were found. `unit` is what was taken as independent."""
    log_slopes = [row for row in matching(summary, statistic="log_slope") if "estimate" in row]
    sentences = []
    if log_slopes:
        interval = f", with Student's t interval over {unit}s" if any("low" in row for row in log_slopes) else ""
        average = f" The mean of these slopes is given{interval}." if reading.fullest(log_slopes)["n"] > 1 else ""
        sentences.append(
            f"Within each scene, the log of each mean was regressed on the log of the binned quantity over {OWN_BINS} "
            f"bins of equal counts.{average}"
        )
    sentences.append("Lines were fitted to the pooled bin means by weighted least squares, overall and within scenes.")
    if any("low" in row for row in matching(summary, statistic="slope")):
        sentences.append(f"Their 95% intervals and those of the means leave out one {unit} at a time.")
    return " ".join(sentences)


def _priority(position: int, ys: int) -> int:
    """An analysis of one y asks a study's main question. One of several is a survey, and only its first y leads."""
    if ys == 1:
        return 2
    return 1 if position == 0 else 0


def _rows_about(summary: list[Row], y: Axis) -> list[Row]:
    return [row for row in summary if (row.get("y_quantity"), row.get("y_unit", "")) == (y.quantity, y.unit)]


def _deciding_slopes(summary: list[Row], y: Axis) -> list[Row]:
    """The log-log slopes, if most scenes have one. Signed quantities have none, and nor do folders of format 1."""
    own = _rows_about(summary, y)
    in_logs, within = (
        [row for row in own if row["statistic"] == statistic and "estimate" in row]
        for statistic in ("log_slope", "slope_within")
    )
    if in_logs and 2 * reading.fullest(in_logs)["n"] > reading.fullest(own)["n"]:
        return in_logs
    return within


def _sentence(subject: Subject, y: Axis, slope: Row) -> str:
    x, place = subject.x.quantity, _place(subject, labels_of(slope))
    kind, unit = _slope_name(slope, subject.x, y)
    estimate = reading.quoted(slope, unit)
    if "low" not in slope:
        return _opened(place, f"{y.quantity} has a {kind} of {estimate} against {x}, {reading.too_few(slope)}.")

    sign, scenes = direction(slope), count_of(slope["n"], "scene")
    if slope["statistic"] != "log_slope":
        trend = {1: "grows with", -1: "falls with", 0: "has no clear trend with"}[sign]
        claim = f"{trend} {x}, over {scenes}"
    elif sign < 0:
        claim = f"falls with {x}, in {slope['n'] - slope['rising']:,.0f} of {scenes}"
    else:
        in_proportion = sign > 0 and IN_PROPORTION[0] <= slope["estimate"] <= IN_PROPORTION[1]
        claim = (
            f"grows {'about in proportion to' if in_proportion else 'with'} {x}, in {slope['rising']:,.0f} of {scenes}"
        )
        if sign == 0 and slope["rising"] == slope["n"]:
            claim += ", but too unevenly to be sure"
        elif sign == 0:
            claim = f"has no clear trend with {x}, growing in {slope['rising']:,.0f} of {scenes}"
    return _opened(place, f"{y.quantity} {claim}: {kind} {estimate}.")


def _sentence_by_group(subject: Subject, y: Axis, slopes: dict[str, Row]) -> str:
    rows = list(slopes.values())
    kind, unit = _slope_name(rows[0], subject.x, y)
    claim = f"the {kind} of {y.quantity} against {subject.x.quantity} {reading.by_group(slopes, unit)}."
    return _opened(_place(subject, reading.shared_labels(rows)), claim)


def _slope_name(slope: Row, x: Axis, y: Axis) -> tuple[str, str]:
    """What kind of slope a row holds, and its unit."""
    if slope["statistic"] == "log_slope":
        return "log-log slope", ""
    if not (x.unit and y.unit):
        return "slope", ""
    unit = f"{y.unit} per {x.unit}"
    return "slope", unit.replace("/pixel", "") if unit.count("/pixel") == 2 else unit


def _relation(subject: Subject, y: Axis | None = None) -> str:
    """As in "range gradient against luminance gradient at luminance edges". By default, for all the ys."""
    quantities = y.quantity if y else listed(each.quantity for each in subject.ys)
    return joined(f"{quantities} against {subject.x.quantity}", _place(subject, {}), by=" ")


def _place(subject: Subject, labels: Row) -> str:
    """As in "at luminance edges (2 cycles/deg)"."""
    return joined(f"at {subject.pixels}" if subject.pixels else "", f"({named(labels)})" if labels else "", by=" ")


def _opened(place: str, claim: str) -> str:
    sentence = joined(place, claim)
    return sentence[0].upper() + sentence[1:]


def _axis_label(axis: Axis) -> str:
    return f"{axis.quantity} ({axis.unit})" if axis.unit else axis.quantity


def _choose_scales(axes: Any, shown: list[drawing.Panel]) -> None:
    for ax, panel in zip(axes, shown, strict=True):
        x, y, y_high = (drawing.column(drawing.rows_in(panel), name) for name in ("x", "y", "y_high"))
        wide = 0 < WIDE_X * x.min() < x.max()
        if wide:
            ax.set_xscale("log")
        # On a linear axis, one uncertain bin could flatten every curve.
        if (wide or len(panel) > 1) and 0 < TALL_Y * y.min() < np.fmax(y, y_high).max():
            drawing.use_log_y(ax, panel)


def _add_line(ax: Any, curve: list[Row], summary: list[Row]) -> None:
    if len(curve) < 3:
        return
    which = labels_of(curve[0]) | {name: curve[0].get(name, "") for name in ("y_quantity", "y_unit")}
    slope, intercept = (matching(summary, statistic=name, **which)[0]["estimate"] for name in ("slope", "intercept"))
    x = drawing.column(curve, "x")
    line = ax.plot(x, intercept + slope * x, "--", color="0.3", linewidth=1)
    ax.legend(line, ["least-squares line"], loc="upper left" if slope > 0 else "upper right")
