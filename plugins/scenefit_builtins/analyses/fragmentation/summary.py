"""What the scenes come to together, beyond the classes' shares and the medians that every analysis gets."""

import zlib
from array import array
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from scenefit import Array, Combined
from scenefit.interfaces.analysis import Measured
from scenefit.interfaces.summaries import as_cells
from scenefit.stats import aggregation, clusters
from scenefit.stats.verdict import Grounds
from scenefit.tables import Labels, from_rows
from scenefit_builtins.analyses.fit.groups import Groups
from scenefit_builtins.analyses.fit.scene_fits import Fitting
from scenefit_builtins.analyses.fragmentation.classes import CLASSES, MODELS, SINGLE_MODELS

NUMBERS = (
    "gamma",
    "power_law_gap_p_value",
    *(f"{model}_{name}" for model in SINGLE_MODELS for name in ("misfit", "p_value", "accepted")),
)
REFERENCE_NS = 30, 100, 200, 300, 500, 1000, 2000, 3000, 5000, 10_000, 30_000, 100_000
EXAMPLES_A_CLASS = 4

COLUMN_DOCS = {
    "reference_n": "For a `swept share`, the reference sample size at which the models were judged again.",
    "direction": "For a `mean relative beta` or `gamma`, the direction that is set against each scene's pool.",
    "n": "The number of scenes behind the figure or, for a `share of groups`, of groups.",
}


class Gathered:
    """A few numbers from each scene, sums over the directions by cluster, and some examples of each class."""

    def __init__(self, measured: Iterable[Measured], cluster: str | None) -> None:
        self.groups = Groups(cluster)
        self.directions = clusters.ClusterSums()
        """Of shape (count and sum, β and γ, directions): each direction's estimates relative to the pool's."""
        self.examples: dict[str, list[str]] = {name: [] for name in CLASSES}
        numbers = array("d")
        for each in measured:
            row: Mapping[str, Any] = each.measurement.columns
            arrays = each.measurement.arrays
            self.groups.add(each)
            numbers.extend(np.nan if row[name] is None else row[name] for name in NUMBERS)
            numbers.extend([arrays["tail_share"][0], each.cluster])

            relative = arrays["directions"] / np.array([[row["beta"]], [row["gamma"]]], float)
            if (known := np.isfinite(relative)).any():
                self.directions.add(each.cluster, np.array([known, np.where(known, relative, 0)]))
            chosen = self.examples[row["class"]]
            chosen[:] = sorted([*chosen, each.scene], key=_lot)[:EXAMPLES_A_CLASS]

        *columns, self.tail_share, self.clusters = np.frombuffer(numbers).reshape(-1, len(NUMBERS) + 2).T
        self.columns = dict(zip(NUMBERS, columns, strict=True))
        self.fitted: Array = np.isfinite(np.fmax.reduce([self.columns[f"{model}_misfit"] for model in SINGLE_MODELS]))
        """Which scenes had anything to fit. Only they can accept or reject a model."""


def combine(measured: Iterable[Measured], fitting: Fitting, angles: Array, cluster: str | None) -> Combined:
    """Give the study's own rows of `summary`, the adjusted p-values, and the scenes to show as examples."""
    scenes = Gathered(measured, cluster)
    adjusted = {model: _adjusted(scenes.columns[f"{model}_p_value"]) for model in SINGLE_MODELS}
    rows = list(_by_group(scenes, fitting.rule.alpha))
    examples = []
    if scenes.fitted.size > 1:
        for model, p_values in adjusted.items():
            known = np.isfinite(p_values)
            rejected = p_values[known] < fitting.rule.alpha
            rows.append(_share(f"share {model} rejected by adjusted p", rejected, scenes.clusters[known]))
        rows += [*_of_groups(scenes), *_sweep(scenes, fitting), *_directions(angles, scenes.directions)]
        examples = [scene for names in scenes.examples.values() for scene in names]
    return Combined(
        {"summary": from_rows(row for row in rows if row["n"])},
        columns={"scenes": {f"{model}_p_adjusted": p_values for model, p_values in adjusted.items()}},
        examples=examples,
    )


def _papers_flags(weibull: Array, power_law: Array, normal: Array) -> dict[str, Array]:
    """The paper's overlapping shares, from which models are accepted."""
    return {
        "weibull": weibull,
        "power_law only": power_law & ~weibull,
        "weibull and power_law": weibull & power_law,
        "weibull or power_law": weibull | power_law,
        "normal": normal,
    }


