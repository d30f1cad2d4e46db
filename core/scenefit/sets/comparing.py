"""`scenefit.compare`: do sets of scenes differ, and in which statistics?"""

import math
import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scenefit.errors import SpecError
from scenefit.interfaces.presenting import Plot
from scenefit.sets import confounds, pairing
from scenefit.sets.inputs import InputLike, RunInput
from scenefit.sets.presentation import Answer, cell
from scenefit.sets.selection import Selection, random_seed, select
from scenefit.sets.units import Units, find_units
from scenefit.sets.verdicts import FEWEST_UNITS, Design, Observations, judge
from scenefit.text import count_of, first_few, joined, listed, p_text

FULL_SCALE_IN_DOUBT = "not tested, since the sets may have been read on different scales"


def compare(
    a: InputLike,
    b: InputLike | None = None,
    *more: InputLike,
    groups: Iterable[Any] | None = None,
    by: str = "group",
    cluster: str | None = None,
    statistics: Sequence[str] | str | None = None,
    paired: bool | str | None = None,
    margin: float = 0.3,
    alpha: float = 0.05,
    logs: bool = True,
    seed: int = 0,
) -> "Comparison":
    """Test whether sets of scenes differ at all, and then whether each statistic differs or is equivalent.

    Parameters
    ----------
    a, b, *more : path, Results or pandas.DataFrame
        Result folders, CSV or Excel files, or tables with a row a scene. Each of several is one set. A single one is
        split into `groups`. A DataFrame names its rows in ``scene``, or else by its index.
    groups : list of str, optional
        The groups that are the sets; a folder holds its subfolders too. By default, all of a single input's. With
        several inputs, one for each or one for all.
    by : str
        The column that holds the groups.
    cluster : str, optional
        A column that labels the independent units, or "none" to take every scene as one. By default, subfolders are
        the units where every set has five or more, and otherwise films and single pictures.
    statistics : str or list of str, optional
        Columns, or patterns such as "gamma_*". By default, a run's main statistics or a table's columns of numbers.
    paired : bool or str, optional
        True pairs scenes by the column ``pair``, or else by name. A string names the column to pair by. By default,
        scenes are paired if all have a ``pair`` and most have partners.
    margin : float
        The largest difference that does not matter, in standard deviations between scenes.
    alpha : float
        The chance of calling any statistic different when none is.
    logs : bool
        Whether statistics that are positive by their definition are tested in logs.
    seed : int
        For the overall test's shuffles.

    Returns
    -------
    Comparison
        Differences are the later set minus the earlier.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> table = pd.DataFrame({"group": ["faces", "houses", "tools"] * 40})
    >>> table["contrast"] = rng.normal(size=120) + 2 * (table["group"] == "tools")
    >>> table["size"] = rng.normal(size=120)
    >>> found = compare(table, groups=["faces", "houses", "tools"])
    >>> found.p_overall < 0.001, found.different
    (True, ['contrast'])
    """
    if not 0 < margin < math.inf:
        raise SpecError(f"the margin must be a positive number of standard deviations, not {margin}")
    if not 0 < alpha < 0.5:
        raise SpecError(f"alpha must lie between 0 and 0.5, not {alpha}")
    pair_by = paired if isinstance(paired, str) else None
    selection = select([a, b, *more], groups, by, statistics, label_columns=filter(None, [cluster, pair_by]))

    scenes_paired = pairing.are_linked(selection.sets) if paired is None else bool(paired)
    if scenes_paired:
        selection = pairing.in_pairs(selection, pair_by)
    units = find_units(selection.sets, cluster, scenes_paired, may_pair=paired is None)
    return Comparison(selection, units, scenes_paired, margin, alpha, logs, random_seed(seed))


