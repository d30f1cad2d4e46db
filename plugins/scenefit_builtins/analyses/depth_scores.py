"""Summarises the scores that a source gives to predicted depth."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from scenefit import Analysis, Combined, Measurement, Results, Scene
from scenefit.interfaces import summaries
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.presenting import Column, Finding
from scenefit.report import standard
from scenefit.stats.clusters import FILM
from scenefit.tables import from_rows

SCORES = {
    "abs_rel": Column("AbsRel of the predicted depth"),
    "boundary_f1": Column("boundary F1 of the predicted depth"),
    "delta1": Column("δ1 of the predicted depth"),
    "coverage": Column("share of the reference that the predicted depth covers"),
}
LEADING = "abs_rel", "boundary_f1"
"""One score for the surfaces and one for the edges open the report, which has room for five findings."""


class DepthScores(Analysis):
    """The medians of predicted depth's scores against its reference. Other scenes are passed over."""

    type: Literal["depth_scores"] = "depth_scores"

    def measure(self, scene: Scene) -> Measurement:
        return Measurement()  # The source has taken the scores, since only it sees both maps.

    def combine(self, measured: Iterable[Measured]) -> Combined:
        scores: dict[str, Any] = {name: [] for name in SCORES}
        units: dict[str, Any] = {name: [] for name in ("group", FILM, self.cluster) if name}
        for scene in measured:
            if SCORES.keys() <= scene.columns.keys():
                cells = {**scene.columns, "group": scene.group}
                for name, column in (*scores.items(), *units.items()):
                    column.append(cells.get(name))
        if not units["group"]:
            return Combined()
        return Combined({"summary": from_rows(summaries.summarise(scores, SCORES, units, self.cluster))})

    def findings(self, results: Results) -> Iterator[Finding]:
        if not self._has_scores(results):
            return
        summary = results.table("summary", self.name)
        for name, column in SCORES.items():
            if len(rows := summary[summary["scenes_column"] == name]):
                groups = standard.shown_groups(rows["group"].dropna())
                yield Finding(standard.sentence(column, rows, groups), "", 4 if name in LEADING else 0, name)

    def methods(self) -> str:
        return (
            "Predicted depth was scored against its reference by AbsRel and δ1 (Eigen, Puhrsch and Fergus 2014) and by "
            "the F1 of its occluding boundaries (after Bochkovskii et al. 2024)."
        )

    def methods_used(self, results: Results) -> str:
        return self.methods() if self._has_scores(results) else ""

    def _has_scores(self, results: Results) -> bool:
        return "summary" in results.tables and bool(results.cells("summary", self.name, None))
