"""Maximum likelihood for a SciPy distribution, for many samples at once.

Two things make that hard. Nothing is known of the shapes, so the search starts from the best points of a grid. And
`loc` or `scale` may move an end of the support, past which the likelihood drops to zero. So in their place the search
varies the margin between that end and the nearest value, on a log scale, where no step can shut a value out.
"""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from scenefit import Array, Distribution, Location, Params, Shape
from scenefit.stats import likelihood
from scenefit.stats.family import Family
from scenefit.stats.parameters import Parameter, as_columns, chosen
from scenefit.stats.sample import Sample
from scenefit.stats.support_ends import OUTWARD, innermost
from scenefit_builtins.distributions.from_scipy import peaks
from scenefit_builtins.distributions.from_scipy.form import Form, least_margin

MARGINS = ("margin_below", "margin_above")
EXTREMES = ("least", "greatest")
MARGIN = Shape(1e-9, 1e6)
"""In units of the values' spread."""
ROUGH_CELLS = 48
"""The search finds its way on a summary of the values in this many cells, and takes only its last steps on them all."""
MOST_RAW = 20_000
"""Past this many values, even the last steps are taken on a summary, in fine cells."""
STARTS_A_SHAPE = 3
HOPELESS = 20
"""In nats a value, for values of unit spread. From so low a start, Newton's method would creep."""
MOST_WIDENINGS = 12
TOUCHING = 1e-5
"""An end with a smaller margin is held back by a value, and need not lie at a turning point."""
LONGEST_LAST_STEP = 0.3
LEVEL = 1e-10
"""With less information than this in some direction, no sample could tell its parameters apart."""


@dataclass(frozen=True)
class ByMargins:
    """A family as the search sees it: with margins in place of the parameters that move the ends of its support.

    Each row's extreme values and spread travel among the parameters, and are never estimated.
    """

    family: Distribution
    form: Form
    held_margins: tuple[str, ...] = ()

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        return self.form.parameters | {MARGINS[side]: MARGIN for side in self.form.anchors}

    @cached_property
    def estimated(self) -> list[str]:
        held = {*self.fixed, *self.form.anchors.values(), *self.held_margins}
        return [name for name in self.parameters if name not in held]

    @property
    def fixed(self) -> dict[str, float]:
        return self.form.fixed

    def plain(self, p: Params) -> Params:
        """SciPy's parameters."""
        ends = {side: p[EXTREMES[side]] + OUTWARD[side] * p[MARGINS[side]] * p["spread"] for side in self.form.anchors}
        placed = self.form.placed(p, ends) if ends else p
        return {name: placed[name] for name in self.form.parameters}

    def coupled(self, before: Params, after: Params) -> Params:
        """An outlier may make the fit far wider than the values' spread. Then `loc` takes longer steps to match."""
        if any(self.form.bounded):
            return after
        stretch = np.maximum(before["scale"] / before["spread"], 1)
        return after | {"loc": before["loc"] + (after["loc"] - before["loc"]) * stretch}

    def steadied(self, curvature: Array, scores: Array, sample: Sample) -> Array:
        return self.form.steadied(curvature, scores, sample)

    def logpdf(self, x: Array, p: Params) -> Array:
        return self.form.logpdf(*self._centred(x, p))

    def log_tails(self, x: Array, p: Params) -> tuple[Array, Array]:
        return self.family.log_tails(*self._centred(x, p))

    def _centred(self, x: Array, p: Params) -> tuple[Array, Params]:
        """`x` and SciPy's parameters, measured from the least value. Far from zero, a margin would be rounded away."""
        if "loc" not in self.form.anchors.values():
            return x, self.plain(p)
        return x - p["least"], self.plain(p | {name: p[name] - p["least"] for name in EXTREMES})

    def heights(self, sample: Sample, p: Params) -> Array:
        """Each row's mean log likelihood, and −∞ where it has none."""
        found = np.vecdot(likelihood.pointwise(cast(Family, self), sample, p), sample.weights) / sample.n
        return np.where(np.isfinite(found), found, -np.inf)

    def climb(self, sample: Sample, start: Params, tolerance: float) -> Params:
        """The summit above each row's `start`, and NaN where none is reached."""
        found = {name: np.full(len(sample), np.nan) for name in start}
        if (possible := self.heights(sample, start) > -np.inf).any():
            summit = likelihood.maximise(cast(Family, self), sample.rows(possible), chosen(start, possible), tolerance)
            for name, values in summit.items():
                found[name][possible] = values
        return found


