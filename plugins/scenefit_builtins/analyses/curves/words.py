"""Curves in plain sentences, from the result tables."""

from collections.abc import Iterator, Sequence
from typing import Any

from scenefit import Feature, Results
from scenefit_builtins.analyses.curves.tally import MIN_UNITS
from scenefit_builtins.phrases import counted, joined, label_text, listed

Row = dict[str, Any]

NOT_LABELS = {
    *("scene", "analysis", "n", "note", "x_quantity", "x_unit", "y_quantity", "y_unit"),
    *("bin", "lower", "upper", "scenes", "x", "y", "y_low", "y_high"),
    *("statistic", "group", "estimate", "low", "high"),
}
NO_INTERVAL = f"Intervals need at least {MIN_UNITS} independent scenes."


def rows_of(results: Results, table: str, analysis: str) -> list[Row]:
    """An analysis's rows about the whole collection, without their empty cells."""
    rows = results.table(table, analysis, None).to_dict("records")
    filled = [{name: cell for name, cell in row.items() if cell == cell and cell not in (None, "")} for row in rows]
    return [row for row in filled if "group" not in row]


def matching(rows: list[Row], **cells: Any) -> list[Row]:
    return [row for row in rows if cells.items() <= row.items()]


def labels_of(row: Row) -> Row:
    """The cells that came from a detector's labels."""
    return {name: cell for name, cell in row.items() if name not in NOT_LABELS}


def named(labels: Row) -> str:
    """Labels as they stand in a legend."""
    return joined(*(_label(name, labels[name]) for name in sorted(labels, key=lambda name: name != "edges")))


def with_interval(row: Row) -> str:
    return f"{row['estimate']:.3g}" + (f", 95% interval {row['low']:.3g} to {row['high']:.3g}" if "low" in row else "")


def trends(summary: list[Row], analysis: str, x: Feature, ys: Sequence[Feature]) -> Iterator[str]:
    """The line through each y's curve, for the selection that rests on most scenes."""
    slopes = [row for row in matching(summary, statistic="slope") if "estimate" in row]
    if not slopes:
        return
    widest = max(slopes, key=lambda row: row["n"])
    labels = labels_of(widest)
    sentences = [f"{analysis} ({joined(named(labels), counted(widest['n']))}):"]
    for y in ys:
        own = [row for row in summary if (row.get("y_quantity"), row.get("y_unit", "")) == (y.quantity, y.unit)]
        slope, within, r = (matching(own, statistic=name, **labels)[0] for name in ("slope", "slope_within", "r"))
        verb = {0: "shows no consistent trend", 1: "rises", -1: "falls"}[_sign(slope)]
        details = [f"slope{_slope_unit(x, y)} {with_interval(slope)}"]
        if slope["n"] > 1 and "estimate" in within:
            details.append(f"within scenes {with_interval(within)}")
        if "estimate" in r:
            details.append(f"r = {r['estimate']:.2f}")
        claim = f"{verb} with" if "low" in slope else "has an untested slope against"
        sentences.append(f"Mean {y.quantity} {claim} {x.quantity} ({'; '.join(details)}).")
        if _sign(within) not in (0, _sign(slope)):
            sentences.append(f"Within scenes it {'rises' if _sign(within) > 0 else 'falls'} significantly.")
        others = [row for row in matching(own, statistic="slope") if _sign(row) * _sign(slope) < 0]
        if others:
            sentences.append(f"It goes the other way at {'; '.join(named(labels_of(row)) for row in others)}.")
    if "low" not in widest:
        sentences.append(NO_INTERVAL)
    yield " ".join(sentences)


