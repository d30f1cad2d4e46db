"""Puts the pages together: the report, one scene's page, and the summary that a notebook shows."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenefit.errors import ScenefitError, cause_of_failure
from scenefit.report.content import Content
from scenefit.report.embedding import data_url
from scenefit.report.methods import compose_methods
from scenefit.report.rendering import render
from scenefit.report.scene_details import scene_details
from scenefit.report.scene_drawing import measured_row
from scenefit.report.scene_table import ROWS_A_PAGE, cell_text, pack_table, rows_that_fit, table_columns
from scenefit.report.standard import shown_groups
from scenefit.report.summary_table import summaries
from scenefit.storage.featured import featured_scenes
from scenefit.storage.folder import REPORT
from scenefit.storage.reader import StoredResults
from scenefit.text import first_few

if TYPE_CHECKING:
    from scenefit.report.figure_files import SavedFigure

LARGEST_PAGE = 14_900_000
"""In bytes. Mail carries a file of under 15 MB."""
BUDGET = 14_000_000
"""For all that a page embeds. The rest is for its text and scripts."""
DETAILS_BUDGET = 8_000_000
FIGURES_CLAIM = 4_500_000
"""What the figures may take before the table is served. They also get whatever the table leaves."""
MOST_FAILURES = 500
MOST_PASSED_OVER = 200
"""The files that are named for each reason."""


@dataclass(frozen=True)
class Report:
    """What a report opens with.

    Parameters
    ----------
    findings : list of str
        The leading findings, five at most.
    problems : list of str
        A sentence on each part that an analysis failed to give. The page says the same.
    """

    findings: list[str]
    problems: list[str]


def write_report(results: StoredResults, folder: Path) -> Report:
    """Write ``report.html`` and ``figures/``.

    Parameters
    ----------
    results : Results
    folder : pathlib.Path
        An existing folder.

    Returns
    -------
    Report

    Examples
    --------
    >>> import tempfile
    >>> import scenefit
    >>> results = scenefit.run("stimuli", scenefit.testing.sample_scene(0))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     write_report(results, Path(folder)).problems
    []
    """
    from scenefit.plotting import group_colours
    from scenefit.report.figure_files import save_figures

    content = Content(results)
    figures = _leading_first(save_figures(content, folder), content)
    featured = featured_scenes(results)
    details = scene_details(content, {scene: results.thumbnail(scene) for scene in featured}, DETAILS_BUDGET)

    parts = {
        "results": results,
        "measured": len(content.measured),
        "groups": shown_groups(content.measured["group"]),
        "group_colours": group_colours(results.scenes["group"]),
        "leading": content.leading,
        "further": content.findings[len(content.leading) :],
        "notes": content.notes(),
        "summaries": summaries(content),
        "figure_numbers": {(figure.analysis, figure.name): number for number, figure in enumerate(figures, 1)},
        "details": details,
        "failures": _scenes_by_failure(results),
        "passed_over": _names_by_reason(results.passed_over),
        "terms": content.terms(),
        "methods": compose_methods(content),
        "problems": content.problems.values(),
    }

    def page_with(room: int) -> tuple[bytes, int]:
        embedded, size = _table_and_figures(content, featured, figures, room)
        return render("report.html", **parts, **embedded).encode("utf-8", "backslashreplace"), size

    page, embedded_size = page_with(BUDGET - details.size)
    if len(page) > LARGEST_PAGE:  # Its text is unusually long, as the summary of many analyses and groups can be.
        page, _ = page_with(embedded_size - (len(page) - BUDGET))
    (folder / REPORT).write_bytes(page)
    leading = [each.finding.sentence for each in content.leading]
    return Report(leading, list(content.problems.values()))


def write_scene_page(results: StoredResults, scene: str, path: str | os.PathLike[str]) -> None:
    """Write a page on one scene: its picture, its charts, its numbers, and why it got its class.

    Parameters
    ----------
    results : Results
    scene : str
        Its name in ``scenes``.
    path : path-like
        The HTML file to write.

    Raises
    ------
    SceneError
        If the scene could not be measured.
    """
    content = Content(results)
    row = measured_row(content, scene)
    name = row["scene"].iloc[0]
    columns = list(table_columns(content, row))
    page = render(
        "scene.html",
        results=results,
        scene=name,
        terms=content.terms(),
        columns=columns,
        table=pack_table(columns, BUDGET),
        details=scene_details(content, {name: results.picture(name)}, DETAILS_BUDGET),
        problems=content.problems.values(),
    )
    Path(path).write_text(page, "utf-8", "backslashreplace")


def results_html(results: StoredResults) -> str:
    """Give the leading findings and the first few scenes, as a notebook shows them.

    Parameters
    ----------
    results : Results

    Returns
    -------
    str
        HTML.
    """
    try:
        content = Content(results)
        leading = [each.finding.sentence for each in content.leading]
        sentences = [*content.problems.values(), *leading]
    except ScenefitError as error:  # The tables load without the plugins that made them.
        sentences = [f"There are no findings, since {error}"]
    first = results.scenes.head().dropna(axis="columns", how="all")
    rows = [list(map(cell_text, row)) for row in first.astype(object).where(first.notna(), "").to_numpy().tolist()]
    return render("notebook.html", results=results, sentences=sentences, headings=list(first), rows=rows)


def _table_and_figures(
    content: Content, featured: list[str], figures: list["SavedFigure"], room: int
) -> tuple[dict[str, Any], int]:
    """Share `room` bytes between the table of scenes and the figures' files. Also give the bytes that they take."""
    addresses = [_addresses(figure) for figure in figures]
    table_budget = room - min(_size_of(addresses), FIGURES_CLAIM, room * 2 // 3)
    rows = rows_that_fit(content.measured, featured, table_budget)
    columns = list(table_columns(content, rows)) if len(rows) else []
    table = pack_table(columns, table_budget)
    _keep_within(addresses, room - table.size)
    with_addresses = list(zip(figures, addresses, strict=True))
    parts = {"figures": with_addresses, "columns": columns, "table": table, "rows_a_page": ROWS_A_PAGE}
    return parts, table.size + _size_of(addresses)


def _size_of(addresses: list[dict[str, str]]) -> int:
    return sum(len(address) for of_figure in addresses for address in of_figure.values())


def _leading_first(figures: list["SavedFigure"], content: Content) -> list["SavedFigure"]:
    """Put the figures of the leading findings first, in the findings' order."""
    cited = [(each.analysis.name, each.finding.figure) for each in content.leading]

    def place(figure: "SavedFigure") -> int:
        key = (figure.analysis, figure.name)
        return cited.index(key) if key in cited else len(cited)

    return sorted(figures, key=place)


def _addresses(figure: "SavedFigure") -> dict[str, str]:
    """Make data URLs of what a page embeds of a figure: the picture to show, the PDF and the CSV."""
    shown = "jpeg" if "jpeg" in figure.files else "png"
    return {kind: data_url(figure.files[kind], kind) for kind in (shown, "pdf", "csv") if kind in figure.files}


def _keep_within(addresses: list[dict[str, str]], budget: int) -> None:
    """Drop the files that do not fit: data before PDFs before pictures. The page links to them on disk instead."""
    for kinds in (("png", "jpeg"), ("pdf",), ("csv",)):
        for of_figure in addresses:
            for kind in of_figure.keys() & kinds:
                if len(of_figure[kind]) <= budget:
                    budget -= len(of_figure[kind])
                else:
                    del of_figure[kind]


def _names_by_reason(passed_over: dict[str, str]) -> dict[str, str]:
    """By reason, a list in words of the files that were passed over."""
    names: dict[str, list[str]] = {}
    for name, reason in passed_over.items():
        names.setdefault(reason, []).append(name)
    return {reason: first_few(each, MOST_PASSED_OVER) for reason, each in names.items()}


def _scenes_by_failure(results: StoredResults) -> dict[str, list[str]]:
    """Give each reason for failing once, with the scenes that it holds for."""
    scenes: dict[str, list[str]] = {}
    for scene, message in list(results.failures.items())[:MOST_FAILURES]:
        scenes.setdefault(cause_of_failure(scene, message), []).append(scene)
    return scenes