@np.errstate(all="ignore")
def maximise(family: Distribution, form: Form, quartiles: Array, sample: Sample) -> Params:
    """Estimate the parameters of each row of a sample.

    Parameters
    ----------
    family : Distribution
        The family, for its tails.
    form : Form
        The same, for all else.
    quartiles : ndarray of shape (3, candidates)
        Those of `form.candidates`.
    sample : Sample
        The values.

    Returns
    -------
    dict of ndarray
        NaN where there is no maximum. A scale of zero marks a row whose likelihood has no bound.
    """
    searched, rows = ByMargins(family, form), np.arange(len(sample))
    rough = _summary(sample)
    starts, heights = _possible_starts(searched, quartiles, sample, rough)
    order = np.argsort(-heights, axis=0)[: STARTS_A_SHAPE * len(form.free_shapes) or 1]

    # The best few starts of all rows climb as one stack.
    repeated = rough.rows(np.tile(rows, len(order)))
    summits = searched.climb(repeated, {name: value[order, rows].ravel() for name, value in starts.items()}, 1e-7)
    # A pole on an extreme value is higher than any true maximum, but is no estimate.
    is_pole = _settled_at_ends(searched, repeated, summits)["scale"] == 0
    highest = np.where(is_pole, np.finfo(float).min, searched.heights(repeated, summits))
    highest = highest.reshape(order.shape).argmax(axis=0)
    found = chosen(summits, highest * len(sample) + rows)

    fine = sample if sample.weights.shape[1] <= MOST_RAW or sample.rounded else sample.condensed
    start, found = found, _true_summit(searched, fine, found)
    if sample.rounded:
        found = _best_with_ends_on_edges(searched, sample, start, found)
    if isinstance(form.parameters["loc"], Location) and "loc" not in form.fixed:
        return peaks.settled(family, sample, searched.plain(found))
    return _settled_at_ends(searched, fine, found)


def starting_values(family: Distribution, form: Form, quartiles: Array, sample: Sample) -> Params:
    """The likeliest start of each row, in SciPy's parameters."""
    searched = ByMargins(family, form)
    starts, heights = _possible_starts(searched, quartiles, sample, _summary(sample))
    best = heights.argmax(axis=0)
    return searched.plain({name: value[best, np.arange(len(sample))] for name, value in starts.items()})


def _summary(sample: Sample) -> Sample:
    is_long = sample.weights.shape[1] > 2 * ROUGH_CELLS and not sample.rounded
    return sample.merged(sample.cuts(ROUGH_CELLS)) if is_long else sample


def _possible_starts(searched: ByMargins, quartiles: Array, sample: Sample, rough: Sample) -> tuple[Params, Array]:
    """The starts and their heights, with those widened that make some value all but impossible."""
    starts = _starts(searched, quartiles, sample)
    heights = searched.heights(rough, starts)
    for _ in range(MOST_WIDENINGS if "scale" in searched.estimated and not any(searched.form.bounded) else 0):
        if not (impossible := heights + np.log(sample.spread) < -HOPELESS).any():
            break
        starts["scale"] = starts["scale"] * np.where(impossible, 3, 1)
        heights = searched.heights(rough, starts)
    return starts, heights


def _starts(searched: ByMargins, quartiles: Array, sample: Sample) -> Params:
    """Each candidate's shapes, with the `loc` and `scale` that match each row's quartiles: (candidates, rows)."""
    form, fixed = searched.form, searched.fixed
    lower, middle, upper = quartiles[:, :, None]
    median = sample.quartiles[1]
    scale = fixed.get("scale", sample.spread / (upper - lower))
    if "loc" in fixed and "scale" not in fixed and any(form.bounded):  # Then the scale must bring the median too.
        scale = np.where((median - fixed["loc"]) / middle > 0, (median - fixed["loc"]) / middle, scale)
    loc = fixed.get("loc", median - scale * middle)
    p = as_columns(form.candidates) | {"loc": np.asarray(loc), "scale": np.asarray(scale)}

    extremes = innermost(sample)
    for side, end in enumerate(form.ends(p)):
        if side in form.anchors:  # An end that shuts values out starts about one value's spacing beyond them.
            p[MARGINS[side]] = np.fmax(OUTWARD[side] * (end - extremes[side]) / sample.spread, 1 / sample.n)
            if form.anchors == {side: "scale"} and side == 0:  # A lower end must stay above a fixed `loc`.
                p[MARGINS[0]] = np.minimum(p[MARGINS[0]], (extremes[0] - fixed["loc"]) / sample.spread / 2)
            p[MARGINS[side]] = np.clip(p[MARGINS[side]], MARGIN.low, MARGIN.high)
    p |= dict(zip(EXTREMES, extremes, strict=True)) | {"spread": sample.spread}
    return {name: np.broadcast_to(value, (quartiles.shape[1], len(sample))) for name, value in p.items()}


