"""Reads an analysis's fits back from the results."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from scenefit import Array, Detector, Distribution, Fit, Results, Scale, Shape
from scenefit.stats import clusters
from scenefit.stats.aggregation import Estimate
from scenefit.stats.parameters import TailStart
from scenefit.storage import descriptions
from scenefit.tables import Labels, Table
from scenefit_builtins.analyses.fit import headlines, outlines, pooling
from scenefit_builtins.analyses.fit.headlines import Headline, Naming
from scenefit_builtins.analyses.fit.scene_fits import Fitting
from scenefit_builtins.display_names import labels_text, worded

if TYPE_CHECKING:
    import pandas as pd

FURTHER_COLUMNS = "scenes", "left_out", "gap_to", "gap_bits", "gap_low", "gap_high"
"""Of the table `fits`, beyond what a `Fit` holds."""
MOST_SCENES_READ = 2000
"""Of the table `fits`, which can be too long to load. What `scenes` and `summary` hold is always of all scenes."""

_already_read: WeakKeyDictionary[Any, dict[tuple[str, str | None], list["Values"]]] = WeakKeyDictionary()
"""By results, and then by analysis and scene. Findings, notes, figures and Methods all need the same fits."""


@dataclass(frozen=True)
class Subject:
    """What an analysis fitted. The fields are its settings."""

    name: str
    fitting: Fitting
    naming: Naming
    cluster: str | None
    per: str = "scene"
    draw: bool = True

    @property
    def values(self) -> str:
        """As in "range gradient at strong luminance edges"."""
        where, quantity = self.fitting.where, self.fitting.feature.quantity
        # The labels of many regions, such as a grid's, say enough.
        if where is None or (where.mask_count > 1 and type(where).subject is Detector.subject):
            return quantity
        return f"{quantity} at {where.subject}"


class Model(NamedTuple):
    """One distribution's fit to some values."""

    name: str
    fit: Fit
    row: dict[str, Any]
    """Those of the `FURTHER_COLUMNS` that its table has."""

    def estimate(self, parameter: str) -> Estimate:
        """Give a parameter with its interval. Its `n` counts the scenes behind it."""
        interval = self.fit.interval(parameter) or (math.nan, math.nan)
        return Estimate(self.fit.params[parameter], *interval, n=int(self.row.get("scenes", 1)))

    @property
    def gap(self) -> Estimate:
        """How far it lies behind its rival, in bits a value. NaN if it met none."""
        bits, low, high = (cell_or_nan(self.row.get(f"gap_{name}")) for name in ("bits", "low", "high"))
        return Estimate(bits, low, high, n=int(self.row.get("scenes", 1)))


class Values(NamedTuple):
    """One histogram of a scene or a collection, and the models that were fitted to it, whether or not that failed."""

    labels: Labels
    models: dict[str, Model]
    outline: Array | None = None
    """See `outlines`. Only the first few histograms have one."""


class Quoted(NamedTuple):
    """The parameter of a model that findings give."""

    model: str
    distribution: Distribution
    parameter: str
    words: str
    """Such as "shape γ"."""
    unit: str


def model_names(distributions: Sequence[Distribution]) -> list[str]:
    """Name each distribution. Maximum likelihood goes without saying, unless the family has another estimator too."""
    types = [each.type for each in distributions]
    names = []
    for each in distributions:
        if each.estimator != "ml":
            names.append(f"{worded(each.type)} by {each.estimator}")
        else:
            names.append(worded(each.type) + (" by likelihood" if types.count(each.type) > 1 else ""))
    return names


def is_of_tails(distribution: Distribution) -> bool:
    """Tell whether a distribution models the tails alone."""
    return any(isinstance(domain, TailStart) for domain in distribution.parameters.values())


def parameters_to_quote(distributions: Sequence[Distribution], unit: str) -> Iterator[Quoted]:
    """Yield each distribution's estimate to quote. Shapes say most, so they come first. Models of tails come last."""
    found = []
    for model, distribution in zip(model_names(distributions), distributions, strict=True):
        domains = {name: distribution.parameters[name] for name in distribution.estimated}
        shapes = [name for name, domain in domains.items() if isinstance(domain, Shape)]
        scales = [name for name, domain in domains.items() if isinstance(domain, Scale)]
        for name in [*shapes, *scales, *domains][:1]:
            noun = "shape" if shapes else "scale" if scales else "parameter"
            words = noun if name == noun else f"{noun} {worded(name)}"
            order = is_of_tails(distribution), not shapes
            found.append((order, Quoted(model, distribution, name, words, "" if shapes else unit)))
    for _, quoted in sorted(found, key=lambda each: each[0]):
        yield quoted


def cell_or_nan(cell: Any) -> float:
    """Give a number, or NaN for an empty cell."""
    return math.nan if cell is None else float(cell)


def measured_names(results: Results) -> list[str]:
    """List the scenes that did not fail."""
    return list(results.scenes["scene"][results.scenes["status"] == "ok"])


def units(results: Results, subject: Subject) -> clusters.Clusters:
    """Find the independent unit of each scene that did not fail."""
    return clusters.by_setting(subject.cluster, descriptions.measured(results, subject.name))


