"""Asks each analysis for its words and figures. Whatever one of them gets wrong, the rest is kept."""

import contextlib
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from scenefit.errors import describe
from scenefit.interfaces.analysis import Analysis
from scenefit.interfaces.presenting import Column, Explanation, Finding, Plot
from scenefit.privacy import without_folders
from scenefit.report import standard
from scenefit.report.time_courses import time_courses
from scenefit.storage import descriptions
from scenefit.storage.folder import is_disk_trouble
from scenefit.storage.reader import StoredResults

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEADING_FINDINGS = 5
LEADING_WORDS = 80
"""The terminal prints the leading findings too, and has 100 words for them, the counts and the paths."""
LONGEST_FILE_NAME = 200
"""In bytes. File systems allow 255."""


@dataclass(frozen=True)
class AnalysisFinding:
    """A finding, and whose it is."""

    analysis: Analysis
    finding: Finding


@dataclass(frozen=True)
class AnalysisPlot:
    """A plot, whose it is, and a name for its files that no other plot has."""

    analysis: Analysis
    plot: Plot
    file_name: str


class Content:
    """The parts of a report. It needs the plugins that the spec names, but no image."""

    def __init__(self, results: StoredResults) -> None:
        self.results = results
        self.measured = results.scenes[results.scenes["status"] == "ok"]
        """The rows of ``scenes`` that did not fail."""
        self.analyses = results.experiment.analyses if len(self.measured) else ()
        self.problems: dict[str, str] = {}
        """By part that is missing, a sentence on why."""

    @contextlib.contextmanager
    def attempt(self, part: str) -> Iterator[None]:
        """Note an error as a missing part of the report, and go on."""
        try:
            yield
        except (Exception, SystemExit) as error:
            if is_disk_trouble(error):
                raise
            self.problems.setdefault(part, f"The report lacks {part}: {without_folders(describe(error))}")

    def warn_of_problems(self) -> None:
        """Tell the user of the missing parts, where there is no page to say so."""
        for problem in self.problems.values():
            warnings.warn(problem, stacklevel=4)

    @cached_property
    def columns(self) -> dict[str, dict[str, Column]]:
        """By analysis, what each of its columns holds, under the name that it gave the column."""
        described: dict[str, dict[str, Column]] = {analysis.name: {} for analysis in self.analyses}
        for analysis in self.analyses:
            with self.attempt(f"the meaning of the columns of {analysis.name}"):
                described[analysis.name] = descriptions.describe(self.results, analysis)
        return described

    @cached_property
    def findings(self) -> list[AnalysisFinding]:
        """All findings, in the order of their claim to open the report."""
        by_sentence: dict[str, AnalysisFinding] = {}
        for analysis in self.analyses:
            with self.attempt(f"findings of {analysis.name}"):
                for finding in self._findings_of(analysis):
                    by_sentence.setdefault(finding.sentence, AnalysisFinding(analysis, finding))
        return _ranked(list(by_sentence.values()))

    @cached_property
    def leading(self) -> list[AnalysisFinding]:
        """The findings that open the report: the first, and as many more as can be read at a glance."""
        leading = self.findings[:LEADING_FINDINGS]
        while len(leading) > 1 and sum(len(each.finding.sentence.split()) for each in leading) > LEADING_WORDS:
            leading.pop()
        return leading

    def notes(self) -> dict[str, list[str]]:
        """Each note once, with the names of the analyses that gave it."""
        givers: dict[str, list[str]] = {}
        for analysis in self.analyses:
            with self.attempt(f"notes of {analysis.name}"):
                for note in analysis.notes(self.results):
                    givers.setdefault(note, []).append(analysis.name)
        return givers

    def terms(self) -> dict[str, str]:
        """The words that the analyses explain, in alphabetical order, each with its meaning."""
        meanings = {term: meaning for analysis in self.analyses for term, meaning in analysis.terms.items()}
        return {term: meanings[term] for term in sorted(meanings, key=str.casefold)}

    def plots(self) -> Iterator[AnalysisPlot]:
        """Make the figures one at a time, so that memory holds few. Use inside `plotting.style()`."""
        from scenefit.plotting.ticks import plain_log_ticks

        taken: set[str] = set()
        for analysis in self.analyses:
            for plot in self._plots_of(analysis):
                plain_log_ticks(plot.figure.axes)  # A plugin may bring a plain matplotlib figure.
                yield AnalysisPlot(analysis, plot, _claim_file_name(f"{analysis.name}-{plot.name}", taken))

    def explanations(self, scene: str) -> dict[str, Explanation]:
        """By analysis, what it shows of one scene, if anything."""
        found = {}
        for analysis in self.analyses:
            with self.attempt(f"details of some scenes from {analysis.name}"):
                explanation = analysis.explain(self.results, scene)
                if explanation.text or explanation.charts:
                    found[analysis.name] = explanation
        return found

    def _findings_of(self, analysis: Analysis) -> Iterator[Finding]:
        has_own = False
        for finding in analysis.findings(self.results):
            has_own = True
            yield finding if isinstance(finding, Finding) else Finding(str(finding))
        if not has_own:
            yield from standard.findings(self.results, analysis)

    def _plots_of(self, analysis: Analysis) -> Iterator[Plot]:
        names = set()
        with self.attempt(f"figures of {analysis.name}"):
            for plot in analysis.figures(self.results):
                if not isinstance(plot, Plot):
                    raise TypeError(f"`figures` gave {type(plot).__name__} and no Plot")
                names.add(plot.name)
                yield plot
        with self.attempt(f"the standard figures of {analysis.name}"):
            cited = {each.finding.figure for each in self.findings if each.analysis is analysis}
            has_groups = bool(standard.shown_groups(self.measured["group"]))
            if standard.FIGURE not in names and (has_groups or not names or standard.FIGURE in cited):
                yield from standard.by_group(self.results, analysis)
            yield from time_courses(self.results, analysis)


def figures(results: StoredResults) -> dict[str, "Figure"]:
    """Make the report's figures.

    Parameters
    ----------
    results : Results

    Returns
    -------
    dict of str to matplotlib.figure.Figure
        By the names of their files in ``figures/``.
    """
    from scenefit.plotting import style

    content = Content(results)
    with style():
        drawn = {each.file_name: each.plot.figure for each in content.plots()}
    content.warn_of_problems()
    return drawn


def _ranked(findings: list[AnalysisFinding]) -> list[AnalysisFinding]:
    """Put findings in order of priority, with one answer to each question ahead of any second answer.

    A study may repeat an analysis with other settings. Findings from analyses of one type, with the same `question`,
    figure and priority, are taken to answer the same question.
    """
    answered_by: dict[tuple[str, str, str, int], Analysis] = {}
    first_answers: list[AnalysisFinding] = []
    repeats: list[AnalysisFinding] = []
    for each in sorted(findings, key=lambda each: -each.finding.priority):
        question = (each.analysis.type, each.finding.question, each.finding.figure, each.finding.priority)
        is_first = answered_by.setdefault(question, each.analysis) is each.analysis
        (first_answers if is_first else repeats).append(each)
    return first_answers + repeats


def _claim_file_name(name: str, taken: set[str]) -> str:
    """Make a name safe for a file, and unlike those in `taken`, to which it is added."""
    safe = re.sub(r"[^\w.-]+", "-", name).strip("-")
    name = stem = safe.encode()[:LONGEST_FILE_NAME].decode(errors="ignore")
    copy = 1
    while name.lower() in taken:  # Some file systems ignore case.
        copy += 1
        name = f"{stem}-{copy}"
    taken.add(name.lower())
    return name