def _true_summit(searched: ByMargins, sample: Sample, start: Params) -> Params:
    """The summit above each row's `start` to full precision, and NaN where the search is lost."""
    found = searched.climb(sample, start, 1e-11)
    if not searched.estimated:
        return found
    lost = _is_lost(searched, sample, found)
    # The shapes stay, since one at a bound tells why.
    return found | {name: np.where(lost, np.nan, found[name]) for name in ("loc", "scale", "spread")}


def _best_with_ends_on_edges(searched: ByMargins, sample: Sample, start: Params, found: Params) -> Params:
    """The better of `found` and the fits to rounded values whose support ends just where an outermost interval does.

    If the density does not fall to zero at an end, the likelihood has a corner there, on which Newton's method stalls.
    """
    assert sample.edges is not None
    widths, rows = np.diff(sample.edges), np.arange(len(sample))
    on_edge = {MARGINS[side]: widths[rows, sample.span[side]] / sample.spread for side in searched.form.anchors}
    for held in [names for count in (1, 2) for names in itertools.combinations(on_edge, count)]:
        rival = _true_summit(
            replace(searched, held_margins=held), sample, start | {name: on_edge[name] for name in held}
        )
        # It must beat the `start` too, or it would stand in for a search that was lost on higher ground.
        to_beat = np.maximum(searched.heights(sample, found), searched.heights(sample, start))
        is_better = searched.heights(sample, rival) >= to_beat
        found = {name: np.where(is_better, rival[name], found[name]) for name in found}
    return found


def _is_lost(searched: ByMargins, sample: Sample, found: Params) -> Array:
    """The rows whose search stalled on a ridge that is still rising, or on one that is level.

    At a true maximum the mean scores vanish, so the step that they call for is short.
    """
    model = likelihood.Model.on(sample, cast(Family, searched), found)
    for column, name in enumerate(searched.estimated):
        if name in MARGINS:
            model.free[:, column] = found[name] > TOUCHING
        elif isinstance(searched.parameters[name], Location):  # Between two values, a sharp peak's likelihood is level.
            model.free[:, column] = False
    scores, curvature = likelihood.derivatives(model, sample, location_step=0.01)
    slopes = np.nan_to_num(np.vecdot(scores, sample.weights[:, None]) / sample.n[:, None])
    both_free = model.free[:, None] & model.free[:, :, None]
    eigenvalues, axes = np.linalg.eigh(np.where(both_free, np.nan_to_num(curvature), np.eye(slopes.shape[1])))
    steps = np.vecdot(axes.mT, slopes[:, None]) / eigenvalues
    return ~((np.abs(steps) < LONGEST_LAST_STEP) & (np.abs(eigenvalues) > LEVEL)).all(axis=1)


def _settled_at_ends(searched: ByMargins, sample: Sample, found: Params) -> Params:
    """SciPy's parameters, with each end of the support that a value holds back brought right up to that value."""
    unbounded = np.zeros(len(sample), bool)
    for side in searched.form.anchors:
        nearest = least_margin(found[EXTREMES[side]], searched.plain(found), found["spread"]) / found["spread"]
        touching = found | {MARGINS[side]: nearest}
        near = found | {MARGINS[side]: nearest * 100}

        # The density at the extreme value levels off as a finite end closes in. At a pole it keeps growing.
        extreme = found[EXTREMES[side]][:, None]
        growth = (searched.logpdf(extreme, as_columns(touching)) - searched.logpdf(extreme, as_columns(near)))[:, 0]
        is_better = searched.heights(sample, touching) >= searched.heights(sample, found)
        is_better |= found[MARGINS[side]] < nearest
        unbounded |= is_better & (growth > 1e-3)
        found = found | {MARGINS[side]: np.where(is_better, nearest, found[MARGINS[side]])}
    plain = searched.plain(found)
    return plain | {"scale": np.where(unbounded, 0, plain["scale"])}
