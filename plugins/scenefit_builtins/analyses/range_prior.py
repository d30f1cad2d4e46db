"""The model that Liu, Cormack and Bovik propose: the range gradient's distribution given the luminance gradient."""

import functools
import math
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from scenefit import (
    Array,
    Combined,
    Labels,
    Measured,
    Measurement,
    Plot,
    Results,
    Sample,
    Scene,
    Table,
    from_rows,
    kernel,
)
from scenefit_builtins.analyses.curves import base, words
from scenefit_builtins.analyses.curves.cells import MANTISSA, OFFSET, Cells, lower_edges
from scenefit_builtins.analyses.curves.tally import TOO_FEW, Tally
from scenefit_builtins.distributions import OneSidedGGD
from scenefit_builtins.features.gradient import Gradient
from scenefit_builtins.prior import RangePrior

# A joint cell's index is its class of luminance gradient (two an octave), then its range gradient (32 an octave).
CLASS_BITS, VALUE_BITS = 1, 5
CLASSES, VALUE_CELLS = 256 << CLASS_BITS, 256 << VALUE_BITS
MIN_CLASS_PIXELS = 1000


class RangePriorAnalysis(base.Clustered):
    """Fits a prior on the range gradient given the luminance gradient, and scores it on left-out scenes."""

    column_docs: ClassVar = {
        "prior": {
            "lower": "The class holds gradients above this. Empty for the first.",
            "upper": "The class holds gradients up to this. Empty for the last.",
            "n": "The number of pixels in the class.",
            "sigma": "The scale of its one-sided generalised Gaussian.",
            "theta": "Its shape.",
            "mean": "Its mean.",
            "median": "Its median.",
        },
        "scenes": {"gain_bits": "The prior's gain on this scene when left out of the fit, in bits a pixel."},
        "selections": base.COLUMN_DOCS["selections"],
    }

    type: Literal["range_prior"] = "range_prior"
    feature: Gradient = Field(default_factory=lambda: Gradient(of="range"), description="The gradient to predict.")
    given: Gradient = Field(default_factory=lambda: Gradient(of="luminance"), description="The gradient that is known.")
    min_share: float = Field(
        0.01, ge=0.0001, le=0.5, description="Half-octave classes of `given` merge until each has this share of pixels."
    )
    folds: int = Field(10, ge=2, le=100, description="Scenes are dealt into this many sets, each left out in turn.")

    def measure(self, scene: Scene) -> Measurement:
        self.check_cluster(scene)
        if scene.labels:
            raise scene.error("one prior cannot describe two versions of a scene; list only one kind of depth")
        [(row, selection)] = base.selections(None, scene, self.feature.valid(scene) & self.given.valid(scene))
        values, given = base.single_map(self.feature, scene), base.single_map(self.given, scene)
        found = _joint_cells(values, given, selection.pixels if selection else np.zeros(scene.shape, bool))
        return Measurement({"selections": from_rows([row])}, arrays={"index": found.index, "sums": found.sums})

    def combine(self, measured: Iterable[Measured]) -> Combined:
        coverage, folds, scenes = base.Coverage(), dict[int, Cells](), 0
        for unit, scene in self.units(measured):
            coverage.add(scene)
            if (found := Cells(**scene.measurement.arrays)).index.size:
                fold, scenes = unit % self.folds, scenes + 1
                folds[fold] = folds[fold] + found if fold in folds else found
        models = {fold: self._models([part for other, part in folds.items() if other != fold]) for fold in folds}

        tally, gains = Tally(), list[float]()
        for unit, scene in self.units(measured):
            found, pair = Cells(**scene.measurement.arrays), models.get(unit % self.folds)
            gains.append(_gain(*pair, found) if pair and found.index.size else math.nan)
            if math.isfinite(gains[-1]):
                tally.add(unit, found.counts.sum() * np.array([[1], [0], [gains[-1]]]))

        fitted = self._models(list(folds.values()))
        gain: Labels = {"note": "no score: it needs two independent scenes that can each be fitted"}
        if tally.scenes:
            low, high = tally.intervals().ravel().tolist()
            estimate = float(tally.total[2, 0] / tally.total[0, 0])
            gain = {"estimate": estimate, "low": low, "high": high, "note": TOO_FEW if math.isnan(low) else ""}
        classes: Labels = {"estimate": len(fitted[0].sigma)} if fitted else {"note": "too few pixels, or a fit failed"}
        summary = [
            {"statistic": "gain_bits", **gain, "n": tally.scenes},
            {"statistic": "classes", **classes, "n": scenes},
        ]
        combined = Combined({"summary": from_rows(base.summary_rows([*summary, *coverage.rows()]))})
        combined.columns = {"scenes": {"gain_bits": gains}}
        if fitted:
            combined.tables["prior"] = _table(fitted[0], functools.reduce(operator.add, folds.values()))
            combined.files = [(f"{self.name}.json", fitted[0].model_dump_json(indent=2).encode())]
        return combined

    def statistics(self, columns: Sequence[str]) -> list[str]:
        """A gain depends on the other scenes, so it describes no scene."""
        return []

    def findings(self, results: Results) -> Iterator[str]:
        summary = words.rows_of(results, "summary", self.name)
        [gain], [classes] = (words.matching(summary, statistic=name) for name in ("gain_bits", "classes"))
        if "estimate" not in classes:
            yield f"{self.name}: there is no prior ({classes['note']})."
        elif "estimate" not in gain:
            yield f"{self.name}: the prior is fitted, but has {gain['note']}."
        else:
            untested = f" That is untested. {words.NO_INTERVAL}"
            verdict = " That is no clear gain." * (gain["low"] <= 0) if "low" in gain else untested
            yield (
                f"{self.name}: on {words.counted(gain['n'])}, each left out of the fit, the {self.given.quantity} "
                f"predicts the {self.feature.quantity} with a gain over one unconditional model, in bits a pixel, of "
                f"{words.with_interval(gain)}.{verdict}"
            )
        yield from words.left_out(results, summary, self.name)

    def figures(self, results: Results) -> Iterator[Plot]:
        from scenefit import plotting

        if "prior" not in results.tables or (table := results.table("prior", self, None)).empty:
            return
        figure, (size, shape) = plotting.subplots(1, 2)
        # The first class reaches down to zero and the last has no end; each is drawn an octave wide.
        inner = table["upper"].to_numpy(float)[:-1] if len(table) > 1 else np.ones(1)
        inner = np.maximum(inner, inner[inner > 1e-30].min(initial=1) / 2)
        edges = np.concatenate([inner[:1] / 2, inner[: len(table) - 1], inner[-1:] * 2])
        for name, colour in zip(("mean", "median"), plotting.COLOURS, strict=False):
            size.stairs(table[name], edges, baseline=None, color=colour, label=name)
        shape.stairs(table["theta"], edges, baseline=None, color=plotting.COLOURS[0])
        size.set(yscale="log", ylabel=plotting.axis_label(self.feature.quantity, self.feature.unit))
        shape.set(ylabel="shape θ")
        size.legend(loc="upper left")
        for ax in (size, shape):
            ax.set(xscale="log", xlabel=plotting.axis_label(self.given.quantity, self.given.unit))
        yield Plot(
            "parameters", f"The fitted prior's mean, median and shape by class of {self.given.quantity}.", figure
        )

    def methods(self) -> str:
        return (
            f"One-sided generalised Gaussians were fitted by maximum likelihood to {self.feature.methods()}, exact "
            f"zeros apart, in half-octave classes of {self.given.methods()}, merged until each held "
            f"{self.min_share:.2%} of the pixels. This prior was scored against a single such distribution by "
            f"{self.folds}-fold cross-validation, each {self.unit_name} being left out whole."
        )

    def _models(self, parts: list[Cells]) -> tuple[RangePrior, RangePrior] | None:
        """The conditional prior and the unconditional one, or None if a fit fails."""
        if sum(part.counts.sum() for part in parts) < MIN_CLASS_PIXELS:
            return None
        found = functools.reduce(operator.add, parts)
        classes, value_cells = np.divmod(found.index, VALUE_CELLS)
        firsts = _merged(np.bincount(classes, found.counts), self.min_share)
        rows, (occupied, columns) = firsts.searchsorted(classes, "right"), np.unique(value_cells, return_inverse=True)
        table = np.zeros((firsts.size + 2, occupied.size, 2))
        np.add.at(table.reshape(-1, 2), rows * occupied.size + columns, found.sums)
        table[-1] = table.sum(axis=0)
        counts, sums = table[..., 0], table[..., 1]
        means = np.where(counts > 0, sums / np.maximum(counts, 1), sums[-1] / counts[-1])
        fit = OneSidedGGD().estimate(Sample(means, counts))
        shape = OneSidedGGD.parameters["theta"]
        if not ((shape.low < fit["theta"]) & (fit["theta"] < shape.high) & (fit["sigma"] > 0)).all():
            return None

        def prior(edges: list[float], part: slice) -> RangePrior:
            parameters = {name: fit[name][part].tolist() for name in ("sigma", "theta")}
            return RangePrior(feature=self.feature, given=self.given, edges=tuple(edges), **parameters)

        return prior(lower_edges(firsts - 1, CLASS_BITS).tolist(), slice(-1)), prior([], slice(-1, None))


