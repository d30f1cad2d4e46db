"""From inputs and options to the sets and statistics that a question is about."""

import itertools
import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from scenefit.errors import SpecError, suggestion
from scenefit.sets import confounds
from scenefit.sets.inputs import Input, InputLike, Statistic, as_label, as_labels, open_input
from scenefit.sets.scene_set import SceneSet, column_named
from scenefit.sets.statistic_choice import choose_statistics
from scenefit.tables import Array
from scenefit.text import count_of, first_few, listed

MOST_SETS = 100
"""Every two sets are compared, so the work grows with the square of their number."""
QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}


@dataclass(frozen=True, eq=False)
class Selection:
    """Two or more sets that were measured alike, the statistics to judge them by, and what the user should know."""

    sets: list[SceneSet]
    statistics: list[Statistic]
    remarks: list[str]

    @property
    def names(self) -> list[str]:
        """Of the sets."""
        return [each.name for each in self.sets]

    @property
    def columns(self) -> list[str]:
        """The names of the statistics."""
        return [statistic.name for statistic in self.statistics]

    @cached_property
    def values(self) -> list[Array]:
        """For each set, a row a scene and a column a statistic."""
        return [each.values(self.columns) for each in self.sets]

    def take(self, rows: Iterable[Array], remarks: Iterable[str] = ()) -> "Selection":
        """Keep only the given rows of each set, and add `remarks` that say why."""
        sets = [each.take(kept) for each, kept in zip(self.sets, rows, strict=True)]
        return replace(self, sets=sets, remarks=[*self.remarks, *remarks])

    def summary(self) -> pd.DataFrame:
        """Describe the scenes' values, with a row for each statistic and set."""
        rows = []
        for at, statistic in enumerate(self.statistics):
            for name, values in zip(self.names, self.values, strict=True):
                known = values[np.isfinite(values[:, at]), at]
                rows.append({"statistic": statistic.name, "label": statistic.label, "set": name, **_described(known)})
        return pd.DataFrame(rows, columns=["statistic", "label", "set", "n", "mean", "sd", *QUANTILES])


def _described(values: Array) -> dict[str, Any]:
    if not values.size:
        return {"n": 0}
    unit = np.abs(values).max() or 1  # Squares of very small or large values would not fit in a float.
    sd = (values / unit).std(ddof=1) * unit if values.size > 1 else np.nan
    quantiles = dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values())), strict=True))
    return {"n": values.size, "mean": values.mean(), "sd": sd, **quantiles}


def select(
    given: Sequence[InputLike | None],
    groups: Iterable[Any] | None,
    by: str,
    statistics: Sequence[str] | str | None,
    label_columns: Iterable[str] = (),
) -> Selection:
    """Read the inputs, split them into sets and choose the statistics.

    Parameters
    ----------
    given : sequence
        The inputs. None stands for one that was left out.
    groups, by, statistics
        As for `compare`.
    label_columns : iterable of str
        Other columns that label scenes, and so are no statistics by default.
    """
    inputs = [open_input(each) for each in given if each is not None]
    if not inputs:
        raise SpecError("name a result folder or a table")
    confounds.refuse_unlike_analyses(inputs)
    by = column_named(by, inputs, "group by")
    wanted = None if groups is None else _group_names(groups, by)

    remarks = []
    if len(inputs) > 1:
        sets = _one_set_from_each(inputs, wanted, by)
    else:
        sets = _groups_of(inputs[0], wanted or _all_groups(inputs[0], by), by)
        if wanted is None and (others := len(inputs[0].scenes) - sum(map(len, sets))):
            remarks.append(f"Left out, since they have no {by}: {count_of(others, 'scene')}.")

    if len(inputs) == 1:
        remarks += _on_look_alikes(inputs[0], by, [each.name for each in sets])

    for at, whole in enumerate(sets):
        sets[at] = measured = whole.take(~whole.input.failed[whole.positions])
        if not len(measured):
            raise SpecError(f"{whole.name} has no scene that could be measured")
        if failures := len(whole) - len(measured):
            remarks.append(f"Left out, since they failed: {failures} of the scenes of {whole.name}.")

    chosen, on_choice = choose_statistics(sets, statistics, [by, *label_columns])
    return Selection(sets, chosen, [*remarks, *on_choice, *confounds.remarks(sets)])


def _group_names(groups: Iterable[Any], by: str) -> list[str]:
    if isinstance(groups, str) or not isinstance(groups, Iterable):
        raise SpecError(f"groups must be a list of two names or more, not {groups!r}")
    names = [as_label(group) for group in groups]
    if not names:
        raise SpecError("groups must be a list of two names or more, and it is empty")
    return [name.rstrip("/") for name in names] if by == "group" else names


