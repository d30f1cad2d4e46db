"""Maximum likelihood for the families whose log density is minus a power of the distance from a centre.

With the width profiled out, the likelihood depends on the values only through the mean of distance**gamma.
"""

import math

import numpy as np

from scenefit import Array, Shape
from scenefit.jit import kernel, plain
from scenefit.stats.sample import Sample

SHAPE = Shape(0.02, 50)
_LOWEST, _HIGHEST = SHAPE.low, SHAPE.high


def fit_powers(sample: Sample, centred: Array | None, weibull: bool = False) -> tuple[Array, Array, Array]:
    """Each row's centre, its (mean of distance**gamma)**(1/gamma), and gamma. `centred` rows have their centre at zero.

    The density is ∝ exp(−distance**gamma), times distance**(gamma − 1) for a `weibull`.
    """
    found = np.empty((3, len(sample)))
    centred = np.zeros(len(sample), bool) if centred is None else centred
    starts = np.where(centred, 0, sample.quartiles[1])
    reach = np.where(centred, 0, sample.spread / 2)
    _fit_rows(plain(sample.values), plain(sample.weights), starts, reach, sample.coarse, weibull, found)
    return found[0], found[1], found[2]


@kernel
def _fit_rows(
    values: Array, weights: Array, starts: Array, reach: Array, binned: bool, weibull: bool, out: Array
) -> None:
    """Turn by turn, the best shape for the centre and the best centre for the shape."""
    near, scratch = np.empty((2, values.shape[1])), np.empty((2, values.shape[1]))
    for row in range(len(values)):
        x, w, centre, step = values[row], weights[row], starts[row], reach[row]
        width, gamma = _solve(x, w, centre, np.float64(1), weibull, _coarseness(np.float64(1), binned), scratch)
        if gamma > 3:
            width, gamma = _solve(x, w, centre, gamma, weibull, _coarseness(gamma, binned), scratch)
        for _ in range(10 if step else 0):
            coarseness = _coarseness(gamma, binned)
            if gamma < 1 and not binned:
                moved = _best_value(x, w, centre, reach[row], gamma, coarseness, scratch)
            else:
                size = _condense(x, w, centre, coarseness ** (0.4 if binned else 0.13), near)
                moved = _best_centre(near[0, :size], near[1, :size], centre, step, gamma, binned, coarseness, scratch)
            if moved == centre:
                break
            centre, before, step = moved, gamma, reach[row] / 8
            width, gamma = _solve(x, w, centre, gamma, weibull, coarseness, scratch)
            if abs(gamma / before - 1) < (0.02 if binned else 0.001):
                break
        out[0, row], out[1, row], out[2, row] = centre, width, gamma


@kernel
def _coarseness(gamma: float, binned: bool) -> float:
    """The ratio within which distances may be condensed. High powers need finer runs."""
    return (1.6 if binned else 1.25) ** min(1, 2 / gamma)


@kernel
def _best_centre(
    x: Array, w: Array, centre: float, step: float, gamma: float, binned: bool, coarseness: float, scratch: Array
) -> float:
    """A pattern search for the least sum of powers."""
    finest, unit = step * (1e-2 if binned else 1e-4) * min(gamma, 1) ** 2, x[-1] - x[0]
    least, direction = _sum_of_powers(x, w, centre, unit, gamma, coarseness, scratch), 1.0
    while step > finest:
        for _ in range(2):
            trial = centre + direction * step
            total = _sum_of_powers(x, w, trial, unit, gamma, coarseness, scratch)
            if total < least:
                centre, least = trial, total
                break
            direction = -direction
        step /= 1.8
    if gamma >= 1:
        return centre
    at = min(max(_count_below(x, centre), 1), x.size - 1)
    return (x[at - 1] + x[at]) / 2  # On a bin's value, its whole weight would count as a cusp.


@kernel
def _best_value(
    x: Array, w: Array, centre: float, reach: float, gamma: float, coarseness: float, scratch: Array
) -> float:
    """Below gamma = 1 every value is a local minimum of the sum of powers. Branch and bound finds the least.

    Between two values, the sum over all that lie outside them is concave, so it is least at one of the two.
    """
    unit, sums = x[-1] - x[0], np.full(x.size, np.nan)
    least = _sum_of_powers(x, w, centre, unit, gamma, coarseness, scratch)
    middle, spans = min(_count_below(x, centre), x.size - 1), np.empty((64, 2), np.int64)
    spans[0, 0], spans[0, 1] = _count_below(x, centre - reach), middle
    spans[1, 0], spans[1, 1] = middle, min(_count_below(x, centre + reach), x.size - 1)
    pending = 2
    while pending:
        pending -= 1
        first, last, bound = spans[pending, 0], spans[pending, 1], np.inf
        inside, weights = x[first + 1 : last], w[first + 1 : last]
        for end in (first, last):
            if np.isnan(sums[end]):
                sums[end] = _sum_of_powers(x, w, x[end], unit, gamma, coarseness, scratch)
            if sums[end] < least:
                centre, least = x[end], sums[end]
            bound = min(bound, sums[end] - _sum_of_powers(inside, weights, x[end], unit, gamma, 4.0, scratch))
        if inside.size and bound < least * (1 - 1e-6 * gamma):
            spans[pending, 1] = spans[pending + 1, 0] = (first + last) // 2
            spans[pending + 1, 1] = last
            pending += 2
    return centre


