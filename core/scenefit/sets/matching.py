"""`scenefit.match`: choose as many scenes from each of two sets, so that their statistics are balanced."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np

from scenefit.errors import SpecError
from scenefit.sets.answer import Answer, number
from scenefit.sets.balancing import balanced_subsets
from scenefit.sets.sets import ResultsLike, Sets
from scenefit.sets.side import Side
from scenefit.sets.spread import pooled_sd, rounding
from scenefit.tables import Array
from scenefit.text import first_few

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

UNLIKE_SPREADS = 1.5


class UnbalancedWarning(UserWarning):
    """`match` found no choice of scenes within the tolerance."""


def match(
    a: ResultsLike,
    b: ResultsLike | None = None,
    n: int | None = None,
    *,
    groups: Sequence[str] | None = None,
    statistics: Sequence[str] | str | None = None,
    tolerance: float = 0.1,
    seed: int = 0,
) -> "Matching":
    """Choose `n` scenes from each set so that the means of the statistics agree, and their spreads as far as may be.

    It warns if it cannot. `a`, `b`, `groups` and `statistics` are as for `compare`.

    Args:
        n: How many scenes to choose from each set.
        tolerance: The largest difference of means that counts as balanced, in standard deviations between scenes.
        seed: Another seed gives another choice.
    """
    if n is None or not (isinstance(n, Integral) and n >= 2):
        raise SpecError(f"n must be a whole number of at least 2, not {n!r}")
    if not 0 < tolerance < math.inf:
        raise SpecError(f"the tolerance must be a positive number of standard deviations, not {tolerance}")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise SpecError(f"the seed must be a whole number from 0 up, not {seed!r}")
    sets = Sets.of(a, b, groups, statistics)
    matching = Matching(_eligible(sets if statistics is not None else _in_both(sets), n), int(n), tolerance, int(seed))
    if not matching.balanced:
        warnings.warn(matching.headline, UnbalancedWarning, stacklevel=2)
    return matching


class Matching(Answer):
    """What `match` chose. `a` and `b` list the scenes' names, and `balance` has a row a statistic."""

    def __init__(self, sets: Sets, n: int, tolerance: float, seed: int) -> None:
        import pandas as pd

        self._sets, self.tolerance, self.seed = sets, tolerance, seed
        a, b = sets.a.values(sets.statistics), sets.b.values(sets.statistics)
        unit = np.abs(np.concatenate([a, b])).max(axis=0).clip(min=np.finfo(float).tiny)
        in_a, in_b = balanced_subsets(a / unit, b / unit, n, tolerance, np.random.default_rng(seed))
        self._chosen = replace(sets, a=sets.a.rows(in_a), b=sets.b.rows(in_b))
        self.a: list[str] = self._chosen.a.scenes["scene"].tolist()
        self.b: list[str] = self._chosen.b.scenes["scene"].tolist()
        sd = pooled_sd(a / unit, b / unit)
        before, after = _balance(a, b, unit, sd, "before"), _balance(a[in_a], b[in_b], unit, sd, "after")
        self.balance = pd.DataFrame({"statistic": sets.statistics, **before, **after})
        self.balance["balanced"] = self.balance["effect_after"].abs() <= tolerance
        ratio = self.balance["sd_ratio_after"]
        self.remarks = list(sets.remarks)
        if unlike := self.balance["statistic"][(ratio > UNLIKE_SPREADS) | (ratio < 1 / UNLIKE_SPREADS)].tolist():
            self.remarks.append(f"The chosen sets' spreads differ over {UNLIKE_SPREADS:g}-fold in {first_few(unlike)}.")

    @property
    def balanced(self) -> bool:
        """Whether every statistic's means agree within the tolerance."""
        return bool(self.balance["balanced"].all())

    @property
    def headline(self) -> str:
        a, b, table = self._sets.a, self._sets.b, self.balance
        chosen = f"{len(self.a)} scenes each from {a.name} ({len(a)}) and {b.name} ({len(b)})"
        before, after = (table[f"effect_{when}"].abs().max() for when in ("before", "after"))
        change = f"The largest difference went from {before:.2f} to {after:.2f} sd."
        if self.balanced:
            return f"Balanced: {chosen}. {change}"
        return (
            f"NOT balanced: no choice of {chosen} was found within {self.tolerance:g} sd in "
            f"{first_few(table['statistic'][~table['balanced']].tolist())}. {change} Ask for fewer scenes or fewer "
            "statistics, or add scenes where the sets overlap."
        )

    def methods(self) -> str:
        return (
            f"From each set, {len(self.a)} scenes were drawn at random (seed {self.seed}) and then exchanged for "
            f"others, one at a time, to bring together the means and, with less weight, the spreads of "
            f"{len(self.balance)} statistics. Balance is the difference of means over the pooled standard deviation of "
            "the whole sets or of the chosen scenes, whichever is smaller."
        )

    def figures(self) -> dict[str, "Figure"]:
        from scenefit.sets import plots

        names = (self._sets.a.name, self._sets.b.name)
        order = self.balance["effect_before"].abs().sort_values(ascending=False, kind="stable").index
        return {
            "balance": plots.balance(self.balance, names, self.tolerance),
            "chosen": plots.distributions(self._chosen, self.balance["statistic"][order].tolist(), before=self._sets),
        }

    def _shown(self) -> dict[str, list[str]]:
        table = self.balance
        return {
            "statistic": list(table["statistic"]),
            "before (sd)": [number(value, "+.3f") for value in table["effect_before"]],
            "after (sd)": [number(value, "+.3f") for value in table["effect_after"]],
            "sd ratio before": [number(value, ".2f") for value in table["sd_ratio_before"]],
            "sd ratio after": [number(value, ".2f") for value in table["sd_ratio_after"]],
            "balanced": ["yes" if balanced else "NO" for balanced in table["balanced"]],
        }

    def _tables(self) -> dict[str, "pd.DataFrame"]:
        columns = list(dict.fromkeys(["scene", "group", *self._sets.statistics]))
        return {
            "a": self._chosen.a.scenes[columns],
            "b": self._chosen.b.scenes[columns],
            "balance": self.balance.assign(a=self._sets.a.name, b=self._sets.b.name),
        }