def _all_groups(source: Input, by: str) -> list[str]:
    """The values of `by`. For folders, the topmost that tell the scenes apart."""
    found = list(dict.fromkeys(label for label in as_labels(source.scenes[by]) if label))
    if by == "group" and len(found) > 1:
        paths = [label.split("/") for label in found]
        # The first depth at which two paths differ. A path that ends above it holds loose scenes, and is no set.
        levels = ({path[depth] for path in paths if depth < len(path)} for depth in range(max(map(len, paths))))
        depth = next((depth for depth, names in enumerate(levels) if len(names) > 1), 0)
        found = list(dict.fromkeys("/".join(path[: depth + 1]) for path in paths if depth < len(path)))
    if len(found) < 2:
        raise SpecError(
            f"there must be two sets or more, but the column {by!r} names {first_few(found) or 'none'}; give a second "
            "result folder or table, or name the column that tells the sets apart with --by"
        )
    return found


def _on_look_alikes(source: Input, by: str, names: list[str]) -> list[str]:
    """Remark on what may be a set's name mistyped. It is not merged, since A and a can be two conditions."""
    spellings = defaultdict(list)
    for label in dict.fromkeys(as_labels(source.scenes[by])):
        plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split()).rstrip(".")
        spellings[plain].append(label)
    return [
        f"{listed(map(repr, labels))} count as different values of {by}. If they mean the same, spell them alike."
        for labels in spellings.values()
        if len(labels) > 1 and set(labels) & set(names)
    ]


def _groups_of(source: Input, names: list[str], by: str) -> list[SceneSet]:
    if len(names) < 2:
        raise SpecError(f"groups must be two names or more, not only {names[0]!r}")
    _refuse_too_many(names)
    labels = np.array(as_labels(source.scenes[by]), str)
    sets = [_group(source, labels, name, by) for name in names]
    for first, second in itertools.combinations(names, 2):
        nested = by == "group" and (second.startswith(f"{first}/") or first.startswith(f"{second}/"))
        if nested or first == second:
            raise SpecError(f"the groups {first!r} and {second!r} share scenes; choose groups that do not")
    return sets


def _one_set_from_each(inputs: list[Input], groups: list[str] | None, by: str) -> list[SceneSet]:
    if groups is None and by != "group":
        raise SpecError(f"each of several inputs is one set; name its {by} with --groups, or give one input to split")
    if groups is not None and len(groups) not in (1, len(inputs)):
        raise SpecError(f"with {len(inputs)} inputs, name one group for each, or one for all, and not {len(groups)}")
    _refuse_too_many(inputs)
    names = _set_names(inputs, groups)
    if groups is None:
        return [SceneSet(name, each, np.arange(len(each.scenes))) for name, each in zip(names, inputs, strict=True)]
    return [
        replace(_group(source, np.array(as_labels(source.scenes[by]), str), group, by), name=name)
        for source, name, group in zip(inputs, names, itertools.cycle(groups))
    ]


def _group(source: Input, labels: Array, name: str, by: str) -> SceneSet:
    """The scenes whose label is `name`. A folder holds its subfolders too."""
    members = labels == name
    if by == "group":
        members |= np.char.startswith(labels, f"{name}/")
    if not members.any():
        raise SpecError(f"there is no {by} {name!r}; {suggestion(name, set(labels.tolist()) - {''})}")
    folders = {posixpath.dirname(f"/{scene}") for scene in as_labels(source.scenes["scene"][members])}
    common = posixpath.commonpath(list(folders)).removeprefix("/")
    return SceneSet(name, source, np.flatnonzero(members), f"{common}/")


def _set_names(inputs: list[Input], groups: list[str] | None) -> list[str]:
    """The shortest names that tell the inputs apart."""
    paths = [each.path or Path() for each in inputs]
    own = [path.stem if path.is_file() else path.name for path in paths]
    with_parent = [f"{path.parent.name}/{name}".lstrip("/") for path, name in zip(paths, own, strict=True)]
    for names in (groups or [], own, with_parent):
        if len(set(names) - {"", ".."}) == len(inputs):
            return names
    return [chr(ord("A") + at) if len(inputs) <= 26 else f"set {at + 1}" for at in range(len(inputs))]


def _refuse_too_many(sets: Sequence[Any]) -> None:
    if len(sets) > MOST_SETS:
        raise SpecError(f"{len(sets):,} sets are past the limit of {MOST_SETS}; name some with --groups")


def random_seed(seed: Any) -> int:
    """Check the option `seed`."""
    if not (isinstance(seed, Integral) and int(seed) >= 0):
        raise SpecError(f"the seed must be a whole number from 0 up, not {seed!r}")
    return int(seed)