@kernel
def _count_below(x: Array, bound: float) -> int:
    at = 0
    while at < x.size and x[at] < bound:
        at += 1
    return at


@kernel
def _sum_of_powers(
    x: Array, w: Array, centre: float, unit: float, gamma: float, coarseness: float, scratch: Array
) -> float:
    total = 0.0
    for i in range(_condense(x, w, centre, coarseness, scratch)):
        total += scratch[1, i] * np.float32(abs(scratch[0, i] - centre) / unit) ** np.float32(gamma)
    return total


@kernel
def _solve(
    x: Array, w: Array, centre: float, gamma: float, weibull: bool, coarseness: float, scratch: Array
) -> tuple[float, float]:
    """Newton's method in log gamma. It climbs to the interior maximum, not to the unbounded one at gamma = 0."""
    size = _condense(x, w, centre, math.sqrt(coarseness), scratch)
    logs, weights = scratch[0, :size], scratch[1, :size]
    farthest = max(abs(logs[0] - centre), abs(logs[-1] - centre))
    n = mean_log = mean = 0.0
    for i in range(size):
        logs[i] = max(math.log(abs(logs[i] - centre) / farthest), -1e6)
        n += weights[i]
        mean_log += weights[i] * logs[i]
    for _ in range(100):
        total = first = second = 0.0
        for i in range(size):
            term = weights[i] * math.exp(gamma * logs[i])
            total, first, second = total + term, first + term * logs[i], second + term * logs[i] ** 2
        mean, tilted = total / n, first / total
        variance = second / total - tilted**2
        if weibull:
            score, slope = 1 / gamma + mean_log / n - tilted, -1 / gamma - gamma * variance
        else:
            a, h = 1 + 1 / gamma, 3e-4  # Numba has no digamma, so lgamma's derivatives come from differences.
            low, middle, high = math.lgamma(a - h), math.lgamma(a), math.lgamma(a + h)
            score = math.log(gamma * mean) - gamma * tilted + (high - low) / (2 * h)
            slope = 1 - gamma**2 * variance - (high - 2 * middle + low) / h**2 / gamma
        change = min(max(-score / slope, -0.5), 0.5) if slope < 0 else math.copysign(0.3, score)
        following = min(max(gamma * math.exp(change), _LOWEST), _HIGHEST)
        if abs(following / gamma - 1) < 1e-6:
            return farthest * mean ** (1 / gamma), gamma
        gamma = following
    return np.nan, np.nan


@kernel
def _condense(x: Array, w: Array, centre: float, ratio: float, out: Array) -> int:
    """Replace each run of values whose distances from `centre` are within `ratio` by its two-point Gauss rule.

    The pair has the run's first three moments, so a smooth function's sum barely changes. Returns the size.
    """
    size = i = 0
    while i < x.size:
        start, offset = i, x[i] - centre
        end = centre + (offset * ratio if offset > 0 else offset / ratio)
        i += 1
        while i < x.size and x[i] <= end:
            i += 1
        if i - start <= 2:
            for j in range(start, i):
                if w[j] > 0:
                    out[0, size], out[1, size] = x[j], w[j]
                    size += 1
            continue
        n = first = second = third = 0.0
        unit = 1 / offset if offset else 0.0
        for j in range(start, i):
            d = (x[j] - x[start]) * unit
            n, first, second, third = n + w[j], first + w[j] * d, second + w[j] * d * d, third + w[j] * d * d * d
        if n > 0:
            mean = first / n
            variance = second / n - mean**2
            lean = half = 0.0
            if variance > 1e-14:
                lean = (third / n - mean * (3 * variance + mean**2)) / (2 * variance)
                half = math.copysign(math.sqrt(variance + lean**2), offset)
            share = (1 + lean / half) / 2 if half else 0.5
            out[0, size], out[1, size] = x[start] + (mean + lean - half) * offset, n * share
            out[0, size + 1], out[1, size + 1] = x[start] + (mean + lean + half) * offset, n * (1 - share)
            size += 2
    return size