def _in_both(sets: Sets) -> Sets:
    """Without the statistics that one set lacks altogether, such as colour in grey pictures."""
    known = np.all([np.isfinite(side.values(sets.statistics)).any(axis=0) for side in (sets.a, sets.b)], axis=0)
    if known.all() or not known.any():
        return sets
    names = np.array(sets.statistics)
    remark = f"Not balanced, since one set has no values: {first_few(names[~known].tolist())}."
    return replace(sets, statistics=names[known].tolist(), remarks=[*sets.remarks, remark])


def _eligible(sets: Sets, n: int) -> Sets:
    """Only the scenes that have every statistic."""
    sides: list[Side] = []
    remarks = list(sets.remarks)
    for side in (sets.a, sets.b):
        known = np.isfinite(side.values(sets.statistics))
        sides.append(complete := side.rows(np.flatnonzero(known.all(axis=1))))
        lacking = first_few(np.array(sets.statistics)[~known.all(axis=0)].tolist())
        if len(complete) < n:
            cause = f" with every statistic (the others lack {lacking})" if lacking else ""
            raise SpecError(f"{side.name} has only {len(complete)} scenes{cause}, so {n} cannot be chosen")
        if lacking:
            remarks.append(f"Left out, since they lack {lacking}: {len(side) - len(complete)} scenes of {side.name}.")
    return replace(sets, a=sides[0], b=sides[1], remarks=remarks)


def _balance(a: Array, b: Array, unit: Array, whole_sd: Array, when: str) -> dict[str, Array]:
    """An outlier that was not chosen widens the whole sets' sd, and must not flatter the balance."""
    a, b = a / unit, b / unit
    difference, noise = b.mean(axis=0) - a.mean(axis=0), rounding(a, b)
    spreads = [np.where((sd := values.std(axis=0, ddof=1)) > noise, sd, 0) for values in (a, b)]
    with np.errstate(divide="ignore", invalid="ignore"):
        return {
            f"mean_a_{when}": a.mean(axis=0) * unit,
            f"mean_b_{when}": b.mean(axis=0) * unit,
            f"effect_{when}": np.where(
                np.abs(difference) > noise, difference / np.minimum(whole_sd, pooled_sd(a, b)), 0
            ),
            f"sd_ratio_{when}": spreads[1] / spreads[0],
        }
