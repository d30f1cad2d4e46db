"""`scenefit.match`: choose equally many scenes from each set, so that their statistics are balanced."""

import math
import os
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scenefit.errors import SpecError
from scenefit.interfaces.presenting import Plot
from scenefit.sets import balancing
from scenefit.sets.chosen_files import ChosenFiles, portable_name
from scenefit.sets.inputs import InputLike
from scenefit.sets.presentation import Answer, cell
from scenefit.sets.selection import Selection, random_seed, select
from scenefit.tables import Array
from scenefit.text import count_of, first_few, joined, listed

UNLIKE_SPREADS = 1.5
"""A ratio of the chosen sets' standard deviations beyond this gets a remark."""
UNLIKE_MEDIANS = 0.5
"""So does a difference of their medians beyond this many sd."""


class UnbalancedWarning(UserWarning):
    """`match` found no choice of scenes within the tolerance."""


def match(
    a: InputLike,
    b: InputLike | None = None,
    *more: InputLike | int,
    n: int | None = None,
    groups: Iterable[Any] | None = None,
    by: str = "group",
    statistics: Sequence[str] | str | None = None,
    tolerance: float = 0.1,
    seed: int = 0,
) -> "Matching":
    """Choose `n` scenes from each set so that the statistics' means agree, and their spreads as far as may be.

    Parameters
    ----------
    a, b, *more, groups, by, statistics
        As for `compare`.
    n : int
        How many scenes to choose from each set. It may also follow the inputs without its name.
    tolerance : float
        The largest difference between two sets' means that counts as balanced, in standard deviations between scenes.
    seed : int
        Another seed gives another choice.

    Returns
    -------
    Matching

    Warns
    -----
    UnbalancedWarning
        If no choice was found within the tolerance. The best is returned all the same.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> table = pd.DataFrame({"group": ["faces", "houses", "tools"] * 100})
    >>> table["contrast"] = rng.normal(size=300) + (table["group"] == "tools")
    >>> chosen = match(table, n=30)
    >>> chosen.balanced, len(chosen.sets["tools"])
    (True, 30)
    """
    inputs: list[Any] = [a, b, *more]
    if n is None and isinstance(inputs[-1], Integral):
        n = inputs.pop()
    if n is None or not (isinstance(n, Integral) and n >= 2):
        raise SpecError(f"n must be a whole number of at least 2, not {n!r}")
    if not 0 < tolerance < math.inf:
        raise SpecError(f"the tolerance must be a positive number of standard deviations, not {tolerance}")
    selection = select(inputs, groups, by, statistics)
    if statistics is None:
        selection = _known_in_every_set(selection)
    _refuse_repeated_names(selection)
    seed = random_seed(seed)
    selection, shortage = _complete_scenes(selection, n)
    if shortage:
        raise SpecError(joined(shortage, _what_would_balance(selection, tolerance, seed), by="; "))
    matching = Matching(selection, int(n), tolerance, seed)
    if not matching.balanced:
        warnings.warn(matching.headline, UnbalancedWarning, stacklevel=2)
    return matching