def _joint_cells(values: Array, given: Array, pixels: Array) -> Cells:
    """The count and sum of the `values` above zero in each joint cell. Class 0 holds a `given` of zero."""
    table, present = np.zeros((CLASSES, VALUE_CELLS, 2)), np.zeros(CLASSES, bool)
    _count(values.ravel(), given.ravel().view(np.int32), pixels.ravel(), table, present)
    classes, table = np.flatnonzero(present), table[present]
    row, column = np.nonzero(table[..., 0])
    return Cells((classes[row] * VALUE_CELLS + column).astype(np.int32), table[row, column])


@kernel
def _count(values: Array, given_bits: Array, pixels: Array, table: Array, present: Array) -> None:
    value_bits = values.view(np.int32)
    for i in range(pixels.size):
        if pixels[i] and values[i] > 0:
            row = ((given_bits[i] - OFFSET) >> (MANTISSA - CLASS_BITS)) + 1
            column = value_bits[i] >> (MANTISSA - VALUE_BITS)
            table[row, column, 0] += 1
            table[row, column, 1] += values[i]
            present[row] = True


def _merged(counts: Array, min_share: float) -> Array:
    """The first class of each merged run after the first. Merging goes down from the rare, strong gradients."""
    least, below, held, firsts = max(min_share * counts.sum(), MIN_CLASS_PIXELS), counts.sum(), 0.0, []
    for first in np.flatnonzero(counts)[::-1]:
        held, below = held + counts[first], below - counts[first]
        if held >= least and below >= least:
            firsts.append(first)
            held = 0
    return np.array(firsts[::-1], int)


def _given(found: Cells) -> Array:
    """A luminance gradient inside each cell's class: its upper edge."""
    return lower_edges(found.index // VALUE_CELLS, CLASS_BITS)


def _gain(conditional: RangePrior, unconditional: RangePrior, found: Cells) -> float:
    """In bits a pixel."""
    values, given = found.sums[:, 1] / found.counts, _given(found)
    gains = conditional.logpdf(values, given) - unconditional.logpdf(values, given)
    return float(np.average(gains, weights=found.counts)) / math.log(2)


def _table(prior: RangePrior, found: Cells) -> Table:
    from scipy.special import gammaln

    sigma, theta = np.array(prior.sigma), np.array(prior.theta)
    return {
        "lower": [None, *prior.edges],
        "upper": [*prior.edges, None],
        "n": np.bincount(np.searchsorted(prior.edges, _given(found)), found.counts).astype(int),
        "sigma": sigma,
        "theta": theta,
        "mean": sigma * np.exp(gammaln(2 / theta) - gammaln(1 / theta)),
        "median": OneSidedGGD().quantile(np.full(sigma.size, 0.5), {"sigma": sigma, "theta": theta}),
    }
