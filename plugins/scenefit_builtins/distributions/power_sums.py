"""Maximum likelihood for the families whose log density is minus a power of the distance from a centre.

These are the generalised Gaussian, ∝ exp(−distance**gamma), and the Weibull, which has the further factor
distance**(gamma − 1). For a given centre and gamma, the best width is a closed form in the mean of distance**gamma.
That leaves a search in gamma, and one in the centre if it is not known.

Values within a noise floor enter by the EM algorithm: each round replaces them with weighted points that are spread
over the floor's interval as the current model has it.

References
----------
.. [1] Dempster, A. P., Laird, N. M. and Rubin, D. B. (1977). Maximum likelihood from incomplete data via the EM
   algorithm. Journal of the Royal Statistical Society B, 39, 1–38.
"""

import math

import numpy as np

from scenefit import Array, Shape
from scenefit.jit import kernel, plain
from scenefit.stats.row_kernels import censored_columns
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions import centre_search
from scenefit_builtins.distributions.condensing import condense
from scenefit_builtins.distributions.floor_quadrature import LOG_NODES, POINTS, WEIGHTS, place_points

SHAPE = Shape(0.02, 50)
LOWEST_GAMMA, HIGHEST_GAMMA = SHAPE.low, SHAPE.high
ROUGH, FOR_BINS, FOR_DRAWS = 1e-2, 1e-4, 1e-6
"""The relative change in gamma at which a search stops: while the centre is yet to be found, and then at the end."""


def fit_powers(sample: Sample, centre: float | None, weibull: bool = False) -> tuple[Array, Array, Array]:
    """Fit each row by maximum likelihood.

    Parameters
    ----------
    sample : Sample
        The values. Those within a noise floor count as one interval.
    centre : float or None
        None to estimate it, except in the rows that are symmetric about zero by construction.
    weibull : bool
        Whether the density has the Weibull's factor. Its centre is zero.

    Returns
    -------
    centre, width, gamma : ndarray
        The width is (mean of distance**gamma)**(1/gamma). NaN where the search fails.
    """
    if centre is None:
        known = False if sample.symmetric is None else sample.symmetric
        starts, reach = np.where(known, 0.0, sample.quartiles[1]), np.where(known, 0.0, sample.spread / 2)
        if sample.coarse and not sample.rounded and not sample.n_censored.any():
            # If most values are one, as a plain ground's luminance is, the likelihood is unbounded there. A search
            # keeps off the bins' values, so it would stop somewhere nearby and hide that.
            is_spike = sample.weights.max(axis=1) > sample.n / 2
            commonest = sample.values[np.arange(len(sample)), sample.weights.argmax(axis=1)]
            starts, reach = np.where(is_spike, commonest, starts), np.where(is_spike, 0.0, reach)
    else:
        starts, reach = np.full(len(sample), float(centre)), np.zeros(len(sample))
    floors = np.zeros(len(sample)) if sample.noise_floor is None else plain(sample.noise_floor)
    found = _fit_rows(plain(sample.values), plain(sample.weights), floors, starts, reach, sample.coarse, weibull)
    return found[0], found[1], found[2]


@kernel
def _fit_rows(
    values: Array, weights: Array, floors: Array, starts: Array, reach: Array, binned: bool, weibull: bool
) -> Array:
    """Each row's centre, width and gamma. A centre is sought within `reach` of its start, so zero holds it."""
    found = np.empty((3, len(values)))
    nearby, scratch = np.empty((2, values.shape[1] + POINTS)), np.empty((2, values.shape[1] + POINTS))
    for row in range(len(values)):
        x, w, floor, censored = values[row], weights[row], floors[row], 0.0
        start, end = censored_columns(x, floor)
        if end > start:
            censored, w = w[start:end].sum(), w.copy()
            w[start:end] = 0
        centre, step = starts[row], reach[row]
        # Most filter responses are centred well within their floor, where no search is needed.
        try_floor = step > 0 and censored > 0 and abs(centre) < 2 * floor
        if try_floor:
            centre = 0.0

        # What stays the same from one search of the shape to the next.
        given, tolerance = (x, w, floor, censored, weibull, binned, scratch), FOR_BINS if binned else FOR_DRAWS
        width, gamma = _best_shape(centre, np.nan, np.float64(1), ROUGH if step else tolerance, *given)
        if gamma > 3:  # The values were condensed for gamma = 1, which is too coarse for so high a power.
            width, gamma = _best_shape(centre, width, gamma, tolerance, *given)

        # Turn by turn, the best centre for the shape and the best shape for the centre.
        for _ in range(10 if step and np.isfinite(gamma) else 0):
            scale, ratio, moved = width * gamma ** (1 / gamma), _ratio(gamma, binned), np.nan
            if try_floor:
                count = condense(x, w, 0.0, ratio, nearby)
                points, masses = nearby[0, :count], nearby[1, :count]
                moved = centre_search.within_floor(points, masses, floor, censored, scale, gamma, scratch)
            if gamma < 1 and not binned and not censored:
                moved = centre_search.among_values(x, w, centre, reach[row], scale, gamma, ratio, scratch)
            elif np.isnan(moved):
                # Finer runs than usual, so that these points can be condensed again about each trial centre.
                count = condense(x, w, centre, ratio ** (0.4 if binned else 0.13), nearby)
                finest = step * (1e-2 if binned else 1e-4) * min(gamma, 1) ** 2  # A sharper peak needs a finer step.
                if binned and censored:  # The bins beside the floor are a thirty-second of it wide.
                    step, finest = min(step, abs(starts[row]) + floor), max(finest, floor / 32)
                points, masses = nearby[0, :count], nearby[1, :count]
                moved = centre_search.by_pattern_search(
                    points, masses, centre, step, finest, floor, censored, scale, gamma, ratio, scratch
                )
            centre, earlier_gamma, step = moved, gamma, reach[row] / 8
            width, gamma = _best_shape(centre, width, gamma, tolerance, *given)
            if not abs(gamma / earlier_gamma - 1) > (0.02 if binned else 0.001):
                break
        found[0, row], found[1, row], found[2, row] = centre, width, gamma
    return found


