"""The tables of a comparison, from plain arrays: which statistics differ, and which are equivalent."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from scenefit.sets import effect_sizes, mean_tests, permutation
from scenefit.sets.mean_tests import Sample
from scenefit.sets.permutation import OverallTest
from scenefit.tables import Array
from scenefit.text import joined

FEWEST_UNITS = 3
FIT_PRECISION = 1e-4
"""Relative. A paired test is so keen that it would find the bias that rounding leaves in a fit."""
COLUMNS = (
    *("statistic", "n_a", "n_b", "mean_a", "mean_b", "sd", "difference", "low", "high"),
    *("effect", "effect_low", "effect_high", "p_value", "p_adjusted", "p_equivalent", "verdict", "note"),
    *("a", "b", "units_a", "units_b", "in_logs", "ratio", "ratio_low", "ratio_high"),
)
TEST_COLUMNS = ("effect", "effect_low", "effect_high", "p_value", "p_equivalent")

Row = dict[str, Any]


@dataclass(frozen=True)
class Observations:
    """One statistic in all sets.

    Parameters
    ----------
    name : str
        Of the statistic.
    values : sequence of ndarray
        For each set, one value a scene. NaN is missing.
    positive : bool
        Whether it is above zero by its definition, and is to be tested in logs.
    precision : float
        Values that differ by less than this share count as equal.
    objection : str
        If there is one, why it must not be tested.
    """

    name: str
    values: Sequence[Array]
    positive: bool = False
    precision: float = 1e-6
    objection: str = ""


@dataclass(frozen=True)
class Design:
    """How the scenes hang together, and what is asked of them.

    Parameters
    ----------
    names : sequence of str
        Of the sets.
    units : sequence of ndarray of int
        For each set, the number of each scene's independent unit, from zero.
    paired : bool
        Whether a number stands for the same unit in every set.
    margin, alpha : float
        As for `compare`.
    """

    names: Sequence[str]
    units: Sequence[Array]
    paired: bool = False
    margin: float = 0.3
    alpha: float = 0.05

    @property
    def interval_alpha(self) -> float:
        """A statistic's intervals hold for all pairs of sets at once, so the largest difference may be picked."""
        return self.alpha / math.comb(len(self.names), 2)


@dataclass(frozen=True)
class Verdicts:
    """What `judge` found.

    Parameters
    ----------
    table : pandas.DataFrame
        A row a statistic. It tests all sets at once, and describes the two that lie furthest apart.
    contrasts : pandas.DataFrame
        A row for each statistic and two sets.
    overall : OverallTest or None
        None if no statistic could be tested in every set.
    """

    table: pd.DataFrame
    contrasts: pd.DataFrame
    overall: OverallTest | None


def judge(statistics: Sequence[Observations], design: Design, rng: np.random.Generator) -> Verdicts:
    """Test all statistics together, and then each.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> a, b = rng.normal(size=(2, 50))
    >>> design = Design(["a", "b"], [np.arange(50)] * 2)
    >>> judge([Observations("x", [a, b + 1])], design, rng).table["verdict"].tolist()
    ['different']
    """
    tests = [StatisticTest(each, design) for each in statistics]
    overall = _overall_test(tests, design, rng)

    # With very few units no shuffle is rare enough to reject, and then the overall test has no say.
    overruled = overall is not None and overall.smallest_p < design.alpha <= overall.p_value
    blocked = np.array([overruled and test.covers_all_sets for test in tests])
    table = _with_verdicts([test.row for test in tests], design.alpha, blocked, "the overall test finds no difference")
    if len(design.names) == 2:
        return Verdicts(table, table.copy(), overall)

    rows = [row for test in tests for row in test.contrasts]
    blocked = np.repeat(table["verdict"].to_numpy() != "different", math.comb(len(design.names), 2))
    contrasts = _with_verdicts(rows, design.alpha, blocked, "the test of all sets finds no difference")
    return Verdicts(table, contrasts, overall)


def _overall_test(tests: list["StatisticTest"], design: Design, rng: np.random.Generator) -> OverallTest | None:
    tested = [test for test in tests if test.covers_all_sets]
    # Shuffling would find a pattern even in rounding errors.
    varied = [test.unit_means() for test in tested if not test.is_constant]
    if not varied:
        return OverallTest(p_value=1.0, smallest_p=0.0, shuffles=0) if tested else None
    return permutation.overall_test([np.column_stack(each) for each in zip(*varied, strict=True)], design.paired, rng)


