"""Which of several fitted distributions is better. Models are compared only on the same values."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from scenefit.stats import likelihood
from scenefit.stats.assessment import Assessor
from scenefit.stats.estimation import best_of_family
from scenefit.stats.family import Family
from scenefit.stats.fits import Fits
from scenefit.stats.gaps import CELLS, Gaps, Noise, behind_best
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, chosen
from scenefit.stats.sample import Sample
from scenefit.stats.truncated import ABOVE, BELOW, Truncated
from scenefit.tables import Array, Table

TAIL_TOLERANCES = 1e-7, 1e-5, 1e-4
"""In nats a value. On a tail the best fit is often a limit, such as a power law, which a search nears without end. So a
search that does not settle is run again, until its steps gain less than the next of these."""


@dataclass(frozen=True)
class Contest:
    """Models at their maximum likelihood fits to the same values.

    Attributes
    ----------
    rows : ndarray of bool
        The rows of the stack that were compared. All else has these rows only.
    sample : Sample
        The values.
    models : list of Model
        In the order in which they were given. Parameters are NaN where a model has no fit to these values.
    best : ndarray of int
        The index of each row's best model.
    gaps : Gaps
        How far each model lies behind that one: (models, rows).
    noise : Noise
        What the intervals rest on, and why there are none if so.
    """

    rows: Array
    sample: Sample
    models: list[Model]
    best: Array
    gaps: Gaps
    noise: Noise


@np.errstate(all="ignore")
def contest(fits: Sequence[Fits], assessor: Assessor) -> Contest | None:
    """Compare fits on the values that all of them cover. None if no row has a fit.

    Those are a tail if one is a model of the tails, and lack exact zeros if one had to set them aside. A model that
    was fitted to other values, or not by maximum likelihood, is fitted again.

    Parameters
    ----------
    fits : sequence of Fits
        Of different distributions, from one `Fitter`.
    assessor : Assessor
        That `Fitter`'s.
    """
    fitted = [each for each in fits if each.ok.any()]
    if not fitted:
        return None
    narrowest = min(fitted, key=lambda each: (each.n.sum(), each.distribution.estimator != "ml"))
    rows = narrowest.ok if _is_tail(narrowest) else np.any([each.ok for each in fitted], axis=0)
    sample, noise = narrowest.sample.rows(rows), assessor.noise(narrowest.sample, rows, CELLS)

    models = []
    for each in fits:
        family, params = each.distribution, _parameters(each, rows)
        if _is_tail(narrowest) and each is not narrowest:
            family, params = _refit_on_tail(family, params, _bounds(narrowest, rows), noise.cells)
        elif family.estimator != "ml" or (each.n != narrowest.n)[rows].any():
            refitted = best_of_family(family, sample)
            params = {name: np.where(each.ok[rows], value, np.nan) for name, value in refitted.items()}
        models.append(Model.on(sample, family, params))
    best, gaps = behind_best(models, sample, noise)
    return Contest(rows, sample, models, best, gaps, noise)


def with_gaps(fits: Sequence[Fits], assessor: Assessor) -> list[Fits]:
    """The same fits, with columns that say how far each lies behind the best. One fit alone gets none.

    Models of all the values are compared with each other. A model of the tails is compared with the best of the others
    on its tail, and its gap is negative if it beats them all.

    Parameters
    ----------
    fits : sequence of Fits
        Of different distributions, from one `Fitter`.
    assessor : Assessor
        That `Fitter`'s.

    Returns
    -------
    list of Fits
        Whose `extra` has `gap_to` (the rival's name), `gap_bits`, `gap_low`, `gap_high` and `gap_p_value`.
    """
    if len(fits) < 2:
        return list(fits)
    # Families meet at their likeliest, so two estimators of one are a single rival. Counting both would widen every
    # interval, for comparisons that are never made.
    entrants = [_entrant(each, fits) for each in fits]
    whole = [each for each, entrant in zip(fits, entrants, strict=True) if each is entrant and not _is_tail(each)]
    among_whole = contest(whole, assessor) if len(whole) > 1 else None
    compared = []
    for each, entrant in zip(fits, entrants, strict=True):
        if _is_tail(each):
            field = [each, *(other for other in fits if other is not each and other.n.sum() >= each.n.sum())]
            found = contest(field, assessor) if each.ok.any() else None
            columns = _columns(field, found, 0, each.ok, against_runner_up=True)
        else:
            columns = _columns(whole, among_whole, whole.index(entrant), each.ok, against_runner_up=False)
        compared.append(replace(each, extra=each.extra | columns))
    return compared


def _entrant(own: Fits, fits: Sequence[Fits]) -> Fits:
    """Those of `fits` that stand for the family of `own`: its maximum likelihood fits, if it has any among them."""
    family = own.distribution.type, own.distribution.fixed, "ml"
    if own.distribution.estimator != "ml":
        for each in fits:
            if (each.distribution.type, each.distribution.fixed, each.distribution.estimator) == family:
                return each
    return own


def _columns(field: Sequence[Fits], found: Contest | None, index: int, ok: Array, against_runner_up: bool) -> Table:
    """The gap columns of the model at `index` in the `field`. They are empty where it is not `ok`, or met no other."""
    rivals, numbers = np.full(len(field[index]), None, object), np.full((4, len(field[index])), np.nan)
    if found:
        gaps, rival = found.gaps, found.best
        table = np.array(gaps)
        own = table[:, index]
        if against_runner_up:  # Where it wins, its gap is the runner-up's with the sign turned.
            others = np.where(np.isnan(gaps.bits), np.inf, gaps.bits)
            others[index] = np.inf
            runner_up, won = others.argmin(axis=0), found.best == index
            bits, low, high, p_value = table[:, runner_up, np.arange(won.size)]
            own, rival = np.where(won, [-bits, -high, -low, p_value], own), np.where(won, runner_up, rival)
        met = ok[found.rows] & np.isfinite(own[0]) & (np.isfinite(gaps.bits).sum(axis=0) > 1)
        names = np.array([each.distribution.type for each in field], object)
        filled = np.flatnonzero(found.rows)[met]
        rivals[filled], numbers[:, filled] = names[rival[met]], own[:, met]
    gap_columns = dict(zip(("gap_bits", "gap_low", "gap_high", "gap_p_value"), numbers, strict=True))
    return {"gap_to": rivals.tolist(), **gap_columns}


def _is_tail(fits: Fits) -> bool:
    return fits.sample.tail_start is not None


def _parameters(fits: Fits, rows: Array) -> Params:
    """The parameters in the chosen `rows`, without the quantities that are derived from them."""
    return {name: fits.params[name][rows] for name in fits.distribution.parameters}


def _bounds(tail_model: Fits, rows: Array) -> Params:
    """Where the tails begin that a model covers. It may cover the upper one alone."""
    assert tail_model.sample.tail_start is not None
    start = tail_model.sample.tail_start[rows]
    params = {name: value[:, None] for name, value in _parameters(tail_model, rows).items()}
    has_left_tail = tail_model.distribution.cdf(np.zeros((start.size, 1)), params)[:, 0] > 0
    return {ABOVE: start, BELOW: np.where(has_left_tail, -start, -np.inf)}


def _refit_on_tail(family: Family, start: Params, bounds: Params, tail: Sample) -> tuple[Family, Params]:
    """The `family` as a truncated distribution, and its fit to the `tail`, searched for from its fit to all values."""
    truncated = cast(Family, Truncated(family))
    params = {name: value.copy() for name, value in start.items()} | bounds
    pending = np.all([np.isfinite(value) for value in start.values()], axis=0)
    for tolerance in TAIL_TOLERANCES:
        if pending.any():
            found = likelihood.maximise(truncated, tail.rows(pending), chosen(start | bounds, pending), tolerance)
            for name in start:
                params[name][pending] = found[name]
            pending[pending] = np.isnan(found[ABOVE])
    return truncated, params