class Matching(Answer):
    """What `match` chose.

    Attributes
    ----------
    sets : dict of str to list
        By set, the names of the chosen scenes.
    a, b : list
        Those of the first set and of the second.
    balance : pandas.DataFrame
        A row a statistic: how far the sets' means, medians and spreads lie apart, before and after.
    suggested_n : int or None
        If `n` scenes could not be balanced, about how many would be. Otherwise None, as when no number was found.
    tolerance : float
    seed : int
        As they were given.
    remarks : list of str
        What was left out, and how the sets still differ.
    """

    def __init__(self, selection: Selection, n: int, tolerance: float, seed: int) -> None:
        self._selection, self._n, self.tolerance, self.seed = selection, n, tolerance, seed

        # With the largest value at 1, squares fit in a float, and a relative precision is an absolute one.
        largest = np.abs(np.concatenate(selection.values)).max(axis=0)
        scale = np.where(largest > 0, largest, 1)
        whole = [values / scale for values in selection.values]
        noise = np.array([statistic.precision for statistic in selection.statistics])
        varies = balancing.pooled_sd(whole) > noise
        searched = [values[:, varies] for values in whole]

        rows = balancing.balanced_subsets(searched, n, tolerance, seed)
        self._chosen = selection.take(rows)
        self.sets: dict[str, list[Any]] = {each.name: each.scenes["scene"].tolist() for each in self._chosen.sets}
        self.a, self.b = list(self.sets.values())[:2]

        columns: dict[str, Any] = {"statistic": selection.columns}
        for when, subsets in (("before", whole), ("after", [each[at] for each, at in zip(whole, rows, strict=True)])):
            found = _balance(subsets, balancing.balance_unit(whole, subsets), scale, noise)
            columns |= {f"{name}_{when}": values for name, values in found.items()}
        is_balanced = np.abs(columns["effect_after"]) <= tolerance
        labels = [statistic.label for statistic in selection.statistics]
        self.balance = pd.DataFrame(columns | {"balanced": is_balanced, "label": labels})

        # A statistic that is constant within each set is as far apart in any choice.
        fewer_may_help = not self.balanced and is_balanced[~varies].all()
        self.suggested_n = balancing.size_that_balances(searched, n, tolerance, seed) if fewer_may_help else None
        self.remarks = [*selection.remarks, *self._on_shapes()]

    @property
    def balanced(self) -> bool:
        """Whether the means of every statistic agree within the tolerance, between every two sets."""
        return bool(self.balance["balanced"].all())

    @property
    def without_files(self) -> list[Any]:
        """The chosen scenes whose files are not known, and which the manifest can only name."""
        return [
            name
            for each in self._chosen.sets
            for name, position in zip(each.scenes["scene"], each.positions, strict=True)
            if "image" not in each.input.manifest_row(position)
        ]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The mean, sd and quantiles of all ``scenes`` and of the chosen, for each statistic and set."""
        parts = [self._selection.summary().assign(scenes="all"), self._chosen.summary().assign(scenes="chosen")]
        return pd.concat(parts, ignore_index=True)

    @property
    def headline(self) -> str:
        sources = [f"{each.name} ({len(each)})" for each in self._selection.sets]
        chosen = f"{self._n} scenes each from {listed(sources) if len(sources) <= 6 else f'{len(sources)} sets'}"
        before, after = (self.balance[f"effect_{when}"].abs().max() for when in ("before", "after"))
        change = f"The largest difference went from {before:.2f} to {after:.2f} sd."
        if self.balanced:
            return f"Balanced: {chosen}. {change}"
        if self.suggested_n:
            cure = f"About {self.suggested_n} scenes from each set would balance (--n {self.suggested_n})."
        else:
            cure = "No other number balanced either. Name fewer statistics with -s, or add scenes where sets overlap."
        apart = first_few(self.balance["statistic"][~self.balance["balanced"]].tolist())
        return f"NOT balanced: no choice of {chosen} was found within {self.tolerance:g} sd in {apart}. {change} {cure}"

    def methods(self) -> str:
        """Give words for a paper's Methods section."""
        labels = self.balance["label"].tolist()
        return (
            f"From each set, {self._n} scenes were drawn at random (seed {self.seed}) and then exchanged for others, "
            "one at a time, to bring together the means and, with less weight, the spreads of "
            f"{count_of(len(labels), 'statistic')}: {listed(labels)}. Balance is the largest difference between two "
            "sets' means, over the pooled standard deviation of the whole sets or of the chosen scenes, whichever is "
            "smaller."
        )

    def plots(self) -> list[Plot]:
        """Draw the figures, each with its caption and the table that it was drawn from."""
        from scenefit.sets import figures

        largest_first = self.balance["effect_before"].abs().sort_values(ascending=False, kind="stable").index
        statistics = [self._selection.statistics[at] for at in largest_first]
        return [
            figures.balance(self.balance, list(self.sets), self.tolerance),
            figures.distributions("chosen", self.summary, statistics, self._selection.sets),
        ]

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False, copy: bool = False) -> None:
        """Write the choice as a manifest, the tables as CSV, the figures as PNG and PDF, and the text.

        Parameters
        ----------
        folder : str or path
            It is made if need be.
        overwrite : bool
            Whether to replace an earlier matching there. A file that scenefit did not write gets another name.
        copy : bool
            Whether to copy the chosen files there, into a folder for each set. A copy never replaces another file.
        """
        path = Path(folder).expanduser()
        files = ChosenFiles(self._chosen.sets, path, copy)
        by_set = self._chosen_rows(path)
        tables = {"manifest": files.manifest(), "statistics": pd.concat(by_set), "balance": self.balance}
        if len(by_set) == 2:
            for letter, rows, scene_set in zip("ab", by_set, self._chosen.sets, strict=True):
                tables[letter] = rows.assign(group=scene_set.labels("group"))
                tables["balance"] = tables["balance"].assign(**{letter: scene_set.name})
        self._write(path, tables, overwrite)
        files.update_copies()

    def _chosen_rows(self, folder: Path) -> list[pd.DataFrame]:
        """For each set, its chosen scenes with their statistics."""
        tables = []
        for scene_set, values in zip(self._chosen.sets, self._chosen.values, strict=True):
            names = [portable_name(name, folder) for name in scene_set.labels("scene")]
            statistics = dict(zip(self._chosen.columns, values.T, strict=True))
            tables.append(pd.DataFrame({"scene": names, "group": scene_set.name} | statistics))
        return tables

    def _on_shapes(self) -> list[str]:
        """Equal means can hide unlike distributions."""
        table, remarks = self.balance, []
        ratio = table["sd_ratio_after"]
        if unlike := table["statistic"][(ratio > UNLIKE_SPREADS) | (ratio < 1 / UNLIKE_SPREADS)].tolist():
            remarks.append(f"The chosen sets' spreads differ over {UNLIKE_SPREADS:g}-fold in {first_few(unlike)}.")
        medians_apart = table["balanced"] & (table["median_effect_after"].abs() > UNLIKE_MEDIANS)
        if unlike := table["statistic"][medians_apart].tolist():
            remarks.append(f"The chosen sets' medians differ by over {UNLIKE_MEDIANS:g} sd in {first_few(unlike)}.")
        return remarks

    def _shown(self) -> dict[str, list[str]]:
        def change(column: str, form: str) -> list[str]:
            pairs = zip(self.balance[f"{column}_before"], self.balance[f"{column}_after"], strict=True)
            return [f"{cell(before, form)} -> {cell(after, form)}" for before, after in pairs]

        sign = "+" if len(self.sets) == 2 else ""
        return {
            "statistic": list(self.balance["statistic"]),
            "means (sd)": change("effect", f"{sign}.3f"),
            "medians (sd)": change("median_effect", f"{sign}.2f"),
            "ratio of spreads": change("sd_ratio", ".2f"),
            "balanced": ["yes" if balanced else "NO" for balanced in self.balance["balanced"]],
        }

    def _footnotes(self) -> list[str]:
        names = list(self.sets)
        which = f"{names[1]} against {names[0]}" if len(names) == 2 else "the two sets that lie furthest apart"
        return [f"Each cell gives {which}, before -> after matching."]


