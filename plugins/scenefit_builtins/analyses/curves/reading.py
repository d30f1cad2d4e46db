"""Reads the curves' result tables back, and words what all the analyses of curves say alike."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

from scenefit import Results
from scenefit.interfaces.detector import MIN_VALID_FRACTION
from scenefit.report.standard import extremes, shown_groups
from scenefit.stats import clusters
from scenefit.stats.aggregation import Estimate
from scenefit.text import count_of, joined, number, percent, with_interval
from scenefit_builtins.analyses.curves.rows import COLUMN_DOCS

Row = dict[Any, Any]
"""A row of a result table, without its empty cells."""

SUMMARY_COLUMNS = ("statistic", "group", "estimate", "low", "high", "n", "units", "rising", "note")
NOT_LABELS = {"scene", "analysis", *SUMMARY_COLUMNS}.union(*COLUMN_DOCS.values())
SIDE = "side"
"""The label that tells predicted depth from its reference."""
MIXED_RESOLUTIONS = 1.2
"""The ratio between the largest and smallest pixel that is worth a note."""


def rows_of(results: Results, table: str, analysis: str, scene: str | None = None) -> list[Row]:
    """Give an analysis's rows about the collection and its groups, or about one scene."""
    if table not in results.tables:
        return []
    rows = results.table(table, analysis, scene).to_dict("records")
    return [{name: cell for name, cell in row.items() if cell == cell and cell not in (None, "")} for row in rows]


def matching(rows: Iterable[Row], group: str | None = None, **cells: Any) -> list[Row]:
    """Choose the rows of one group, or by default of the collection, that have these cells. "" is an empty cell."""
    wanted = cells.items()
    return [row for row in rows if row.get("group") == group and all(row.get(k, "") == cell for k, cell in wanted)]


def labels_of(row: Row) -> Row:
    """Pick the cells that came from a selection's labels."""
    return {name: cell for name, cell in row.items() if name not in NOT_LABELS}


def shared_labels(rows: list[Row]) -> Row:
    """Pick the labels that all the rows have in common."""
    return {name: cell for name, cell in labels_of(rows[0]).items() if all(row.get(name) == cell for row in rows)}


def used_labels(summary: list[Row]) -> list[Row]:
    """List the labels of the selections that some scene gave."""
    return [labels_of(row) for row in matching(summary, statistic="scenes") if row["estimate"]]


def named(labels: Row) -> str:
    """Word labels for a legend. A detector's name comes first."""
    return joined(*(_label(name, labels[name]) for name in sorted(labels, key=lambda name: name != "edges")))


def groups_in(results: Results, rows: list[Row]) -> list[str]:
    """List the groups to set against each other, of those that have `rows`. Empty unless there are two or more."""
    present = {row["group"] for row in rows if "group" in row}
    groups = [group for group in shown_groups(results.scenes["group"]) if group in present] if present else []
    return groups if len(groups) > 1 else []


def fullest(rows: list[Row]) -> Row:
    """Pick the first of the rows of `summary` that rest on most scenes."""
    return max(rows, key=lambda row: row["n"])


def fullest_by_group(rows: list[Row], groups: list[str]) -> dict[str, Row]:
    """Pick each group's row for the collection's fullest selection. A group that lacks it has its own fullest."""
    usual = labels_of(fullest(matching(rows)))
    found = {group: matching(rows, group, **usual) or matching(rows, group) for group in groups}
    return {group: fullest(own) for group, own in found.items() if own}


def direction(row: Row) -> int:
    """Give the sign of an estimate, or 0 unless its interval leaves out zero."""
    return int(row["low"] > 0) - int(row["high"] < 0) if "low" in row else 0


def quoted(row: Row, unit: str = "", factor: float = 1) -> str:
    """Write a row's estimate and interval, times `factor`."""
    low, high = (factor * row[end] if end in row else None for end in ("low", "high"))
    return with_interval(factor * row["estimate"], low, high, unit)


def by_group(rows: dict[str, Row], unit: str = "", factor: float = 1) -> str:
    """Set the highest of two or more groups' estimates against the lowest, as the predicate of a sentence."""
    placed = {f"in {group}": row for group, row in rows.items()}
    estimates = {
        place: Estimate(*(row.get(name, math.nan) for name in ("estimate", "low", "high")))
        for place, row in placed.items()
    }
    predicate, top, bottom = extremes(estimates)
    claim = f"{predicate}: {quoted(placed[top], unit, factor)} against {number(factor * placed[bottom]['estimate'])}"
    unsure = [place for place in (top, bottom) if "low" not in placed[place]]
    if not unsure:
        return claim
    return f"{claim}, from too few scenes{f' {unsure[0]}' if len(unsure) == 1 else ''} to be sure"


def too_few(row: Row) -> str:
    """Say that an estimate has no interval because of the scenes behind it."""
    if row["n"] == 1:
        return "in this one scene, which cannot speak for others"
    which = "too few" if row["n"] < clusters.FEWEST_CLUSTERS else "too few independent ones"
    return f"in {count_of(row['n'], 'scene')}, {which} to be sure"


def why_nothing(summary: list[Row]) -> str:
    """Say why no scene gave any pixels, as a clause."""
    valid_fractions = [row["estimate"] for row in matching(summary, statistic="valid_fraction")]
    if valid_fractions and max(valid_fractions) < MIN_VALID_FRACTION:
        return (
            "the depth is too sparse or the picture too small, as the filters fit on "
            f"{percent(max(valid_fractions))} of the pixels"
        )
    rows = matching(summary, statistic="left_out") or matching(summary, statistic="scenes")
    return rows[0]["note"] if rows else "the detector gave no mask"


def left_out(summary: list[Row], result: str) -> Iterator[str]:
    """Say how many scenes a `result` lacks, with a sentence for each cause."""
    if not used_labels(summary):
        return  # The finding says why there is nothing.
    # A folder of format 1 counts only the scenes that were used, and has all the causes in that row's note.
    rows = matching(summary, statistic="left_out") or [
        row | {"estimate": row["n"] - row["estimate"]} for row in matching(summary, statistic="scenes") if "note" in row
    ]
    counts_by_cause: dict[str, list[str]] = {}
    for row in rows:
        count = f"{row['estimate']:,.0f} of {count_of(row['n'], 'scene')}"
        counts_by_cause.setdefault(row["note"], []).append(joined(count, named(labels_of(row)), by=" for "))
    for cause, counts in counts_by_cause.items():
        yield f"Left out of {result} ({cause}): {'; '.join(counts)}."


def mixed_resolutions(summary: list[Row]) -> Iterator[str]:
    """Say so if the scenes' pixels differ in size."""
    sizes = [
        row["estimate"] for end in ("min", "max") for row in matching(summary, statistic=f"degrees_per_pixel_{end}")
    ]
    if sizes and max(sizes) > MIXED_RESOLUTIONS * min(sizes):
        yield (
            f"Resolutions span {number(min(sizes))} to {number(max(sizes))} degrees a pixel, so pooled values per "
            "pixel mix scales."
        )


def unit_name(results: Results, cluster: str | None) -> str:
    """Name what the intervals took as independent: "scene", "folder", "film", or the user's column."""
    return clusters.by_setting(cluster, results.scenes[results.scenes["status"] == "ok"]).unit


def _label(name: str, value: Any) -> str:
    text = f"{value:g}" if isinstance(value, float) else str(value)
    if name == "band":
        return f"{text} cycles/deg"
    return text if name in ("edges", SIDE) else f"{name} {text}"