class Comparison(Answer):
    """What `compare` found.

    Attributes
    ----------
    p_overall : float
        The p-value of the hypothesis that the sets differ in no statistic. NaN if none could be tested in every set.
    table : pandas.DataFrame
        A row a statistic. With more than two sets, it tests all at once and describes the two furthest apart.
    contrasts : pandas.DataFrame
        The same columns, for each statistic and every two sets.
    sets : list of str
        Their names.
    unit : str
        What counted as independent: "scene", "folder", "film", or the name of the user's column.
    paired : bool
        Whether the units were paired.
    margin, alpha : float
        As they were given.
    remarks : list of str
        What was left out, and how the sets differ other than in their statistics.
    """

    def __init__(
        self,
        selection: Selection,
        units: Units,
        scenes_paired: bool,
        margin: float,
        alpha: float,
        logs: bool,
        seed: int,
    ) -> None:
        self._selection, self._units, self._scenes_paired, self._seed = selection, units, scenes_paired, seed
        self.sets, self.unit, self.paired = selection.names, units.noun, units.paired
        self.margin, self.alpha = margin, alpha

        design = Design(self.sets, units.numbers, units.paired, margin, alpha)
        verdicts = judge(_observations(selection, scenes_paired, logs), design, np.random.default_rng(seed))
        labels = {statistic.name: statistic.label for statistic in selection.statistics}
        self.table = verdicts.table.assign(label=verdicts.table["statistic"].map(labels))
        self.contrasts = verdicts.contrasts.assign(label=verdicts.contrasts["statistic"].map(labels))
        self._overall = verdicts.overall
        self.p_overall = verdicts.overall.p_value if verdicts.overall else math.nan

        self.remarks = [*selection.remarks, *units.remarks]
        if not self.paired and pairing.look_paired(selection.sets):
            others = "the other set" if len(self.sets) == 2 else "every other set"
            self.remarks.append(f"Most scenes have a namesake in {others}. If they show the same, pass --paired.")
        if not units.are_scenes and min(units.counts) < FEWEST_UNITS:
            self.remarks.append(
                f"Each {self.unit} is one unit, and a test needs {FEWEST_UNITS} in a set. Add more or, if the scenes "
                "really are independent, pass --cluster none."
            )

    @property
    def different(self) -> list[str]:
        """The statistics in which the sets differ."""
        return self.table["statistic"][self.table["verdict"] == "different"].tolist()

    @property
    def equivalent(self) -> bool:
        """Whether all sets were shown to be equivalent in every statistic."""
        return bool((self.table["verdict"] == "equivalent").all())

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The scenes' mean, sd and quantiles, with a row for each statistic and set."""
        return self._selection.summary()

    @property
    def headline(self) -> str:
        counts = self.table["verdict"].value_counts()
        undecided = counts.get("undecided", 0)
        by_statistic = (
            f"{self._sets_in_words()}: {counts.get('different', 0)} different, "
            f"{counts.get('equivalent', 0)} equivalent within {self.margin:g} sd, {undecided} undecided."
        )
        caution = "Undecided is no evidence that the sets are alike." if undecided else ""
        return joined(self._overall_sentence(), by_statistic, caution, by=" ")

    def _sets_in_words(self) -> str:
        sizes = [len(each) for each in self._selection.sets]
        if len(sizes) > 2:
            scenes = f"{sizes[0]:,} linked scenes each" if self._scenes_paired else f"{sum(sizes):,} scenes in all"
            return f"Among {_some_of(self.sets)}, with {scenes}"
        scenes = count_of(sizes[0], "pair") if self._scenes_paired else f"{sizes[1]} and {sizes[0]} scenes"
        return f"{self.sets[1]} minus {self.sets[0]}, {scenes}"

    def _overall_sentence(self) -> str:
        if self._overall is None:
            return "There is no overall test, since no statistic could be tested in every set."
        p_value = p_text(self.p_overall)
        if self._overall.smallest_p >= self.alpha:
            return f"The units are too few for the overall test to find any difference ({p_value})."
        if self.p_overall >= self.alpha:
            return f"The overall test finds no difference ({p_value})."
        if not self.different:
            return f"The sets differ overall ({p_value}), though no single statistic can be named."
        return f"The sets differ overall ({p_value})."

    def methods(self) -> str:
        """Give words for a paper's Methods section."""
        sentences = [self._units_sentence()]
        if self._overall and self._overall.shuffles:
            shuffled = "each unit's values" if self.paired else "the units"
            sentences.append(
                f"One overall test shuffled {shuffled} among the sets {self._overall.shuffles:,} times (seed "
                f"{self._seed}), and combined the largest and the sum of the statistics' F ratios."
            )
        overall_has_say = self._overall is not None and self._overall.smallest_p < self.alpha
        condition = "it and the overall p-value were" if overall_has_say else "it was"
        sentences.append(
            f"Each of {count_of(len(self.table), 'statistic')} was compared by {self._test_name}. The p-value was "
            f"adjusted by Holm's method, and the statistic was called different if {condition} below {self.alpha:g}. "
            f"Otherwise it was called equivalent if two one-sided tests, at {self.alpha:g} and unadjusted, put every "
            f"difference within {self.margin:g} sd. The sd is the root mean square of two sets' standard deviations "
            "between scenes. These tests and the effects' intervals allow for its being estimated, by the method of "
            "variance estimates recovery (Zou and Donner 2008)."
        )
        if in_logs := int(self.table["in_logs"].sum()):
            sentences.append(f"Logs were taken of the {count_of(in_logs, 'statistic')} that can only be positive.")
        at_once = "" if len(self.sets) == 2 else ", for all pairs of sets at once (Bonferroni)"
        sentences.append(f"Intervals are {self._level} for each statistic{at_once}.")
        return " ".join(sentences)

    def plots(self) -> list[Plot]:
        """Draw the figures, each with its caption and the table that it was drawn from."""
        from scenefit.sets import figures

        largest_first = self.table["effect"].abs().sort_values(ascending=False, kind="stable").index
        statistics = [self._selection.statistics[at] for at in largest_first]
        return [
            figures.effects(self.table, self.sets, self.margin, self._level),
            figures.distributions("distributions", self.summary, statistics, self._selection.sets),
        ]

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the tables as CSV, the figures as PNG and PDF, and the text with its Methods.

        Parameters
        ----------
        folder : str or path
            It is made if need be.
        overwrite : bool
            Whether to replace an earlier comparison there. A file that scenefit did not write gets another name.
        """
        tables = {"comparison": self.table.assign(p_overall=self.p_overall, unit=self.unit)}
        if len(self.sets) > 2:
            tables["contrasts"] = self.contrasts
        self._write(Path(folder).expanduser(), tables, overwrite)

    @property
    def _level(self) -> str:
        return f"{100 * (1 - self.alpha):g}%"

    @property
    def _test_name(self) -> str:
        if len(self.sets) == 2:
            return "a paired t-test" if self.paired else "the more cautious of Welch's and Student's t-tests"
        if self.paired:
            return "a repeated-measures analysis of variance with the Greenhouse-Geisser correction"
        return "the more cautious of Welch's and Fisher's analyses of variance"

    def _units_sentence(self) -> str:
        if self.unit == "scene":
            return "Each scene counts as one independent unit, so the conclusion holds for these folders or sets only."
        if self.paired:
            return f"Each {self.unit} counts as one independent unit: {self._units.counts[0]}, paired across the sets."
        counts = [f"{count} in {name}" for count, name in zip(self._units.counts, self.sets, strict=True)]
        return f"Each {self.unit} counts as one independent unit: {_some_of(counts)}."

    @property
    def _notes(self) -> list[str]:
        return [note for note in dict.fromkeys(self.table["note"]) if note]

    def _shown(self) -> dict[str, list[str]]:
        rows = self.table.to_dict("records")
        marks = {note: f" [{number}]" for number, note in enumerate(self._notes, 1)}
        differences, intervals = zip(*map(_difference_cells, rows), strict=True)
        shown = {"statistic": [row["statistic"] for row in rows]}
        if len(self.sets) > 2:
            shown["furthest apart"] = ["" if math.isnan(row["sd"]) else f"{row['b']} - {row['a']}" for row in rows]
        return shown | {
            "difference": list(differences),
            f"{self._level} interval": list(intervals),
            "in sd": [cell(row["effect"], "+.2f") for row in rows],
            "adjusted p": [cell(row["p_adjusted"], ".2g") for row in rows],
            "verdict": [row["verdict"] + marks.get(row["note"], "") for row in rows],
        }

    def _footnotes(self) -> list[str]:
        lines = [f"[{number}] {note}" for number, note in enumerate(self._notes, 1)]
        if self.table["ratio"].notna().any():
            lines.append("× is a ratio of geometric means: a statistic that can only be positive is tested in logs.")
        return [*lines, self._units_sentence()]


def _observations(selection: Selection, scenes_paired: bool, logs: bool) -> list[Observations]:
    values = selection.values
    if scenes_paired:  # A scene without a value takes its partners out too.
        incomplete = np.isnan(values).any(axis=0)
        values = [np.where(incomplete, np.nan, each) for each in values]
    scale_in_doubt = confounds.full_scales_may_differ(selection.sets)
    # In a saved copy of ``scenes`` nothing says which columns were measured, so any may have been.
    all_described = all(isinstance(each.input, RunInput) for each in selection.sets)
    return [
        Observations(
            statistic.name,
            [each[:, at] for each in values],
            positive=logs and statistic.positive,
            precision=statistic.precision,
            objection=FULL_SCALE_IN_DOUBT if scale_in_doubt and (statistic.measured or not all_described) else "",
        )
        for at, statistic in enumerate(selection.statistics)
    ]


def _difference_cells(row: dict[Any, Any]) -> tuple[str, str]:
    """The difference and its interval, on the scale on which they were tested."""
    if row["in_logs"] and not math.isnan(row["ratio"]):
        difference, low, high = (cell(row[name], "#.3g") for name in ("ratio", "ratio_low", "ratio_high"))
        return f"×{difference}", f"{low} to {high}" if low else ""
    low, high = cell(row["low"]), cell(row["high"])
    return cell(row["difference"], "+.3g"), f"{low} to {high}" if low else ""


def _some_of(names: list[str]) -> str:
    return listed(names) if len(names) <= 6 else first_few(names)