def _balance(sets: list[Array], sd: Array, scale: Array, noise: Array) -> dict[str, Array]:
    """How far the sets lie apart: the second against the first or, among more, the highest against the lowest."""

    def ends(by_set: Array) -> tuple[Array, Array]:
        return (by_set[0], by_set[1]) if len(sets) == 2 else (by_set.min(axis=0), by_set.max(axis=0))

    def in_sd(a: Array, b: Array) -> Array:
        return np.where(np.abs(b - a) > noise, (b - a) / sd, 0)

    mean_a, mean_b = ends(np.array([values.mean(axis=0) for values in sets]))
    median_a, median_b = ends(np.array([np.median(values, axis=0) for values in sets]))
    spreads = np.array([values.std(axis=0, ddof=1) for values in sets])
    sd_a, sd_b = ends(np.where(spreads > noise, spreads, 0))
    means = {"mean_a": mean_a * scale, "mean_b": mean_b * scale} if len(sets) == 2 else {}
    with np.errstate(divide="ignore", invalid="ignore"):
        gaps = {"effect": in_sd(mean_a, mean_b), "median_effect": in_sd(median_a, median_b), "sd_ratio": sd_b / sd_a}
    return means | gaps


def _known_in_every_set(selection: Selection) -> Selection:
    """Drop the statistics that a set lacks altogether, such as colour in grey pictures."""
    known = np.all([np.isfinite(values).any(axis=0) for values in selection.values], axis=0)
    if known.all() or not known.any():
        return selection
    kept = [statistic for statistic, is_known in zip(selection.statistics, known, strict=True) if is_known]
    remark = f"Not balanced, since one set has no values: {first_few(np.array(selection.columns)[~known].tolist())}."
    return replace(selection, statistics=kept, remarks=[*selection.remarks, remark])


def _complete_scenes(selection: Selection, n: int) -> tuple[Selection, str]:
    """Keep the scenes that have every statistic. If a set then has fewer than `n`, say so too."""
    kept, remarks, shortage = [], [], ""
    for name, values in zip(selection.names, selection.values, strict=True):
        known = np.isfinite(values)
        complete = np.flatnonzero(known.all(axis=1))
        lacking = first_few(np.array(selection.columns)[~known.all(axis=0)].tolist())
        if complete.size < n and not shortage:
            cause = f" with every statistic (the others lack {lacking})" if lacking else ""
            shortage = f"{name} has only {count_of(complete.size, 'scene')}{cause}, so {n} cannot be chosen"
        if lacking:
            remarks.append(
                f"Left out, since they lack {lacking}: {count_of(len(values) - complete.size, 'scene')} of {name}."
            )
        kept.append(complete)
    return selection.take(kept, remarks), shortage


def _what_would_balance(selection: Selection, tolerance: float, seed: int) -> str:
    most = min(map(len, selection.sets))
    if most < 2:
        return ""
    largest = Matching(selection, most, tolerance, seed)
    n = most if largest.balanced else largest.suggested_n
    return f"about {n} from each set would balance" if n else ""


def _refuse_repeated_names(selection: Selection) -> None:
    for scene_set in selection.sets:
        name, uses = Counter(scene_set.labels("scene")).most_common(1)[0]
        if uses > 1:
            raise SpecError(
                f"{uses} rows of {scene_set.name} are called {name!r}, so it would be unclear which was chosen; give "
                "each its own name in a column `scene`"
            )
