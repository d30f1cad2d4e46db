"""`scenefit.compare`: do two sets of scenes differ, statistic by statistic?"""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from scenefit.errors import SpecError
from scenefit.sets.answer import Answer, number
from scenefit.sets.sets import ResultsLike, Sets
from scenefit.sets.spread import pooled_sd, rounding
from scenefit.tables import Array

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

FEWEST_SCENES = 3
FIT_PRECISION = 1e-4
"""Relative. A paired test is so keen that it would find the bias that rounding leaves in a fit."""
COLUMNS = (
    *("statistic", "n_a", "n_b", "mean_a", "mean_b", "sd", "difference", "low", "high"),
    *("effect", "effect_low", "effect_high", "p_value", "p_adjusted", "p_equivalent", "verdict", "note"),
)


def compare(
    a: ResultsLike,
    b: ResultsLike | None = None,
    *,
    groups: Sequence[str] | None = None,
    statistics: Sequence[str] | str | None = None,
    paired: bool | str | None = None,
    margin: float = 0.3,
    alpha: float = 0.05,
) -> "Comparison":
    """Test whether two sets of scenes differ in each statistic, or are equivalent. Differences are B − A.

    Args:
        a: A result folder, or `Results`.
        b: Another, from the same analyses. Leave it out to compare two `groups` of `a`.
        groups: The group that is set A, and the one that is set B.
        statistics: Columns of `scenes`, or patterns such as "gamma_*". By default, those that the analyses name.
        paired: True pairs scenes by the column `pair` or else by name. A string names the column to pair by.
            By default, scenes are paired if all have a `pair`, and most have a partner.
        margin: The largest difference that does not matter, in standard deviations between scenes.
        alpha: The chance of calling any statistic different when none is. Intervals cover 1 − alpha each.
    """
    if not 0 < margin < math.inf:
        raise SpecError(f"the margin must be a positive number of standard deviations, not {margin}")
    if not 0 < alpha < 0.5:
        raise SpecError(f"alpha must lie between 0 and 0.5, not {alpha}")
    sets = Sets.of(a, b, groups, statistics)
    paired = sets.linked if paired is None else paired
    if paired:
        sets = sets.paired(paired if isinstance(paired, str) else None)
    return Comparison(sets, bool(paired), margin, alpha)


class Comparison(Answer):
    """What `compare` found. `table` has a row a statistic."""

    def __init__(self, sets: Sets, paired: bool, margin: float, alpha: float) -> None:
        self._sets, self.paired, self.margin, self.alpha = sets, paired, margin, alpha
        self.table = judge(sets.a.values(sets.statistics), sets.b.values(sets.statistics), paired, margin, alpha)
        self.table["statistic"] = sets.statistics
        self.remarks = list(sets.remarks)
        if not paired and sets.look_paired:
            self.remarks.append("Most scenes have a namesake in the other set. If they show the same, pass --paired.")

    @property
    def different(self) -> list[str]:
        """The statistics in which the sets differ."""
        return self.table["statistic"][self.table["verdict"] == "different"].tolist()

    @property
    def equivalent(self) -> bool:
        """Whether the sets were shown to be equivalent in every statistic."""
        return bool((self.table["verdict"] == "equivalent").all())

    @property
    def headline(self) -> str:
        a, b, counts = self._sets.a, self._sets.b, self.table["verdict"].value_counts()
        sizes = f"{len(a)} pairs" if self.paired else f"{len(b)} and {len(a)} scenes"
        undecided = counts.get("undecided", 0)
        caution = " Undecided is no evidence that the sets are alike." if undecided else ""
        return (
            f"{b.name} minus {a.name}, {sizes}: {counts.get('different', 0)} different, "
            f"{counts.get('equivalent', 0)} equivalent within {self.margin:g} sd, {undecided} undecided.{caution}"
        )

    def methods(self) -> str:
        test = "a paired t-test" if self.paired else "the more cautious of Welch's and Student's t-tests"
        return (
            f"With scenes as the units, each of {len(self.table)} statistics was compared by "
            f"{test}, and called different if its Holm-adjusted "
            f"p-value was below {self.alpha:g}. Otherwise it was called equivalent if two one-sided tests, at "
            f"{self.alpha:g} and unadjusted, put the difference within {self.margin:g} sd. The sd is the root mean "
            f"square of the two sets' standard deviations. Intervals are {self._level} and unadjusted."
        )

    def figures(self) -> dict[str, "Figure"]:
        from scenefit.sets import plots

        names = (self._sets.a.name, self._sets.b.name)
        largest = self.table["statistic"][self.table["effect"].abs().sort_values(ascending=False, kind="stable").index]
        return {
            "effects": plots.effects(self.table, names, self.margin, self._level),
            "distributions": plots.distributions(self._sets, largest.tolist()),
        }

    @property
    def _level(self) -> str:
        return f"{100 * (1 - self.alpha):g}%"

    @property
    def _notes(self) -> list[str]:
        return [note for note in dict.fromkeys(self.table["note"]) if note]

    def _shown(self) -> dict[str, list[str]]:
        table, marks = self.table, {note: f" [{index}]" for index, note in enumerate(self._notes, 1)}
        ends = zip(table["low"].map(number), table["high"].map(number), strict=True)
        return {
            "statistic": list(table["statistic"]),
            "difference": [number(value, "+.3g") for value in table["difference"]],
            f"{self._level} interval": [f"{low} to {high}" if low else "" for low, high in ends],
            "in sd": [number(value, "+.2f") for value in table["effect"]],
            "adjusted p": [number(value, ".2g") for value in table["p_adjusted"]],
            "verdict": [
                verdict + marks.get(note, "") for verdict, note in zip(table["verdict"], table["note"], strict=True)
            ],
        }

    def _footnotes(self) -> list[str]:
        return [f"[{index}] {note}" for index, note in enumerate(self._notes, 1)]

    def _tables(self) -> dict[str, "pd.DataFrame"]:
        return {"comparison": self.table.assign(a=self._sets.a.name, b=self._sets.b.name)}


