"""Asks each analysis for its words and figures. Whatever one of them gets wrong, the rest is kept."""

import contextlib
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import TYPE_CHECKING

from scenefit.errors import describe
from scenefit.interfaces.presenting import Plot
from scenefit.results import Results
from scenefit.storage.folder import is_disk_trouble

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Content:
    """The parts of a report. It needs the plugins that the spec names, but no image."""

    def __init__(self, results: Results) -> None:
        self.results, self.experiment = results, results.experiment
        self.analyses = self.experiment.analyses if len(results.failures) < len(results.scenes) else ()
        self.problems: list[str] = []
        """A sentence on each part that is missing."""

    @contextlib.contextmanager
    def attempt(self, part: str) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            if is_disk_trouble(error):
                raise
            self.problems.append(f"The report lacks {part}: {describe(error)}")

    def findings(self) -> list[str]:
        sentences: list[str] = []
        for analysis in self.analyses:
            with self.attempt(f"findings of {analysis.name}"):
                sentences.extend(analysis.findings(self.results))
        return sentences

    def methods(self) -> list[str]:
        """Paragraphs on the source and the analyses. Neighbours that differ only in their first sentence share one."""
        texts = []
        for component in filter(None, [self.experiment.source, *self.experiment.analyses]):
            with self.attempt(f"the methods of {getattr(component, 'name', component.type)}"):
                if text := component.methods().strip():
                    texts.append(re.split(r"(?<=\.) (?=[A-Z])", text.removesuffix(".") + ".", maxsplit=1))
        return [
            " ".join([*dict.fromkeys(first for first, *_ in alike), *rest])
            for rest, alike in itertools.groupby(texts, key=lambda parts: parts[1:])
        ]

    def plots(self) -> Iterator[Plot]:
        """One at a time, each under a distinct name that is safe for a file. Use inside `plotting.style()`."""
        from scenefit.plotting.ticks import plain_log_ticks

        taken: set[str] = set()
        for analysis in self.analyses:
            whose = f"[{analysis.name}] " if len(self.analyses) > 1 else ""
            with self.attempt(f"figures of {analysis.name}"):
                for plot in analysis.figures(self.results):
                    plain_log_ticks(plot.figure.axes)
                    yield Plot(_claim(f"{analysis.name}-{plot.name}", taken), whose + plot.caption, plot.figure)


def figures(results: Results) -> dict[str, "Figure"]:
    from scenefit.plotting import style

    content = Content(results)
    with style():
        drawn = {plot.name: plot.figure for plot in content.plots()}
    for problem in content.problems:
        warnings.warn(problem, stacklevel=3)
    return drawn


def _claim(name: str, taken: set[str]) -> str:
    name = stem = re.sub(r"[^\w.-]+", "-", name).strip("-").encode()[:200].decode(errors="ignore")
    copy = 1
    while name.lower() in taken:  # Some file systems ignore case.
        copy += 1
        name = f"{stem}-{copy}"
    taken.add(name.lower())
    return name
