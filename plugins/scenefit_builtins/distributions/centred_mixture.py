"""Maximum likelihood for two symmetric Weibulls whose centre is known to be zero, as that of a pool of directions is.

This is the search of `likelihood.maximise` with derivatives in closed form, which makes it twenty times as quick. It
works on the logs of the five parameters, in the order: weight, beta1, gamma1, beta2, gamma2.

The likelihood of an observation is a sum of terms. A value has one for each part. A value within the noise floor has
one for each part at each of a few points that cover the floor's interval. If a term has the share r of the sum, and its
log has the slopes s and the second derivatives H, then the log of the sum has the slopes g = Σ r s and the second
derivatives Σ r (H + s s') − g g'.
"""

import math

import numpy as np

from scenefit import Array
from scenefit.jit import kernel
from scenefit.stats.curvature import inverses
from scenefit.stats.likelihood import MOST_ROUNDS, STRIDES
from scenefit_builtins.distributions.floor_quadrature import LOG_NODES, WEIGHTS

PARAMETERS = 5
LOG_WEIGHTS = np.log(WEIGHTS)


def climb(
    start: Array, bounds: Array, log_sizes: Array, shares: Array, floor: float, censored: float, tolerance: float
) -> Array:
    """Give the logs of the likeliest parameters near `start`, by Newton's method, or NaN if it fails.

    Parameters
    ----------
    start : ndarray of shape (5,)
    bounds : ndarray of shape (2, 5)
        The least and the greatest log of each parameter.
    log_sizes, shares : ndarray
        The logs of the values' magnitudes, and their shares of all values.
    floor, censored : float
        The noise floor, and the share of all values that lie within it.
    tolerance : float
        The search ends when a round gains less than this, in nats a value.
    """
    # Each observation is a run of points. The last one is the floor's interval, which quadrature covers.
    points, log_widths, runs = log_sizes, np.zeros(log_sizes.size), np.arange(log_sizes.size + 1)
    if censored:
        points, log_widths = np.append(points, math.log(floor) + LOG_NODES), np.append(log_widths, LOG_WEIGHTS)
        runs, shares = np.append(runs, points.size), np.append(shares, censored)
    at = start.copy()
    settled = _climb(at, bounds[0], bounds[1], tolerance, points, log_widths, runs, shares)
    return at if settled else np.full(PARAMETERS, np.nan)


@kernel
def _climb(
    at: Array, low: Array, high: Array, tolerance: float, points: Array, log_widths: Array, runs: Array, shares: Array
) -> bool:
    """Move `at` uphill, in place, and tell whether it settled."""
    height, trial = _height(at, points, log_widths, runs, shares), at.copy()
    for _ in range(MOST_ROUNDS):
        slope, curvature = _derivatives(at, points, log_widths, runs, shares)
        if not math.isfinite(curvature.sum()):
            break
        direction, origin, earlier_height = _direction(at, low, high, slope, curvature), at.copy(), height
        for stride in STRIDES[1:]:
            for i in range(PARAMETERS):
                trial[i] = min(max(origin[i] + stride * direction[i], low[i]), high[i])
            trial_height = _height(trial, points, log_widths, runs, shares)
            if trial_height > height:
                height = trial_height
                for i in range(PARAMETERS):
                    at[i] = trial[i]
            elif height > earlier_height:  # The strides shorten, and have passed the best.
                break
        if not height - earlier_height > tolerance:
            return True
    return False


@kernel
def _direction(at: Array, low: Array, high: Array, slope: Array, curvature: Array) -> Array:
    """Newton's step, shortened if it would move any parameter's log by more than one."""
    free = np.empty((1, PARAMETERS), np.bool_)
    for i in range(PARAMETERS):
        free[0, i] = at[i] < high[i] if slope[i] > 0 else at[i] > low[i]  # At a bound, it may only move inward.
    inverse = inverses(curvature.reshape(1, PARAMETERS, PARAMETERS), free)[0]
    step, longest = np.zeros(PARAMETERS), 1.0
    for i in range(PARAMETERS):
        for j in range(PARAMETERS):
            step[i] += inverse[i, j] * slope[j]
        longest = max(longest, abs(step[i]))
    for i in range(PARAMETERS):
        step[i] /= longest
    return step


