"""Fills in the templates: the report's page, and the summary that a notebook shows."""

import functools
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jinja2

from scenefit.errors import ScenefitError
from scenefit.report import sheet
from scenefit.report.content import Content
from scenefit.results import Results
from scenefit.storage.folder import REPORT
from scenefit.text import count_of

BUDGET = 14_000_000
"""In bytes, for the page's figures and its table together. What does not fit is left to the files beside it."""
FIGURES_BUDGET = 7_000_000
MOST_FAILURES = 50


@dataclass(frozen=True)
class Report:
    findings: list[str]
    problems: list[str]
    """A sentence on each part that an analysis failed to give. The page says the same."""


def write_report(results: Results, folder: Path) -> Report:
    """Write `report.html` and `figures/` into `folder`."""
    from scenefit.plotting import style
    from scenefit.report.pictures import save

    content = Content(results)
    findings, methods = content.findings(), content.methods()
    pictures, used = [], 0
    with style():
        for plot in content.plots():
            with content.attempt(f"the figure {plot.name}"):
                picture = save(plot, folder)
                if used + len(picture.address) >= FIGURES_BUDGET:
                    picture = replace(picture, address="")
                pictures.append(picture)
                used += len(picture.address)
    parts = {"findings": findings, "problems": content.problems, "methods": methods, "pictures": pictures}
    page = _render("report.html", results, sheet=sheet.pack(results.scenes, BUDGET - used), **parts)
    (folder / REPORT).write_text(page, "utf-8", "backslashreplace")
    return Report(findings, content.problems)


def results_html(results: Results) -> str:
    """The findings and the first few scenes."""
    try:
        content = Content(results)
        findings, problems = content.findings(), content.problems
    except ScenefitError as error:  # The tables load without the plugins that made them.
        findings, problems = [], [f"There are no findings, since {error}"]
    columns = sheet.pack(results.scenes.head(), BUDGET).columns
    return _render("notebook.html", results, findings=findings, problems=problems, columns=columns)


def _render(template: str, results: Results, **parts: Any) -> str:
    failures = list(results.failures.items())
    counts = {"total": len(results.scenes), "failed": len(failures), "failures": failures[:MOST_FAILURES]}
    return _templates().get_template(template).render(results=results, **counts, **parts)


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {"text": sheet.text, "count_of": count_of}
    return templates
