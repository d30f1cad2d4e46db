"""What the scenes come to together: shares with Wilson intervals, medians and adjusted p-values."""

import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import special

from scenefit import Array, Combined
from scenefit.interfaces.analysis import Measured
from scenefit.stats.fitting import Rule
from scenefit.tables import Labels, Table, concatenate, from_rows
from scenefit_builtins.analyses.fragmentation.classes import CLASSES, MODELS, SINGLE_MODELS
from scenefit_builtins.analyses.summaries import median, wilson

if TYPE_CHECKING:
    from scenefit_builtins.analyses.fragmentation.analysis import Fragmentation

MEDIANS = "gamma", "beta", "delta", "directions_accepted"
NUMBERS = (*MEDIANS, *(f"{model}_{name}" for model in SINGLE_MODELS for name in ("misfit", "p_value", "accepted")))
REFERENCE_NS = 30, 100, 200, 300, 500, 1000, 2000, 3000, 5000, 10_000, 30_000, 100_000
EXAMPLES_A_CLASS = 4
UNGROUPED = "(no group)"

COLUMN_DOCS = {
    "reference_n": "For a `swept share`, the reference sample size at which the models were judged again.",
    "direction": "For a `mean relative beta` or `gamma`, the direction that is set against each scene's pool.",
    "count": "For a share, its numerator.",
    "n": "The number of scenes behind the figure or, for a `share of groups`, of groups.",
}


class Gathered:
    """A few numbers from each scene, running sums over the directions, and some examples of each class."""

    def __init__(self, measured: Iterable[Measured], directions: int) -> None:
        numbers, groups = array("d"), dict[str, int]()
        self.moments = np.zeros((3, 2, directions))
        """The count, sum and sum of squares of β and γ relative to the pool."""
        self.examples: dict[str, list[str]] = {name: [] for name in CLASSES}
        for each in measured:
            row: Mapping[str, Any] = each.measurement.columns
            numbers.extend([groups.setdefault(each.group, len(groups)), CLASSES.index(row["class"])])
            numbers.extend(np.nan if row[name] is None else row[name] for name in NUMBERS)
            relative = each.measurement.arrays["directions"] / np.array([[row["beta"]], [row["gamma"]]], float)
            np.add(self.moments, [relative**0, relative, relative**2], out=self.moments, where=np.isfinite(relative))
            chosen = self.examples[row["class"]]
            chosen[:] = sorted([*chosen, each.scene], key=_lot)[:EXAMPLES_A_CLASS]
        group, self.label, *columns = np.frombuffer(numbers).reshape(-1, 2 + len(NUMBERS)).T
        self.columns = dict(zip(NUMBERS, columns, strict=True))
        self.fitted: Array = np.isfinite(np.fmax.reduce([self.columns[f"{model}_misfit"] for model in SINGLE_MODELS]))
        """Which scenes had anything to fit. Only they can accept or reject a model."""
        self.groups: dict[str | None, Array] = {None: np.arange(group.size)}
        """Each group's scenes, after all scenes under None."""
        if len(groups) > 1:
            members = np.split(np.argsort(group, kind="stable"), np.bincount(group.astype(int)).cumsum()[:-1])
            self.groups |= {name or UNGROUPED: scenes for name, scenes in zip(groups, members, strict=True)}


def combine(analysis: "Fragmentation", measured: Iterable[Measured]) -> Combined:
    scenes = Gathered(measured, analysis.steered.angles.size)
    adjusted = {model: _adjusted(scenes.columns[f"{model}_p_value"]) for model in SINGLE_MODELS}
    combined = Combined(columns={"scenes": {f"{model}_p_adjusted": p for model, p in adjusted.items()}})
    shares = list(_shares(scenes))
    if scenes.label.size == 1:  # Nothing varies, so there are no intervals, and statsmodels need not be imported.
        combined.tables["summary"] = from_rows(share for share in shares if share["n"])
        return combined
    for model, p in adjusted.items():
        shares.append(_share(f"share {model} rejected by adjusted p", p[np.isfinite(p)] < analysis.alpha))
    shares += [*_of_groups(scenes), *_sweep(analysis, scenes)]
    parts = _with_wilson(shares), from_rows(_medians(scenes)), *_directions(analysis.steered.angles, scenes.moments)
    combined.tables["summary"] = concatenate(parts)
    combined.examples = [scene for names in scenes.examples.values() for scene in names]
    return combined