@kernel
def _height(at: Array, points: Array, log_widths: Array, runs: Array, shares: Array) -> float:
    """The mean log likelihood, but for a constant."""
    _, _, log_sums = _terms(at, points, log_widths, runs)
    height = 0.0
    for run, share in enumerate(shares):
        height += share * log_sums[run]
    return height


@kernel
def _terms(at: Array, points: Array, log_widths: Array, runs: Array) -> tuple[Array, Array, Array]:
    """By part and point, (size / beta)**gamma / gamma and the term's share of its sum. Then the log of each sum."""
    powers, terms, log_sums = np.empty((2, points.size)), np.empty((2, points.size)), np.empty(runs.size - 1)
    for part in range(2):
        log_weight = math.log1p(-math.exp(at[0])) if part else at[0]
        log_beta, gamma = at[1 + 2 * part], math.exp(at[2 + 2 * part])
        log_peak = log_weight - log_beta - _log_area(math.log(gamma))
        for i in range(points.size):
            powers[part, i] = math.exp(gamma * (points[i] - log_beta)) / gamma
            terms[part, i] = log_peak - powers[part, i] + log_widths[i]

    for run in range(log_sums.size):
        largest, total = -np.inf, 0.0  # Terms are taken over the largest, so that they do not all underflow.
        for i in range(runs[run], runs[run + 1]):
            largest = max(largest, terms[0, i], terms[1, i])
        for i in range(runs[run], runs[run + 1]):
            terms[0, i], terms[1, i] = math.exp(terms[0, i] - largest), math.exp(terms[1, i] - largest)
            total += terms[0, i] + terms[1, i]
        for i in range(runs[run], runs[run + 1]):
            terms[0, i], terms[1, i] = terms[0, i] / total, terms[1, i] / total
        log_sums[run] = largest + math.log(total)
    return powers, terms, log_sums


@kernel
def _derivatives(at: Array, points: Array, log_widths: Array, runs: Array, shares: Array) -> tuple[Array, Array]:
    """The slopes of the mean log likelihood, and minus its second derivatives."""
    powers, term_shares, _ = _terms(at, points, log_widths, runs)
    slopes, curvature = np.zeros((shares.size, PARAMETERS)), np.zeros((PARAMETERS, PARAMETERS))
    odds = 1 / math.expm1(-at[0])
    for part in range(2):
        # A term depends on three parameters: the weight, and its own part's beta and gamma.
        own = w, b, g = 0, 1 + 2 * part, 2 + 2 * part
        gamma, (area_slope, area_bend) = math.exp(at[g]), _log_area_derivatives(at[g])
        for run in range(shares.size):
            for i in range(runs[run], runs[run + 1]):
                share, power, exponent = term_shares[part, i], powers[part, i], gamma * (points[i] - at[b])
                if not share:  # Its power may be infinite.
                    continue
                s = -odds if part else 1.0, gamma * power - 1, power * (1 - exponent) - area_slope
                weight = shares[run] * share
                for j in range(3):
                    slopes[run, own[j]] += share * s[j]
                    for k in range(3):
                        curvature[own[j], own[k]] -= weight * s[j] * s[k]
                curvature[w, w] += weight * odds * (1 + odds) if part else 0.0
                curvature[b, b] += weight * gamma**2 * power
                curvature[b, g] -= weight * gamma * power * exponent
                curvature[g, b] -= weight * gamma * power * exponent
                curvature[g, g] += weight * (power * ((exponent - 1) ** 2 + exponent) + area_bend)

    slope = np.zeros(PARAMETERS)
    for run in range(shares.size):
        for j in range(PARAMETERS):
            slope[j] += shares[run] * slopes[run, j]
            for k in range(PARAMETERS):
                curvature[j, k] += shares[run] * slopes[run, j] * slopes[run, k]
    return slope, curvature


@kernel
def _log_area(log_gamma: float) -> float:
    """The log of the integral of exp(−x**gamma / gamma) over x > 0."""
    return log_gamma * math.exp(-log_gamma) + math.lgamma(1 + math.exp(-log_gamma))


@kernel
def _log_area_derivatives(log_gamma: float) -> tuple[float, float]:
    """The first and the second, by differences, since Numba has no digamma function."""
    step = 1e-4
    low, middle, high = _log_area(log_gamma - step), _log_area(log_gamma), _log_area(log_gamma + step)
    return (high - low) / (2 * step), (high - 2 * middle + low) / step**2
