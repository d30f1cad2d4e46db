"""`scenefit.rank`: several distributions, fitted to one array and put in order."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from scenefit.errors import SpecError
from scenefit.interfaces.distribution import Distribution
from scenefit.interfaces.validation import validate
from scenefit.models.arrays import fitter_for
from scenefit.models.fit import Fit
from scenefit.stats import likelihood
from scenefit.stats.fits import Fits
from scenefit.stats.fitting import Fitter
from scenefit.stats.ranking import Contest, contest
from scenefit.stats.verdict import Rule

if TYPE_CHECKING:
    import pandas as pd

    from scenefit.plotting import Figure

NUMBERS = "gap_bits", "gap_low", "gap_high", "gap_p_value", "loglik", "aic"


@dataclass(frozen=True, eq=False, repr=False)
class Ranking:
    """Distributions in order of how well they describe the same values. `scenefit.rank` makes one.

    Attributes
    ----------
    table : pandas.DataFrame
        One row a distribution, best first, with those that have no fit last. Its index is each one's place in the list
        that was given. The columns are:

        - `distribution`: its name.
        - `gap_bits`, `gap_low`, `gap_high`: how far it lies behind the best in bits a value, with a 95% interval.
        - `gap_p_value`: for the hypothesis that it is as good as the best.
        - `loglik`, `aic`: its log likelihood in nats, and Akaike's criterion, which only independent draws have.
        - `n`, `estimated`, `params`: the numbers of values and of estimated parameters, and the parameters.
        - `status`, `note`: "ok" or why it has no fit, and what else to know.
    """

    table: "pd.DataFrame"
    _contest: Contest | None = field(repr=False)
    _fitter: Fitter = field(repr=False)
    _distributions: list[Distribution] = field(repr=False)

    @cached_property
    def best(self) -> Fit:
        """The best distribution's `Fit`, as `scenefit.fit` gives it. Its p-value says whether even the best is wrong.

        If the models were compared on a tail, this is still a fit to all the values that the distribution describes.
        If none has a fit, it is the first one's failure.
        """
        return Fit.by(self._fitter, self._distributions[self.table.index[0]], Rule())

    def plot(self) -> "Figure":
        """Draw the values with each fitted density, and each model's gap with its interval.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from scenefit.models.ranking_figure import draw  # Here, since matplotlib is slow to import.

        if self._contest is None:
            raise SpecError(f"no distribution has a fit, so there is nothing to draw: {self.table.note.iloc[0]}")
        return draw(self._contest, self._named().query("status == 'ok'"))

    def __repr__(self) -> str:
        table = self._named()
        shown = table[["distribution", "gap_bits", "gap_low", "gap_high", "gap_p_value", "status"]]
        unfitted = ", ".join(table.distribution[table.status != "ok"])
        lines = [f"Not ranked, for lack of a fit: {unfitted}."] if unfitted else []
        lines.append(shown.to_string(index=False, na_rep="", float_format="{:.3g}".format))
        noted = table[table.note != ""].groupby("note", sort=False).distribution
        return "\n".join(lines + [f"{', '.join(names)}: {note}" for note, names in noted])

    def _named(self) -> "pd.DataFrame":
        """The table with names that show any fixed parameters, since one family may come more than once."""
        names = []
        for index in self.table.index:
            distribution = self._distributions[index]
            held = ", ".join(f"{name} = {value:g}" for name, value in distribution.fixed.items())
            names.append(f"{distribution.type} ({held})" if held else distribution.type)
        return self.table.assign(distribution=names)


def rank(
    values: ArrayLike,
    distributions: Iterable[Any],
    mask: ArrayLike | None = None,
    step: float | None = None,
    *,
    floor: bool = False,
) -> Ranking:
    """Find which of several distributions describes some values best, and whether the others are measurably worse.

    All are compared at their maximum likelihood fits to the same values. So if one is a model of the tails, all meet
    on its tail, as truncated distributions. If one must set exact zeros aside, all do.

    Parameters
    ----------
    values : array_like
        Independent draws in one dimension, or a map in two, whose neighbouring values may be correlated.
    distributions : list
        Two or more, each in any form that `scenefit.fit` takes.
    mask, step, floor
        As for `scenefit.fit`.

    Returns
    -------
    Ranking

    Examples
    --------
    >>> draws = np.random.default_rng(0).laplace(size=5000)
    >>> ranking = rank(draws, ["normal", "symmetric_weibull"])
    >>> ranking.table.distribution.tolist(), ranking.table.gap_bits.round(1).tolist()
    (['symmetric_weibull', 'normal'], [0.0, 0.1])
    >>> round(ranking.best.params["gamma"], 1)
    1.0
    """
    is_list = isinstance(distributions, Iterable) and not isinstance(distributions, str | Mapping | Distribution)
    models = [validate(Distribution, each) for each in distributions] if is_list else []
    if len(models) < 2:
        raise SpecError('give a list of two or more distributions to rank, such as ["symmetric_weibull", "normal"]')
    fitter = fitter_for(values, models, mask, step, floor)
    fits = [fitter.fit(each, Rule(), tested=False) for each in models]
    found = contest(fits, fitter.assessor)

    import pandas as pd

    is_independent = fitter.assessor.independent and not fitter.assessor.doubt
    table = pd.DataFrame([_row(index, each, found, is_independent) for index, each in enumerate(fits)])
    # The best comes first even if another is tied with it.
    is_behind = table.index != (found.best[0] if found else 0)
    return Ranking(table.iloc[np.lexsort((table.gap_bits, is_behind))], found, fitter, models)


def _row(index: int, fits: Fits, found: Contest | None, is_independent: bool) -> dict[str, Any]:
    """The table's row for the model at `index`, whose fit to all that it describes is `fits`."""
    distribution = fits.distribution
    row: dict[str, Any] = {"distribution": distribution.type} | dict.fromkeys(NUMBERS, np.nan)
    row |= {"n": int(fits.n[0]), "estimated": len(distribution.estimated), "params": {}}
    if found is None or not fits.ok[0]:
        return row | {"status": fits.status[0], "note": fits.note[0]}
    if np.isnan(found.gaps.bits[index, 0]):
        return row | {"status": "no_solution", "note": "it has no fit to the values on which the others are compared"}

    model, sample = found.models[index], found.sample
    with np.errstate(all="ignore"):
        loglik = float(likelihood.pointwise(model.distribution, sample, model.params)[0] @ sample.weights[0])
    aic = 2 * row["estimated"] - 2 * loglik if is_independent else np.nan
    row |= zip(NUMBERS, [*(column[index, 0] for column in found.gaps), loglik, aic], strict=True)
    row |= {"n": round(sample.n[0]), "params": {name: float(model.params[name][0]) for name in distribution.parameters}}

    notes = [found.noise.doubt[0]]
    if sample.tail_start is not None:
        notes.append(f"compared on the tail from {sample.tail_start[0]:.4g}")
    elif row["n"] < fits.n[0]:
        notes.append("compared without exact zeros, which another family cannot take")
    else:
        notes.append(fits.note[0])
    return row | {"status": "ok", "note": "; ".join(filter(None, notes))}
