"""Fits distributions to one scene's values. The analyses `fit` and `fragmentation` both use this."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from scenefit import Detector, Distribution, Feature, Scene
from scenefit.interfaces.responses import Binned, Responses
from scenefit.stats.fits import Fits, fits_table, reported
from scenefit.stats.fitting import Fitter
from scenefit.stats.ranking import with_gaps
from scenefit.stats.verdict import Rule
from scenefit.tables import Table, concatenate

CORE_COLUMNS = "scene", "analysis", "group"
"""Labels must leave these names free too."""
COLUMN_DOCS = {
    "<parameter>": "Each estimate, under its name. Empty unless the status is `ok`.",
    "<parameter>_se": "Its standard error, from the spread between tiles or scenes.",
    "flat_fraction": "The share of the values that are exact zeros.",
    "floor_fraction": "The share of the values that lie within the noise floor, and so count as one interval.",
    "units": "One more than the degrees of freedom behind the standard errors, from the tiles or the scenes.",
    "note": "Why something is missing, or the model is not accepted. With a `reference_n`, `misfit over limit` alone "
    "means undecided, since the test does not reject the model.",
    "valid_fraction": "The share of the image at which the kernels lie on valid pixels, clear of any surround.",
    "surround_fraction": "The share of the image that was left out as a uniform surround.",
    "unit": "The unit of the values, and so of each location and scale.",
}
GAP_DOCS = {
    "gap_to": "With several distributions, the best of them. For a model of the tails, the best other on its tail.",
    "gap_bits": "How far this one's log likelihood lies behind that one's, in bits a value.",
    "gap_low": "The lower end of the gap's 95% interval.",
    "gap_high": "Its upper end.",
    "gap_p_value": "Of the hypothesis that the two models are equally good.",
}


def _distinct(distributions: tuple[Distribution, ...]) -> tuple[Distribution, ...]:
    kinds = {(each.type, each.estimator) for each in distributions}
    if len(kinds) < len(distributions):
        raise ValueError("two distributions have the same type and estimator; give one an analysis of its own")
    return distributions


Distributions = Annotated[tuple[Distribution, ...], Field(min_length=1, max_length=32), AfterValidator(_distinct)]
Where = Annotated[Detector | None, Field(description="The pixels to take the values from. By default, all.")]
Alpha = Annotated[float, Field(gt=0, lt=1, description="The level of the test.")]


@dataclass(frozen=True)
class Fitting:
    """What to fit to which values, and how to judge it. The fields are the settings of the analysis `fit`."""

    feature: Feature
    where: Detector | None
    distributions: Sequence[Distribution]
    rule: Rule
    step: float | None = None
    noise_floor: bool = True
    omit_surround: bool = True
    fit_coarse: bool = False

    def responses(self, scene: Scene) -> Responses:
        """Find a scene's surround and noise floors."""
        noise_floor = self.noise_floor and self.step is None
        return Responses.of(scene, self.feature, noise_floor=noise_floor, omit_surround=self.omit_surround)

    def binned(self, responses: Responses, *, tiled: bool = True) -> Iterator[Binned]:
        """Yield the stacks of histograms one by one. Drop each after use, since all together can take gigabytes."""
        for binned in responses.binned(self.where, self.step, tiled):
            status = binned.obstacle.status if binned.obstacle else None
            if status == "too_coarse" and self.fit_coarse:
                yield replace(binned, obstacle=None)
            elif status != "skipped":
                yield binned

    def fit(self, binned: Binned, *, tested: bool = True) -> "Fitted":
        """Fit each distribution to a stack of histograms."""
        fitter = Fitter.of(binned.histogram, binned.obstacle)
        fits = [fitter.fit(distribution, self.rule, tested=tested) for distribution in self.distributions]
        return Fitted(fitter, fits, self.columns(len(fitter.sample), binned.valid_fraction, binned.surround_fraction))

    def compared(self, fitted: "Fitted") -> "Fitted":
        """Add how far each fit lies behind the best, if there are several families."""
        if len({each.type for each in self.distributions}) < 2:
            return fitted
        return replace(fitted, fits=with_gaps(fitted.fits, fitted.fitter.assessor))

    def columns(self, rows: int, valid_fraction: float, surround_fraction: float) -> Table:
        """Give the columns of `fits` that describe the values, whatever the distribution."""
        return {
            "valid_fraction": np.full(rows, valid_fraction),
            "surround_fraction": np.full(rows, surround_fraction),
            "unit": [self.feature.unit] * rows,
        }


@dataclass(frozen=True)
class Fitted:
    """One stack of histograms, and each distribution's fits to it."""

    fitter: Fitter
    fits: list[Fits]
    columns: Table
    """Those of `fits` that all the distributions share."""


class Rows:
    """Gathers the table `fits` stack by stack, so that no histogram need be kept. Rows are in order of distribution."""

    def __init__(self, distributions: Iterable[Distribution]) -> None:
        self._taken = {*CORE_COLUMNS, *(name for each in distributions for name in reported(each))}
        self._by_distribution: dict[Any, list[Table]] = defaultdict(list)

    def add(self, fitted: Fitted) -> None:
        """Add the rows of one stack."""
        for fits in fitted.fits:
            table = fits_table(replace(fits, extra=fitted.columns | fits.extra), self._taken)
            self._by_distribution[fits.distribution.type, fits.distribution.estimator].append(table)

    def table(self) -> Table:
        """Give all the rows."""
        return concatenate(table for tables in self._by_distribution.values() for table in tables)