def _share(statistic: str, flags: Array, units: Array | None, group: str | None = None, **labels: float) -> Labels:
    found = as_cells(aggregation.share(flags, units))
    return {"statistic": statistic, "group": group, **found, "count": int(np.count_nonzero(flags)), **labels}


def _by_group(scenes: Gathered, alpha: float) -> Iterator[Labels]:
    """The shares of accepted models, and of scenes whose tail a Weibull fits measurably better than the power law."""
    tail_p_values = scenes.columns["power_law_gap_p_value"]
    flags = _papers_flags(*(scenes.columns[f"{model}_accepted"] == 1 for model in SINGLE_MODELS))
    flags |= {f"{model} undecided": np.isnan(scenes.columns[f"{model}_accepted"]) for model in SINGLE_MODELS}
    for group, members, numbers in scenes.groups:
        positions, units = members[scenes.fitted[members]], numbers[scenes.fitted[members]]
        for name, flag in flags.items():
            yield _share(f"share {name}", flag[positions], units, group)
        tested = np.isfinite(tail_p_values[positions])
        yield _share("share weibull better on the tail", tail_p_values[positions][tested] < alpha, units[tested], group)


def _of_groups(scenes: Gathered) -> Iterator[Labels]:
    """Two readings of the paper's "54 materials out of 61 consistently render a Weibull distribution"."""
    names, numbers = np.unique(scenes.groups.names, return_inverse=True)
    if names.size > 1:
        fitted = np.bincount(numbers, scenes.fitted)
        shares = np.bincount(numbers, scenes.columns["weibull_accepted"] == 1)[fitted > 0] / fitted[fitted > 0]
        yield _share("share of groups mostly weibull", shares > 0.5, None)
        yield _share("share of groups always weibull", shares == 1, None)


def _sweep(scenes: Gathered, fitting: Fitting) -> Iterator[Labels]:
    """The paper's shares at other reference sizes. It gives none, so a reader must see how much ours matters."""
    columns = {name: column[scenes.fitted] for name, column in scenes.columns.items()}
    distributions = {MODELS.get(each.type): each for each in fitting.distributions}
    evidence = [
        Grounds(
            distributions[model],
            {"gamma": columns["gamma"]},
            columns[f"{model}_misfit"],
            columns[f"{model}_p_value"],
            n=np.empty(0),
            share=scenes.tail_share[scenes.fitted] if model == "power_law" else 1,
        )
        for model in SINGLE_MODELS
    ]
    for size in sorted({*REFERENCE_NS, fitting.rule.reference_n or REFERENCE_NS[0]}):
        accepted = map(replace(fitting.rule, reference_n=size).near_enough, evidence)
        for name, flags in _papers_flags(*accepted).items():
            yield _share(f"swept share {name}", flags, scenes.clusters[scenes.fitted], reference_n=float(size))


def _directions(angles: Array, sums: clusters.ClusterSums) -> Iterator[Labels]:
    """Each direction's mean β and γ relative to the pool, over the clusters."""
    if not sums.parts:
        return
    counts, totals = np.array(sums.parts).transpose(1, 2, 3, 0)  # Each of shape (β and γ, directions, clusters).
    means = np.divide(totals, counts, out=np.full(totals.shape, np.nan), where=counts > 0)
    for i, name in enumerate(("beta", "gamma")):
        for j, angle in enumerate(angles.tolist()):
            found = aggregation.mean(means[i, j])._replace(n=int(counts[i, j].sum()))
            yield {"statistic": f"mean relative {name}", "group": None, "direction": angle, **as_cells(found)}


def _adjusted(p_values: Array) -> Array:
    """By Benjamini and Hochberg, among the scenes that have a p-value."""
    adjusted, known = p_values.copy(), np.isfinite(p_values)
    if np.count_nonzero(known) > 1:  # One needs no adjusting, which spares a run on one scene the import.
        from statsmodels.stats.multitest import fdrcorrection

        adjusted[known] = fdrcorrection(p_values[known])[1]
    return adjusted


def _lot(name: str) -> int:
    """As good as a random draw, and the same in every run."""
    return zlib.crc32(name.encode(errors="surrogatepass"))
