"""What the study's findings and figures share: one analysis's results, and its place among others of its kind."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from scenefit import Results
from scenefit.storage import descriptions
from scenefit.text import joined
from scenefit_builtins.analyses.fit.report import reading
from scenefit_builtins.analyses.fit.report.reading import Subject, Values
from scenefit_builtins.features.steered import Steered

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Setting:
    """One analysis `fragmentation` of a run. A study may have several, as at several scales."""

    results: Results
    subject: Subject
    words: str
    """What tells it from the others, such as "σ = 3 pixels"."""

    @property
    def feature(self) -> Steered:
        """The derivatives that were fitted."""
        return _feature(self.subject)

    @cached_property
    def scenes(self) -> "pd.DataFrame":
        """The rows of ``scenes`` that did not fail, with this analysis's columns under their own names."""
        return descriptions.measured(self.results, self.subject.name)

    def pool(self, scene: str) -> Values:
        """Give a scene's histogram of all directions together, with its fits."""
        return reading.load(self.results, self.subject, scene)[0]

    def of_column(self, column: str) -> "pd.DataFrame":
        """Give the median or the shares of one of the columns of ``scenes``, for all scenes and by group."""
        summary = descriptions.summary(self.results, self.subject.name)
        return summary[summary["scenes_column"] == column]

    def statistic(self, name: str) -> "pd.DataFrame":
        """Give the rows of ``summary`` for one of the study's own statistics."""
        return self._summary[self._summary["statistic"] == name]

    @cached_property
    def _summary(self) -> "pd.DataFrame":
        summary = self.results.table("summary", self.subject.name, None)
        return summary.reindex(columns=list(dict.fromkeys([*summary, *descriptions.SUMMARY_COLUMNS])))


def settings(results: Results, subjects: Sequence[Subject]) -> list[Setting]:
    """Tell a run's analyses apart in words. The first leads: it alone sets them side by side."""
    words = [_words(subject) for subject in subjects]
    return [
        Setting(results, subject, f"{own} ({subject.name})" if words.count(own) > 1 else own)
        for subject, own in zip(subjects, words, strict=True)
    ]


def scales(every: Sequence[Setting]) -> list[Setting]:
    """Give the first analysis and those that differ from it in σ alone, from fine to coarse."""

    def but_for_scale(setting: Setting) -> object:
        return setting.feature.model_copy(update={"sigma": 1}), setting.subject.fitting.where

    alike = {each.feature.sigma: each for each in reversed(every) if but_for_scale(each) == but_for_scale(every[0])}
    return [alike[sigma] for sigma in sorted(alike)]


def _feature(subject: Subject) -> Steered:
    assert isinstance(subject.fitting.feature, Steered)
    return subject.fitting.feature


def _words(subject: Subject) -> str:
    feature, where = _feature(subject), subject.fitting.where
    return joined(
        f"σ = {feature.sigma:g} pixels",
        "" if feature.type == "steered" else f"for the {feature.quantity}",
        "" if feature.channel is None else "in {:g} R {:+g} G {:+g} B".format(*feature.channel),
        f"at {where.subject}" if where else "",
        by=" ",
    )