def stored_headlines(results: Results, subject: Subject) -> list[Headline]:
    """List the histograms that stand for a scene. A folder of format 1 has no such list, so use a scene's outlines."""
    if found := headlines.stored(results.arrays(subject.name, None)):
        return found
    source = None if subject.per == "collection" else measured_names(results)[0]
    drawn = [labels for labels, _ in outlines.stored(results.arrays(subject.name, source))]
    return [Headline(_without_empty(labels), None in labels.values()) for labels in drawn or [{}]]


def read(results: Results, subject: Subject, scene: str | None) -> list[Values]:
    """Give what `load` does, and keep it for the next time."""
    known = _already_read.setdefault(results, {})
    if (subject.name, scene) not in known:
        known[subject.name, scene] = load(results, subject, scene)
    return known[subject.name, scene]


def load(results: Results, subject: Subject, scene: str | None) -> list[Values]:
    """Give the leading histograms of one scene or, for None, of the collection, with their fits."""
    arrays = results.arrays(subject.name, scene)
    drawn = [(_without_empty(labels), outline) for labels, outline in outlines.stored(arrays)]
    table = results.cells("fits", subject.name, scene)

    # An outline has all its labels, while a headline lacks those that the scene itself carries.
    found = [Values(labels, _models(table, subject, labels), outline) for labels, outline in drawn]
    for headline in headlines.stored(arrays) or ([] if drawn else [Headline({}, False)]):
        if not any(headline.labels.items() <= labels.items() for labels, _ in drawn):
            found.append(Values(headline.labels, _models(table, subject, headline.labels)))
    return [values for values in found if values.models]


def of_whole(results: Results, subject: Subject) -> list[Values] | None:
    """Give the fits that stand for the whole run: the collection's, or its only scene's. None if there are neither."""
    if subject.per == "collection":
        return read(results, subject, None)
    scenes = measured_names(results)
    return read(results, subject, scenes[0]) if len(scenes) == 1 else None


def of_scenes(results: Results, subject: Subject) -> dict[str, list[Values]]:
    """Give the fits of each scene or, in a large run, of evenly spaced ones."""
    scenes = measured_names(results)
    return {scene: read(results, subject, scene) for scene in scenes[:: math.ceil(len(scenes) / MOST_SCENES_READ)]}


def within_collection(results: Results, subject: Subject, scene: str) -> list[Values]:
    """Give what one scene added to the collection's leading histograms, each with the collection's fits."""
    arrays = results.arrays(subject.name, scene)
    if headlines.ARRAY not in arrays:  # A folder of format 1 stored its histograms in another way.
        return []
    own = {labels_text(share.labels): share.contribution for share in pooling.Share.stored(arrays)}
    found = []
    for values in of_whole(results, subject) or ():
        added = own.get(labels_text(values.labels))
        if values.outline is not None and added is not None and added.points.shape[1] > 2:
            found.append(values._replace(outline=outlines.of_contribution(added)))
    return found


def obstacles(results: Results, subject: Subject) -> Counter[str]:
    """Count the scenes that were left out of any histogram of a collection, by cause and cure."""
    causes: Counter[str] = Counter()
    for scene in measured_names(results):
        shares = pooling.Share.stored(results.arrays(subject.name, scene))
        causes.update({share.obstacle.note for share in shares if share.obstacle})
    return causes


def of_group(results: Results, subject: Subject, group: str, labels: Labels) -> dict[str, Model]:
    """Give the fits to one histogram of a group's scenes together."""
    if "group_fits" not in results.tables:
        return {}
    table = results.cells("group_fits", subject.name, None)
    return _models(table, subject, labels, group) if "group" in table else {}


def summary_estimates(summary: "pd.DataFrame") -> dict[str | None, Estimate]:
    """Give the rows of ``summary`` for one statistic by their group, which is None for all scenes."""
    by_group = {}
    for row in summary.to_dict("records"):
        value, low, high = (cell_or_nan(row[name]) for name in ("estimate", "low", "high"))
        independent = 0 if math.isnan(cell_or_nan(row["units"])) else int(row["units"])  # Format 1 has no count.
        group = row["group"] if isinstance(row["group"], str) else None
        by_group[group] = Estimate(value, low, high, int(row["n"]), independent)
    return by_group


def _models(table: Table, subject: Subject, labels: Labels, group: str | None = None) -> dict[str, Model]:
    """Each distribution's last row with these `labels`. A pool follows the rows that it is made of."""
    distributions = subject.fitting.distributions
    kinds = list(zip(table.get("distribution", ()), table.get("estimator", ()), strict=True))
    last = {kinds[position]: position for position in _positions(table, labels, group)}
    models = {}
    for name, distribution in zip(model_names(distributions), distributions, strict=True):
        if (position := last.get((distribution.type, distribution.estimator))) is not None:
            row = {column: values[position] for column, values in table.items()}
            further = {column: row[column] for column in FURTHER_COLUMNS if column in row}
            models[name] = Model(name, Fit.from_row(distribution, row), further)
    return models


def _positions(table: Table, labels: Labels, group: str | None) -> Iterator[int]:
    # A label whose name is taken by another column is stored with a prefix.
    wanted = [(table.get(f"label_{name}", table.get(name)), value) for name, value in labels.items()]
    if group is not None:
        wanted.append((table["group"], group))
    for position in range(len(table.get("distribution", ()))):
        if all(column is not None and column[position] == value for column, value in wanted):
            yield position


def _without_empty(labels: Labels) -> Labels:
    return {name: value for name, value in labels.items() if value is not None}
