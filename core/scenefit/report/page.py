"""Puts the pages together: the report, one scene's page, and the summary that a notebook shows."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from scenefit.errors import ScenefitError
from scenefit.report.content import LEADING_FINDINGS, Content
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

if TYPE_CHECKING:
    from scenefit.report.figure_files import SavedFigure

BUDGET = 14_000_000
"""In bytes, for all that a page embeds. With its text and scripts it stays under 15 MB, which mail will carry."""
DETAILS_BUDGET = 8_000_000
FIGURES_CLAIM = 4_500_000
"""What the figures may take before the table is served. They also get whatever the table leaves."""
MOST_FAILURES = 500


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
    """
    from scenefit.plotting import group_colours
    from scenefit.report.figure_files import save_figures

    content = Content(results)
    figures = _leading_first(save_figures(content, folder), content)
    featured = featured_scenes(results)
    details = scene_details(content, {scene: results.thumbnail(scene) for scene in featured}, DETAILS_BUDGET)

    addresses = [_addresses(figure) for figure in figures]
    figures_size = sum(len(address) for each in addresses for address in each.values())
    table_budget = BUDGET - details.size - min(figures_size, FIGURES_CLAIM)
    rows = rows_that_fit(content.measured, featured, table_budget)
    columns = list(table_columns(content, rows)) if len(rows) else []
    table = pack_table(columns, table_budget)
    _keep_within(addresses, BUDGET - details.size - table.size)

    page = render(
        "report.html",
        results=results,
        measured=len(content.measured),
        groups=shown_groups(content.measured["group"]),
        group_colours=group_colours(results.scenes["group"]),
        leading=content.findings[:LEADING_FINDINGS],
        further=content.findings[LEADING_FINDINGS:],
        notes=content.notes(),
        summaries=summaries(content),
        figures=list(zip(figures, addresses, strict=True)),
        figure_numbers={(figure.analysis, figure.name): number for number, figure in enumerate(figures, 1)},
        terms=content.terms(),
        columns=columns,
        table=table,
        rows_a_page=ROWS_A_PAGE,
        details=details,
        failures=_scenes_by_failure(results),
        methods=compose_methods(content),
        problems=content.problems.values(),
    )
    (folder / REPORT).write_text(page, "utf-8", "backslashreplace")
    leading = [each.finding.sentence for each in content.findings[:LEADING_FINDINGS]]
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
        leading = [each.finding.sentence for each in content.findings[:LEADING_FINDINGS]]
        sentences = [*content.problems.values(), *leading]
    except ScenefitError as error:  # The tables load without the plugins that made them.
        sentences = [f"There are no findings, since {error}"]
    first = results.scenes.head().dropna(axis="columns", how="all")
    rows = [list(map(cell_text, row)) for row in first.astype(object).where(first.notna(), "").to_numpy().tolist()]
    return render("notebook.html", results=results, sentences=sentences, headings=list(first), rows=rows)


def _leading_first(figures: list["SavedFigure"], content: Content) -> list["SavedFigure"]:
    """Put the figures of the leading findings first, in the findings' order."""
    cited = [(each.analysis.name, each.finding.figure) for each in content.findings[:LEADING_FINDINGS]]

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


def _scenes_by_failure(results: StoredResults) -> dict[str, list[str]]:
    """Give each reason for failing once, with the scenes that it holds for."""
    scenes: dict[str, list[str]] = {}
    for scene, message in list(results.failures.items())[:MOST_FAILURES]:
        # The page names the scenes, and without their names equal reasons read the same. Format 1 has the prefix.
        reason = message.removeprefix(f"scene {scene!r}: ").replace(f" {Path(scene).name}: ", " it: ")
        scenes.setdefault(reason, []).append(scene)
    return scenes