def density_trends(summary: list[Row], analysis: str) -> Iterator[str]:
    slopes = [row for row in matching(summary, statistic="slope", x_quantity="elevation") if "estimate" in row]
    claims = {0: "have an untested slope against elevation", 1: "are denser higher up", -1: "are denser lower down"}
    parts = [
        f"{_edges(row)} {claims[_sign(row)]} (percentage points per degree: "
        f"{with_interval({name: 100 * row[name] for name in ('estimate', 'low', 'high') if name in row})})"
        for row in slopes
        if _sign(row) or "low" not in row
    ]
    if unclear := [_edges(row) for row in slopes if "low" in row and not _sign(row)]:
        parts.append(f"there is no clear trend with elevation in {listed(unclear)}")
    if parts:
        caution = "" if all("low" in row for row in slopes) else f" {NO_INTERVAL}"
        yield f"{analysis}: {'; '.join(parts)}.{caution}"


def left_out(results: Results, summary: list[Row], analysis: str) -> Iterator[str]:
    """Says so if an analysis has no result. Those that passed over sparse scenes share one sentence."""
    counts = matching(summary, statistic="scenes")
    sparse = [row for row in counts if "too sparse" in row.get("note", "")]
    if any(row["estimate"] for row in counts):
        if sparse and (names := _leaving_out_sparse(results))[0] == analysis:
            yield f"Scenes too sparse for the filters are left out of {listed(names)}; the summary table counts them."
    elif sparse:
        left = max(row["estimate"] for row in matching(summary, statistic="valid_fraction"))
        yield (
            f"{analysis} has no result. Its filters fit on only {left:.1%} of the pixels: the depth is too sparse, "
            "or the picture too small."
        )
    elif counts:
        yield f"{analysis} has no result, since all scenes were left out ({counts[0]['note']})."


def missing_curves(summary: list[Row]) -> str:
    """Sentences for a caption. Bands that lack a curve for the same reason share one."""
    bands: dict[tuple[str, str], list[str]] = {}
    for row in matching(summary, statistic="scenes", estimate=0):
        labels = labels_of(row)
        band = [f"{labels.pop('band'):g}"] if "band" in labels else []
        bands.setdefault((named(labels), row["note"]), []).extend(band)
    text = ""
    for (others, note), own in bands.items():
        frequencies = f"{listed(own)} cycles/deg" if own else ""
        text += f" No curve at {joined(others, frequencies)}: {note}."
    return text


def resolutions(results: Results, analysis: str) -> Iterator[str]:
    """Says so if the scenes' pixels differ in size: once, however many analyses report it."""
    table = results.summary
    ends = table[table["statistic"].isin(["degrees_per_pixel_min", "degrees_per_pixel_max"])]
    low, high = ends["estimate"].min(), ends["estimate"].max()
    if high > 1.2 * low and ends["analysis"].iloc[0] == analysis:
        yield f"Resolutions span {low:.3g} to {high:.3g} degrees a pixel, so gradients per pixel mix scales."


def _label(name: str, value: Any) -> str:
    if name == "band":
        return f"{value:g} cycles/deg"
    if name in ("edges", "side"):
        return str(value)
    return f"{name} {label_text(value)}"


def _slope_unit(x: Feature, y: Feature) -> str:
    """Between two gradients, "per pixel" cancels."""
    unit = f" in {y.unit} per {x.unit}:" if x.unit and y.unit else ""
    return unit.replace("/pixel", "") if unit.count("/pixel") == 2 else unit


def _sign(row: Row) -> int:
    """By the interval. Without one, noise has a sign too, so none is claimed."""
    return int(row["low"] > 0) - int(row["high"] < 0) if "low" in row else 0


def _leaving_out_sparse(results: Results) -> list[str]:
    """The analyses that have a result, but not from every scene."""
    counts = results.summary[(results.summary["statistic"] == "scenes") & results.summary["group"].isna()]
    return [
        str(name)
        for name, rows in counts.groupby("analysis", sort=False)
        if rows["estimate"].any() and any("too sparse" in str(note) for note in rows["note"])
    ]


def _edges(row: Row) -> str:
    others = named({name: cell for name, cell in labels_of(row).items() if name != "edges"})
    return joined(f"{row['edges']} edges", others, by=" at ")