def _papers_flags(weibull: Array, power_law: Array, normal: Array) -> dict[str, Array]:
    """The paper's overlapping shares, from which models are accepted."""
    return {
        "weibull": weibull,
        "power_law only": power_law & ~weibull,
        "weibull and power_law": weibull & power_law,
        "weibull or power_law": weibull | power_law,
        "normal": normal,
    }


def _share(statistic: str, flags: Array, group: str | None = None, **labels: float) -> dict[str, Any]:
    count = int(np.count_nonzero(flags))
    figures = {"estimate": count / max(flags.size, 1), "low": np.nan, "high": np.nan, "n": flags.size, "count": count}
    return {"statistic": statistic, "group": group, **figures, **labels}


def _shares(scenes: Gathered) -> Iterator[dict[str, Any]]:
    flags = _papers_flags(*(scenes.columns[f"{model}_accepted"] == 1 for model in SINGLE_MODELS))
    flags |= {f"{model} undecided": np.isnan(scenes.columns[f"{model}_accepted"]) for model in SINGLE_MODELS}
    for group, members in scenes.groups.items():
        labels, fitted = scenes.label[members], members[scenes.fitted[members]]
        yield from (_share(f"share class {name}", labels == index, group) for index, name in enumerate(CLASSES))
        yield from (_share(f"share {name}", flag[fitted], group) for name, flag in flags.items())


def _of_groups(scenes: Gathered) -> Iterator[dict[str, Any]]:
    """Two readings of the paper's "54 materials out of 61 consistently render a Weibull distribution"."""
    accepted = scenes.columns["weibull_accepted"] == 1
    groups = [members[scenes.fitted[members]] for group, members in scenes.groups.items() if group is not None]
    shares = np.array([accepted[members].mean() for members in groups if members.size])
    if shares.size:
        yield _share("share of groups mostly weibull", shares > 0.5)
        yield _share("share of groups always weibull", shares == 1)


def _sweep(analysis: "Fragmentation", scenes: Gathered) -> Iterator[dict[str, Any]]:
    columns = {name: column[scenes.fitted] for name, column in scenes.columns.items()}
    models = {MODELS.get(each.type): each for each in analysis.distributions}
    for size in sorted({*REFERENCE_NS, analysis.reference_n or REFERENCE_NS[0]}):
        rule = Rule(analysis.alpha, size)
        accepted = (columns[f"{name}_misfit"] * size < rule.limit(models[name]) for name in SINGLE_MODELS)
        for name, flags in _papers_flags(*(np.array(each, bool) for each in accepted)).items():
            yield _share(f"swept share {name}", flags, reference_n=float(size))


def _with_wilson(shares: list[dict[str, Any]]) -> Table:
    table = from_rows(share for share in shares if share["n"])
    low, high = wilson(np.array(table["count"]), np.array(table["n"]))
    return table | {"low": low, "high": high}


def _medians(scenes: Gathered) -> Iterator[Labels]:
    for group, members in scenes.groups.items():
        for name in MEDIANS:
            values = scenes.columns[name][members]
            if (values := values[np.isfinite(values)]).size:
                figures = dict(zip(("estimate", "low", "high"), map(float, median(values)), strict=True))
                yield {"statistic": f"median {name}", "group": group, **figures, "n": values.size}


def _directions(angles: Array, moments: Array) -> Iterator[Table]:
    for name, (n, total, squares) in zip(("beta", "gamma"), moments.swapaxes(0, 1), strict=True):
        with np.errstate(all="ignore"):
            mean = total / n
            half = special.stdtrit(n - 1, 0.975) * np.sqrt(np.maximum(squares / n - mean**2, 0) / (n - 1))
        figures: Table = {"estimate": mean, "low": mean - half, "high": mean + half, "n": n.astype(int)}
        yield {"statistic": [f"mean relative {name}"] * angles.size, "direction": angles, **figures}


def _adjusted(p_values: Array) -> Array:
    """By Benjamini and Hochberg, among the scenes that have a p-value."""
    adjusted, known = p_values.copy(), np.isfinite(p_values)
    if np.count_nonzero(known) > 1:
        from statsmodels.stats.multitest import fdrcorrection

        adjusted[known] = fdrcorrection(p_values[known])[1]
    return adjusted


def _lot(name: str) -> int:
    """As good as a random draw, and the same in every run."""
    return zlib.crc32(name.encode(errors="surrogatepass"))