def judge(a: Array, b: Array, paired: bool, margin: float, alpha: float) -> "pd.DataFrame":
    """The table of a comparison. `a` and `b` have a row a scene and a column a statistic; NaN is missing."""
    import pandas as pd
    from statsmodels.stats.multitest import multipletests

    rows = [_row(*columns, paired, margin, alpha) for columns in zip(a.T, b.T, strict=True)]
    table = pd.DataFrame(rows, columns=COLUMNS)
    if (tested := table["p_value"].notna()).any():
        table.loc[tested, "p_adjusted"] = multipletests(table["p_value"][tested], method="holm")[1]
    different, within = table["p_adjusted"] < alpha, table["p_equivalent"] < alpha
    table["verdict"] = np.select([different, within], ["different", "equivalent"], "undecided")
    small = np.where(different & within, "the difference is real, but within the margin", "")
    table["note"] = ["; ".join(filter(None, [*notes, last])) for notes, last in zip(table["note"], small, strict=True)]
    return table


def _row(all_a: Array, all_b: Array, paired: bool, margin: float, alpha: float) -> dict[str, Any]:
    in_a, in_b = np.isfinite(all_a), np.isfinite(all_b)
    a, b = (all_a[in_a & in_b], all_b[in_a & in_b]) if paired else (all_a[in_a], all_b[in_b])
    notes = [] if in_a.all() and in_b.all() else ["scenes without a value are left out (see n_a and n_b)"]
    row: dict[str, Any] = {"n_a": a.size, "n_b": b.size, "note": notes}
    row |= {name: values.mean() for name, values in (("mean_a", a), ("mean_b", b)) if values.size}
    if min(a.size, b.size) < FEWEST_SCENES:
        return row | {"note": [f"a test needs {FEWEST_SCENES} {'pairs' if paired else 'scenes a set'} with a value"]}
    difference, noise = b.mean() - a.mean(), float(rounding(a, b))
    if np.ptp(np.concatenate([a, b])) <= noise:
        notes.append("the same in every scene")
        return row | {"sd": 0.0, "difference": 0.0, "p_equivalent": 0.0}
    # Values as small as 1e-200 do occur, and their squares would vanish.
    unit = max(np.abs(a).max(), np.abs(b).max())
    sd = float(pooled_sd(a / unit, b / unit)) * unit
    if sd <= noise:
        sd = 0.0
    spreadless = np.ptp(b - a) <= noise if paired else not sd
    if spreadless:
        found = _without_spread(a.size, b.size, paired, abs(difference) < margin * sd)
        if paired:
            found |= {"low": difference, "high": difference}
    else:
        found = _t_tests(a / unit, b / unit, paired, margin * sd / unit, alpha)
        found["low"], found["high"] = found["low"] * unit, found["high"] * unit
    if paired and (np.abs(b - a) <= np.maximum(np.minimum(FIT_PRECISION * np.abs(a), sd / 100), noise)).all():
        notes.append("the pairs agree to within rounding" if (a != b).any() else "the pairs are identical")
        found |= {"p_value": 1.0, "p_equivalent": 0.0}
    row |= {"sd": sd, "difference": difference, **found}
    if sd:
        row |= {"effect": difference / sd, "effect_low": row["low"] / sd, "effect_high": row["high"] / sd}
    return row


def _t_tests(a: Array, b: Array, paired: bool, margin: float, alpha: float) -> dict[str, float]:
    """Unpaired, the more cautious of Welch's and Student's tests counts.

    Student's is fooled by unequal spreads. Welch's is fooled by a small set that happens to miss a long tail.
    """
    from statsmodels.stats.weightstats import CompareMeans, DescrStatsW

    if paired:
        change = DescrStatsW(b - a)
        tests = [(*change.tconfint_mean(alpha), change.ttest_mean()[1], change.ttost_mean(-margin, margin)[0])]
    else:
        means = CompareMeans(DescrStatsW(b), DescrStatsW(a))
        tests = [
            (
                *means.tconfint_diff(alpha, usevar=spreads),
                means.ttest_ind(usevar=spreads)[1],
                means.ttost_ind(-margin, margin, usevar=spreads)[0],
            )
            for spreads in ("unequal", "pooled")
        ]
    lows, highs, p_values, p_equivalents = zip(*tests, strict=True)
    return {"low": min(lows), "high": max(highs), "p_value": max(p_values), "p_equivalent": max(p_equivalents)}


def _without_spread(n_a: int, n_b: int, paired: bool, within: bool) -> dict[str, float]:
    """A t-test would be certain however few the scenes. This is the chance that shuffling gives so clean a split."""
    p_value = 2.0 ** (1 - n_a) if paired else min(2 / math.comb(n_a + n_b, n_a), 1)
    return {"p_value": p_value, "p_equivalent": p_value / 2 if within else 1.0}
