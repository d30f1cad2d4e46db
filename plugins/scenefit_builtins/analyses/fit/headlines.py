"""The fits that stand for a scene in the table `scenes`: its pools if it has any, and otherwise all its fits."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scenefit import Array, Distribution, Location, Shape
from scenefit.interfaces.presenting import Column
from scenefit.interfaces.responses import FLOOR_FRACTION, SURROUND_FRACTION
from scenefit.stats.fits import reported
from scenefit.tables import Cell, Labels
from scenefit_builtins.analyses.fit import outlines
from scenefit_builtins.analyses.fit.scene_fits import Fitted
from scenefit_builtins.display_names import label_text, worded

ARRAY = "headlines"
"""The stored array that lists the headlines, so that nothing need read them back from the names of columns."""
SHARES = {"floor_fraction": FLOOR_FRACTION, "surround_fraction": SURROUND_FRACTION}


class Headline(NamedTuple):
    """A row of a stack of histograms that has columns in `scenes`."""

    labels: Labels
    """Those that tell it from the scene's other headlines."""
    is_pool: bool


@dataclass(frozen=True)
class Naming:
    """The columns for some distributions. A name has only the parts that it needs to differ from the others."""

    distributions: Sequence[Distribution]

    def column(self, headline: Headline, distribution: Distribution, quantity: str) -> str:
        """Name the column of a parameter, a derived quantity or "accepted"."""
        labels = [f"{name}_{label_text(value)}" for name, value in headline.labels.items()]
        return "_".join([*labels, *self._model(distribution), quantity])

    def described(self, headlines: Iterable[Headline], unit: str) -> dict[str, Column]:
        """Say what each column holds, for values in this `unit`."""
        columns = {}
        for headline in headlines:
            at = ", ".join(f"{name} {label_text(value)}" for name, value in headline.labels.items())
            for distribution in self.distributions:
                model = worded(distribution.type)
                qualifiers = ", ".join(filter(None, [*map(worded, self._model(distribution)), at]))
                suffix = f" ({qualifiers})" if qualifiers else ""
                for name in quantities(distribution, headline):
                    columns[self.column(headline, distribution, name)] = _estimate(distribution, name, suffix, unit)
                columns[self.column(headline, distribution, "accepted")] = Column(
                    f"accepted{suffix}",
                    f"Whether the {model} is accepted. Empty if undecided.",
                    kind="flag",
                    main=False,
                )
        return columns

    def _model(self, distribution: Distribution) -> list[str]:
        types = [each.type for each in self.distributions]
        parts = [distribution.type] if len(set(types)) > 1 else []
        return [*parts, distribution.estimator] if types.count(distribution.type) > 1 else parts


@dataclass
class Headlines:
    """Gathers a scene's cells and outlines, stack by stack.

    Parameters
    ----------
    naming : Naming
        Of the distributions that get columns. Each stack's fits must include theirs.
    scene_labels : mapping
        Labels that the scene itself carries, which tell none of its fits apart.
    """

    naming: Naming
    scene_labels: Labels
    cells: dict[str, Cell] = field(default_factory=dict, init=False)
    outlines: dict[str, Array] = field(default_factory=dict, init=False)
    found: list[Headline] = field(default_factory=list, init=False)
    _values: float = field(default=0, init=False)
    _censored: float = field(default=0, init=False)

    def add(self, fitted: Fitted, *, outlined: bool = True) -> None:
        """Take what stands for the scene from one stack."""
        whole = fitted.fitter.whole
        pools = [] if whole.symmetric is None else np.flatnonzero(whole.symmetric).tolist()
        has_pool, had_pool = bool(pools), bool(self.found) and self.found[0].is_pool
        if has_pool and not had_pool:  # The first pool takes the place of all that came before it.
            self.cells, self.outlines, self.found, self._values, self._censored = {}, {}, [], 0, 0
        if had_pool and not has_pool:
            return
        rows = pools or range(len(whole))

        for row in rows:
            self._values += whole.n[row]
            self._censored += whole.n_censored[row]
            assert fitted.fitter.histogram is not None
            labels = fitted.fitter.histogram.labels[row].items()
            own = {name: value for name, value in labels if value is not None and name not in self.scene_labels}
            self.found.append(Headline(own, has_pool))
            self.cells.update(self._cells(self.found[-1], fitted, row))
        if outlined:
            outlines.add(self.outlines, fitted, rows)

    @property
    def floor_fraction(self) -> float:
        """The share of the headlines' values that lie within their noise floors."""
        return float(self._censored / self._values) if self._values else np.nan

    def _cells(self, headline: Headline, fitted: Fitted, row: int) -> Iterator[tuple[str, Cell]]:
        by_kind = {(fits.distribution.type, fits.distribution.estimator): fits for fits in fitted.fits}
        for distribution in self.naming.distributions:
            fits = by_kind[distribution.type, distribution.estimator]
            for name in quantities(distribution, headline):
                yield self.naming.column(headline, distribution, name), float(fits.params[name][row])
            if np.isfinite(fits.misfit[row]):
                yield self.naming.column(headline, distribution, "accepted"), fits.accepted[row]


def quantities(distribution: Distribution, headline: Headline) -> list[str]:
    """The estimates that get a column. Those that are known beforehand get none, such as a pool's centre."""
    known = set(distribution.fixed)
    if headline.is_pool:
        known |= {name for name, domain in distribution.parameters.items() if isinstance(domain, Location)}
    return [name for name in reported(distribution) if name not in known]


def packed(headlines: Iterable[Headline]) -> dict[str, Array]:
    """Give the headlines as an array to be stored."""
    return {ARRAY: np.frombuffer(json.dumps(list(headlines)).encode(), np.uint8)}


def stored(arrays: Mapping[str, Array]) -> list[Headline]:
    """Undo `packed`. A result folder of format 1 has none."""
    return [Headline(*each) for each in json.loads(arrays[ARRAY].tobytes())] if ARRAY in arrays else []


def _estimate(distribution: Distribution, name: str, suffix: str, unit: str) -> Column:
    domain = distribution.parameters.get(name)
    return Column(
        worded(name) + suffix,
        f"The scene's own estimate of the {worded(distribution.type)}'s {worded(name)}. Empty if the fit failed.",
        unit="" if domain is None or isinstance(domain, Shape) else unit,
        kind="positive" if domain is not None and domain.low >= 0 else "number",
    )