def _with_verdicts(rows: list[Row], alpha: float, blocked: Array, why_blocked: str) -> pd.DataFrame:
    """Adjust the rows' p-values together. A row that is `blocked` is not called different."""
    adjusted = mean_tests.holm(np.array([row.get("p_value", np.nan) for row in rows]))
    judged = []
    for row, p_adjusted, is_blocked in zip(rows, adjusted, blocked, strict=True):
        significant, within = p_adjusted < alpha, row.get("p_equivalent", np.nan) < alpha
        if significant and not is_blocked:
            verdict, note = "different", "the difference is real, but within the margin" if within else ""
        else:
            verdict, note = "equivalent" if within else "undecided", why_blocked if significant else ""
        judged.append(row | {"p_adjusted": p_adjusted, "verdict": verdict, "note": joined(row["note"], note, by="; ")})
    return pd.DataFrame(judged, columns=COLUMNS)


class StatisticTest:
    """The tests of one statistic.

    Attributes
    ----------
    contrasts : list of dict
        The cells of a row for every two sets.
    row : dict
        Those of the row for all sets.
    covers_all_sets : bool
        Whether every set took part.
    """

    def __init__(self, observations: Observations, design: Design) -> None:
        self._observations, self._design = observations, design
        values, self._units = _usable(observations.values, design)
        self._scene_counts = [each.size for each in values]
        self._notes = []
        if self._scene_counts != [each.size for each in observations.values]:
            self._notes.append("scenes without a value are left out (see n_a and n_b)")

        # Values as small as 1e-200 do occur, and their squares would vanish. So the largest is made 1.
        everything = np.concatenate(values)
        self._scale = float(np.abs(everything).max(initial=0)) or 1.0
        self._in_logs = observations.positive and bool((everything > 0).all())
        if observations.positive and not self._in_logs:
            self._notes.append("not tested in logs, since a value is zero or less")
        self._plain = self._samples([each / self._scale for each in values])
        self._tested = self._samples([np.log(each) for each in values]) if self._in_logs else self._plain

        enough = [at for at, sample in self._tested.items() if sample.count >= FEWEST_UNITS]
        self._testable = [] if observations.objection else enough
        self.covers_all_sets = len(self._testable) == len(values)
        self._without_spread = False
        self.contrasts = [self._contrast(a, b) for a, b in itertools.combinations(range(len(values)), 2)]
        self.row = self.contrasts[0] if len(values) == 2 else self._row_for_all_sets()

    @property
    def is_constant(self) -> bool:
        """Whether shuffling the units would change nothing but for rounding."""
        if self._design.paired:
            return all(self._pairs_agree(0, other) for other in self._testable[1:])
        everything = np.concatenate([sample.unit_means for sample in self._tested.values()])
        return bool(np.ptp(everything) <= self._observations.precision)

    def unit_means(self) -> list[Array]:
        """For each set, what was tested of every unit. NaN if it has no value."""
        by_set = [np.full(units.max() + 1, np.nan) for units in self._design.units]
        for at, sample in self._tested.items():
            by_set[at][np.unique(self._units[at])] = sample.unit_means
        return by_set

    def _samples(self, values: list[Array]) -> dict[int, Sample]:
        """By the number of each set that has any values."""
        return {at: Sample.of(each, self._units[at]) for at, each in enumerate(values) if each.size}

    def _contrast(self, a: int, b: int) -> Row:
        row: Row = {"statistic": self._observations.name, "in_logs": self._in_logs}
        for side, at in (("a", a), ("b", b)):
            sample = self._plain.get(at)
            row |= {
                side: self._design.names[at],
                f"n_{side}": self._scene_counts[at],
                f"units_{side}": sample.count if sample else 0,
                f"mean_{side}": sample.mean * self._scale if sample else np.nan,
            }
        if a not in self._testable or b not in self._testable:
            too_few = f"a test needs {FEWEST_UNITS} independent {'pairs' if self._design.paired else 'units a set'}"
            return row | {"note": self._observations.objection or f"{too_few} with a value"}

        plain = self._test(self._plain[a], self._plain[b])
        tested = self._test(self._tested[a], self._tested[b]) if self._in_logs else plain
        row |= {name: plain[name] * self._scale for name in ("sd", "difference", "low", "high")}
        row |= {name: tested[name] for name in TEST_COLUMNS if name in tested}
        if self._in_logs:
            with np.errstate(over="ignore"):
                ratios = np.exp([tested["difference"], tested["low"], tested["high"]])
            row |= dict(zip(("ratio", "ratio_low", "ratio_high"), ratios, strict=True))

        note = tested.get("note", "")
        if self._design.paired and not note and self._pairs_agree(a, b):
            identical = np.array_equal(self._plain[a].unit_means, self._plain[b].unit_means)
            note = "the pairs are identical" if identical else "the pairs agree to within rounding"
            row |= {"p_value": 1.0, "p_equivalent": 0.0}
            self._without_spread = True
        return row | {"note": joined(*self._notes, note, by="; ")}

    def _test(self, a: Sample, b: Sample) -> Row:
        """Compare two samples, whose values are either logs or at most 1. So relative precision is absolute here."""
        design, noise = self._design, self._observations.precision
        difference = mean_tests.difference_of_means(a, b, design.paired)
        reach = difference.reach(design.interval_alpha / 2)
        found: Row = {"difference": difference.value, "low": difference.value - reach, "high": difference.value + reach}
        has_sd = math.sqrt((a.scene_variance + b.scene_variance) / 2) > noise

        # Where the units leave no doubt, a t-test would be certain however few they are. Shuffling knows better.
        if design.paired:
            leaves_doubt = np.ptp(b.unit_means - a.unit_means) > noise
        else:
            leaves_doubt = max(np.ptp(a.unit_means), np.ptp(b.unit_means)) > noise
        least_p = 0.0
        if has_sd and leaves_doubt:
            found["p_value"] = difference.p_value
        else:
            self._without_spread = True
            least_p = permutation.chance_of_cleanest_split([a.count, b.count], design.paired)
            found["p_value"] = least_p if abs(difference.value) > noise else 1.0

        if not has_sd and abs(difference.value) <= noise:
            same = {"sd": 0.0, "difference": 0.0, "low": np.nan, "high": np.nan, "p_equivalent": 0.0}
            return same | {"note": "the same in every scene"}
        if not has_sd:
            return found | {"sd": 0.0, "low": np.nan, "high": np.nan, "p_equivalent": 1.0}

        spread = effect_sizes.pooled_spread(a, b, design.paired)
        found["effect_low"], found["effect_high"] = effect_sizes.effect_interval(
            difference, spread, design.interval_alpha
        )
        p_equivalent = max(effect_sizes.equivalence_p_value(difference, spread, design.margin), least_p / 2)
        return found | {"sd": spread.sd, "effect": difference.value / spread.sd, "p_equivalent": p_equivalent}

    def _pairs_agree(self, first: int, second: int) -> bool:
        """Whether every pair agrees as well as two fits of the same values would, and far better than the scenes do."""
        a, b = self._plain[first], self._plain[second]
        allowed = np.minimum(FIT_PRECISION * np.abs(a.unit_means), math.sqrt(a.scene_variance) / 100)
        # In logs the smallest values count as much as the largest.
        noise = self._observations.precision * (a.unit_means if self._in_logs else 1)
        return bool((np.abs(b.unit_means - a.unit_means) <= np.maximum(allowed, noise)).all())

    def _row_for_all_sets(self) -> Row:
        """Describe the two sets that lie furthest apart, and test all at once."""
        tested = [row for row in self.contrasts if "p_equivalent" in row]
        if not tested:
            return self.contrasts[0]
        # Sets that differ with no spread at all have no effect in sd, and are the furthest apart.
        row = dict(max(tested, key=lambda row: abs(row.get("effect", np.inf if row["difference"] else 0))))

        # All sets are equivalent only if every two are.
        row["p_equivalent"] = max(each["p_equivalent"] for each in tested) if self.covers_all_sets else np.nan
        if not self.covers_all_sets:
            row["note"] = joined(row["note"], "sets with too few values are left out", by="; ")

        samples = [self._tested[at] for at in self._testable]
        p_values = [each["p_value"] for each in tested if "p_value" in each]
        if self._without_spread or not all(sample.unit_variance for sample in samples):
            # An analysis of variance needs variance. Bonferroni's rule does not.
            row["p_value"] = min(len(tested) * min(p_values), 1) if p_values else np.nan
        else:
            row["p_value"] = (mean_tests.repeated_measures_anova if self._design.paired else mean_tests.anova)(samples)
        return row


def _usable(values: Sequence[Array], design: Design) -> tuple[list[Array], list[Array]]:
    """Each set's finite values, and their units. A paired unit counts only if it has a value in every set."""
    keep = [np.isfinite(each) for each in values]
    if design.paired:
        unit_count = max(units.max() for units in design.units) + 1
        found = [np.bincount(units[kept], minlength=unit_count) for units, kept in zip(design.units, keep, strict=True)]
        in_every_set = np.all(found, axis=0)
        keep = [kept & in_every_set[units] for units, kept in zip(design.units, keep, strict=True)]
    return (
        [each[kept] for each, kept in zip(values, keep, strict=True)],
        [units[kept] for units, kept in zip(design.units, keep, strict=True)],
    )
