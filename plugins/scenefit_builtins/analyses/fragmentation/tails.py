"""The power law against the Weibull, on the tail that the power law was fitted to.

The Weibull is fitted again to that tail alone, about zero. In terms of y = log(|x| / x_min), its density there is
proportional to exp(y - rate (exp(γ y) - 1) / γ). As γ → 0 this becomes the power law with δ = rate - 1. So the power
law can never be the better of the two, and the question is whether it is measurably worse.

`scenefit.rank` would find the same gap, but a general search follows the ridge to γ = 0 a hundred times as slowly.
"""

import math

import numpy as np

from scenefit.jit import kernel
from scenefit.stats.assessment import Assessor
from scenefit.stats.fits import Fits
from scenefit.stats.gaps import Gaps, Pair, between_nested
from scenefit.stats.split import CELLS
from scenefit.tables import Array

MOST_BEND = 5.0
"""The largest γ times the mean of y that is tried. The tail is then flat with a cliff at its end."""
GOLDEN = (math.sqrt(5) - 1) / 2

# A double-exponential rule for integrals over 0 < z < 90 (Takahasi & Mori 1974), where z is y over its mean.
_STEP = 0.125
_T = np.arange(-3, 4.6, _STEP)
_NODES = np.exp(_T - np.exp(-_T))
_NODE_WEIGHTS = _STEP * _NODES * (1 + np.exp(-_T))


@np.errstate(all="ignore")
def power_law_gap(power_law: Fits, assessor: Assessor, row: int) -> Gaps:
    """How far the power law lies behind the Weibull on its own tail, in bits a value.

    Parameters
    ----------
    power_law : Fits
        The power law's fits to a stack of histograms.
    assessor : Assessor
        That of the `Fitter` which made them.
    row : int
        The row to judge, such as the pool of all directions.

    Returns
    -------
    Gaps
        Each of its arrays has one value. The gap is not charged for the Weibull's extra parameter, so it is never
        negative; the interval and the p-value allow for that parameter.
    """
    missing = np.full(1, np.nan)
    if not power_law.ok[row]:
        return Gaps(missing, missing, missing, missing)
    tail, x_min = power_law.sample, power_law.params["x_min"][row]
    occupied = tail.weights[row] > 0
    y, shares = _log_ratio(tail.values[row, occupied], x_min), tail.weights[row, occupied] / tail.n[row]
    mean_y = y @ shares
    bend, rate, log_total = _fit_weibull_tail(y / mean_y, shares, mean_y)

    def advantage(z: Array) -> Array:
        """The Weibull's log density less the power law's, which is exp(-z)."""
        return mean_y * z - rate * np.expm1(bend * z) / bend - log_total + z

    lead = np.array([max(advantage(y / mean_y) @ shares, 0)])
    chosen = np.arange(len(power_law)) == row
    # The fit's own cells are at hand, and will do: they are all in the tail.
    noise = assessor.noise(tail, chosen, CELLS)
    differences = np.where(noise.cells.weights > 0, advantage(_log_ratio(noise.cells.values, x_min) / mean_y), 0)
    gaps = between_nested(Pair(lead, lead, noise.of_mean(differences), extra=np.ones(1), cost=noise.cost(differences)))
    return Gaps(gaps.bits, missing, missing, missing) if noise.doubt[0] else gaps


def _log_ratio(x: Array, x_min: float) -> Array:
    return np.log(np.maximum(np.abs(x) / x_min, 1))


@kernel
def _fit_weibull_tail(z: Array, shares: Array, mean_y: float) -> tuple[float, float, float]:
    """The likeliest bend (γ times `mean_y`), its rate and its log normalising constant, by golden-section search."""
    low, high = 0.0, MOST_BEND
    left, right = high - GOLDEN * high, GOLDEN * high
    at_left, at_right = _profile(z, shares, mean_y, left), _profile(z, shares, mean_y, right)
    while high - low > 1e-4:
        if at_right[0] > at_left[0]:  # An overflow gives NaN, and so sends the search toward gentler bends.
            low, left, at_left = left, right, at_right
            right = low + GOLDEN * (high - low)
            at_right = _profile(z, shares, mean_y, right)
        else:
            high, right, at_right = right, left, at_left
            left = high - GOLDEN * (high - low)
            at_left = _profile(z, shares, mean_y, left)
    return left, at_left[1], at_left[2]


@kernel
def _profile(z: Array, shares: Array, mean_y: float, bend: float) -> tuple[float, float, float]:
    """The greatest mean log likelihood at this `bend`, but for a constant; and its rate and log normalising constant.

    At the best rate the model's mean of the bent z equals that of the data. Newton's method finds it.
    """
    observed = (shares * np.expm1(bend * z)).sum() / bend
    bent = np.expm1(np.minimum(bend * _NODES, 300)) / bend  # The limit keeps its square finite.
    rate = (1 + mean_y) / observed  # Exact for the power law.
    for _ in range(30):
        masses = _NODE_WEIGHTS * np.exp(mean_y * _NODES - rate * bent)
        total = masses.sum()
        mean = (masses * bent).sum() / total
        step = (mean - observed) / ((masses * (bent - mean) ** 2).sum() / total)
        if not abs(step) > 1e-5 * rate:
            break
        rate = max(rate + step, rate / 2)
    return -rate * observed - math.log(total), rate, math.log(total)