@kernel
def _ratio(gamma: float, binned: bool) -> float:
    """The ratio within which distances may be condensed. High powers need finer runs, and so do raw values."""
    return (1.6 if binned else 1.25) ** min(1, 2 / gamma)


@kernel
def _best_shape(
    centre: float,
    width: float,
    gamma: float,
    tolerance: float,
    x: Array,
    w: Array,
    floor: float,
    censored: float,
    weibull: bool,
    binned: bool,
    scratch: Array,
) -> tuple[float, float]:
    """The best width and gamma about `centre`, by Newton's method in log gamma from those given.

    It climbs to the interior maximum, not to the unbounded one at gamma = 0. A `width` of NaN is not yet known.
    """
    ratio = _ratio(gamma, binned)
    count = condense(x, w, centre, ratio if censored else math.sqrt(ratio), scratch)
    logs, weights = scratch[0], scratch[1]

    # Distances are in units of the farthest, so that no power of them overflows.
    unit = max(abs(logs[0] - centre), abs(logs[count - 1] - centre))
    n = censored
    for i in range(count):
        logs[i] = max(math.log(abs(logs[i] - centre) / unit), -1e6)  # A value on the centre has a power of zero.
        n += weights[i]
    widths = np.empty(POINTS)
    stand_ins = place_points(floor / unit, centre / unit, logs[count:], widths) if censored else 0

    log_width = math.log(width / unit)
    for _ in range(200):
        if censored:
            spots, masses = logs[count : count + stand_ins], weights[count : count + stand_ins]
            _spread_censored(censored, math.log(floor / unit), log_width, gamma, weibull, widths, spots, masses)

        # The mean power, and the mean and variance of the log distance when each point is weighted by its power.
        total = first = second = sum_of_logs = 0.0
        for i in range(count + stand_ins):
            power = weights[i] * math.exp(gamma * logs[i])
            total += power
            first += power * logs[i]
            second += power * logs[i] ** 2
            sum_of_logs += weights[i] * logs[i]
        log_mean_power, tilted_mean = math.log(total / n), first / total
        tilted_variance = second / total - tilted_mean**2

        step = _newton_step(gamma, log_mean_power, tilted_mean, tilted_variance, sum_of_logs / n, weibull)
        next_gamma = min(max(gamma * math.exp(step), LOWEST_GAMMA), HIGHEST_GAMMA)
        # The tilted mean is the slope of the log mean power in gamma, which carries the width along.
        next_log_width = (log_mean_power + (next_gamma - gamma) * tilted_mean) / next_gamma
        settled = abs(next_gamma / gamma - 1) < tolerance
        if settled and (not censored or abs(next_log_width - log_width) < 10 * tolerance):
            return unit * math.exp(next_log_width), next_gamma
        gamma, log_width = next_gamma, next_log_width
    return np.nan, np.nan


@kernel
def _spread_censored(
    censored: float,
    log_floor: float,
    log_width: float,
    gamma: float,
    weibull: bool,
    widths: Array,
    logs: Array,
    weights: Array,
) -> None:
    """Share the `censored` weight among the points in the floor, by the model. Without a width yet, evenly."""
    total = 0.0
    for i in range(logs.size):
        if weibull:  # Its distance**gamma is exponential, with no pole at zero, so the points are laid out in that.
            logs[i] = log_floor + LOG_NODES[i] / gamma
            weights[i] = WEIGHTS[i]
        else:
            weights[i] = widths[i]
        if not np.isnan(log_width):
            exponent = math.exp(gamma * (logs[i] - log_width)) / (1 if weibull else gamma)
            weights[i] *= math.exp(-min(exponent, 600))
        total += weights[i]
    for i in range(logs.size):
        weights[i] *= censored / total


@kernel
def _newton_step(
    gamma: float, log_mean_power: float, tilted_mean: float, tilted_variance: float, mean_log: float, weibull: bool
) -> float:
    """The step in log gamma toward the root of the profile likelihood's score."""
    if weibull:
        score = 1 / gamma + mean_log - tilted_mean
        slope = -1 / gamma - gamma * tilted_variance
    else:
        # Numba has no digamma or trigamma, so they come from differences of lgamma.
        at, h = 1 + 1 / gamma, 3e-4
        low, middle, high = math.lgamma(at - h), math.lgamma(at), math.lgamma(at + h)
        digamma, trigamma = (high - low) / (2 * h), (high - 2 * middle + low) / h**2
        score = math.log(gamma) + log_mean_power - gamma * tilted_mean + digamma
        slope = 1 - gamma**2 * tilted_variance - trigamma / gamma
    if slope < 0:
        return min(max(-score / slope, -0.5), 0.5)
    return math.copysign(0.3, score)  # The likelihood is not concave here, so only the way uphill is known.
