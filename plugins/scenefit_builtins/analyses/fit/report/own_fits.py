"""Words the contest between families when each of a collection's scenes has its own fits."""

from collections.abc import Iterator
from typing import NamedTuple

from scenefit import Results
from scenefit.stats.aggregation import Estimate
from scenefit.tables import Labels
from scenefit_builtins.analyses.fit.report.sentences import LEAST_LEAD, contest
from scenefit_builtins.analyses.fit.within_scenes import STATISTIC
from scenefit_builtins.display_names import worded

METHODS = (
    "The families were also fitted to each scene. Their difference in log likelihood a value was averaged, with "
    "Student's t interval and no charge for parameters."
)


class OwnLead(NamedTuple):
    """How far the best family is ahead of the next on average, in bits a value, and in how many scenes it is."""

    better: str
    worse: str
    bits: Estimate
    wins: int

    def claim(self, values: str) -> str:
        """Say so of some `values`, without a full stop."""
        average = contest(self.better, self.worse, f"a scene's own {values}", self.bits)
        return average if self.bits.value < LEAST_LEAD else f"{average}; it is ahead in {self.wins:,} of those scenes"


def leads(results: Results, analysis: str, labels: Labels) -> Iterator[OwnLead]:
    """Give the lead in each histogram that has these `labels`, if several scenes have fits of their own."""
    table = results.cells("summary", analysis, None) if "summary" in results.tables else {}
    for cells in zip(*table.values(), strict=True):
        row = dict(zip(table, cells, strict=True))
        if row.get("statistic") != STATISTIC or row["group"] is not None or row["n"] < 2:
            continue
        # A label whose name is taken by another column is stored with a prefix.
        if all(row.get(f"label_{name}", row.get(name)) == value for name, value in labels.items()):
            bits = Estimate(row["estimate"], row["low"], row["high"], row["n"], row["units"])
            yield OwnLead(worded(row["distribution"]), worded(row["rival"]), bits, row["count"])
