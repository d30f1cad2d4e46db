"""The loops along the rows of a `Sample`. In NumPy each would take many calls or a temporary of the whole stack.

A *cut* is a place between two columns of a row: cut 0 lies before the first column, and cut k after k columns.
`cumulative[row, k]` is the weight before cut k.
"""

import math

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array


@kernel
def accumulate(weights: Array) -> Array:
    """The weight before each cut."""
    cumulative = np.empty((len(weights), weights.shape[1] + 1))
    for row in range(len(weights)):
        cumulative[row, 0] = total = 0.0
        for column in range(weights.shape[1]):
            total += weights[row, column]
            cumulative[row, column + 1] = total
    return cumulative


@kernel
def span(weights: Array) -> tuple[Array, Array]:
    """Each row's first column that has weight, and its last."""
    first, last = np.empty(len(weights), np.int64), np.empty(len(weights), np.int64)
    for row in range(len(weights)):
        start, end = 0, weights.shape[1] - 1
        while start < end and not weights[row, start] > 0:
            start += 1
        while start < end and not weights[row, end] > 0:
            end -= 1
        first[row], last[row] = start, end
    return first, last


@kernel
def count_below(ascending: Array, bound: float) -> int:
    """How many of the `ascending` numbers are less than `bound`, by bisection."""
    low, high = 0, ascending.size
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] < bound:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def censored_columns(values: Array, noise_floor: float) -> tuple[int, int]:
    """The cuts before and after the values of one row that lie within the noise floor."""
    end = count_below(values, noise_floor)
    start = count_below(values, -noise_floor)
    while start < end and values[start] == -noise_floor:
        start += 1
    return start, end


@kernel
def weight_within(values: Array, cumulative: Array, noise_floor: Array) -> Array:
    """Each row's weight within its noise floor."""
    within = np.empty(len(values))
    for row in range(len(values)):
        start, end = censored_columns(values[row], noise_floor[row])
        within[row] = cumulative[row, end] - cumulative[row, start]
    return within


@kernel
def search(cumulative: Array, levels: Array) -> Array:
    """The column in which each row's cumulative share reaches each of the rising `levels`."""
    columns = np.empty((len(cumulative), levels.size), np.int64)
    for row in range(len(columns)):
        below, column = cumulative[row], 0
        for i in range(levels.size):
            # The next level is mostly a few columns on, which long strides and then short ones find before bisection.
            for stride in (256, 8, 1):
                while column + stride < below.size - 1 and below[column + stride] < levels[i] * below[-1]:
                    column += stride
            columns[row, i] = column
    return columns


@kernel
def cut(values: Array, cumulative: Array, first: Array, last: Array, levels: Array, noise_floor: Array) -> Array:
    """Each row's cuts: at its ends, nearest to each of the `levels`, and at zero or at both ends of its noise floor.

    A cell across zero would hide a cusp there, or the gap between two tails. `noise_floor` is empty for none.
    """
    columns = search(cumulative, levels)
    cuts = np.empty((len(values), levels.size + (4 if noise_floor.size else 3)), np.int64)
    for row in range(len(cuts)):
        below, lowest, highest = cumulative[row], first[row], last[row] + 1
        start, end = censored_columns(values[row], noise_floor[row] if noise_floor.size else 0.0)
        start, end = min(max(start, lowest), highest), min(max(end, lowest), highest)
        cuts[row, 0] = lowest
        for i in range(levels.size):
            wanted, column = levels[i] * below[-1], columns[row, i]
            nearest = column + 1 if below[column + 1] - wanted < wanted - below[column] else column
            if start < nearest < end:  # The floor's interval stays whole.
                nearest = end if below[end] - wanted < wanted - below[start] else start
            cuts[row, i + 1] = max(nearest, lowest)
        insert_sorted(cuts[row], levels.size + 1, start)
        if noise_floor.size:
            insert_sorted(cuts[row], levels.size + 2, end)
        cuts[row, -1] = highest
    return cuts


@kernel
def insert_sorted(ascending: Array, filled: int, item: int) -> None:
    """Put `item` in its place among the first `filled` entries."""
    place = filled
    while place and ascending[place - 1] > item:
        ascending[place] = ascending[place - 1]
        place -= 1
    ascending[place] = item


@kernel(reorder=True)
def merge(values: Array, weights: Array, cuts: Array, edges: Array) -> tuple[Array, Array]:
    """The mean and the weight of each cell between `cuts`, which lie at `edges`."""
    means, sums = np.empty((len(cuts), cuts.shape[1] - 1)), np.empty((len(cuts), cuts.shape[1] - 1))
    for row in range(len(cuts)):
        for cell in range(cuts.shape[1] - 1):
            weight = moment = 0.0
            # An unsigned index needs no check for wrapping around, so the loop can be vectorised.
            for column in range(np.uint64(cuts[row, cell]), np.uint64(cuts[row, cell + 1])):
                weight += weights[row, column]
                moment += weights[row, column] * values[row, column]
            low, high = edges[row, cell], edges[row, cell + 1]
            sums[row, cell] = weight
            means[row, cell] = min(max(moment / weight, low), high) if weight > 0 else high
    return means, sums


@kernel
def insert_column(stack: Array, places: Array, items: Array) -> Array:
    """`stack` with one more column: in each row, its item before its place."""
    longer = np.empty((len(stack), stack.shape[1] + 1))
    for row in range(len(stack)):
        for column in range(stack.shape[1]):
            longer[row, column + (column >= places[row])] = stack[row, column]
        longer[row, places[row]] = items[row]
    return longer


@kernel
def weight_nearer(edges: Array, cumulative: Array, magnitudes: Array) -> Array:
    """For binned rows, the weight that lies nearer to zero than each of the row's `magnitudes`.

    `edges` has one row if all rows share it.
    """
    nearer = np.empty(magnitudes.shape)
    for row in range(len(magnitudes)):
        for i in range(magnitudes.shape[1]):
            nearer[row, i] = _nearer(edges[row % len(edges)], cumulative[row], magnitudes[row, i])
    return nearer


@kernel
def magnitude_quantile(edges: Array, cumulative: Array, level: float) -> Array:
    """For binned rows, the magnitude below which `level` of the weight lies. `edges` is as above."""
    found = np.empty(len(cumulative))
    for row in range(len(found)):
        bounds, below = edges[row % len(edges)], cumulative[row]
        # Bisect the logarithm, since one stray value can lie hundreds of octaves beyond the rest.
        low, high = 1e-300, max(abs(bounds[0]), abs(bounds[-1]), 1e-300)
        while high > low * (1 + 1e-7):
            middle = math.sqrt(low) * math.sqrt(high)
            if _nearer(bounds, below, middle) > level * below[-1]:
                high = middle
            else:
                low = middle
        found[row] = low if low > 1e-300 else 0.0
    return found


@kernel
def _nearer(edges: Array, cumulative: Array, magnitude: float) -> float:
    return _weight_below(edges, cumulative, magnitude) - _weight_below(edges, cumulative, -magnitude)


@kernel
def _weight_below(edges: Array, cumulative: Array, x: float) -> float:
    """Each bin's weight is taken as spread evenly over it."""
    upper = count_below(edges, x)
    if upper in (0, edges.size):
        return cumulative[-1] if upper else 0.0
    part = (x - edges[upper - 1]) / (edges[upper] - edges[upper - 1])
    return cumulative[upper - 1] + part * (cumulative[upper] - cumulative[upper - 1])


@kernel
def tails(values: Array, weights: Array, edges: Array, tail_start: Array) -> tuple[Array, Array]:
    """The values and weights of binned rows, without what lies nearer to zero than `tail_start`."""
    tail_values, tail_weights = values.copy(), weights.copy()
    for row in range(len(values)):
        bounds, start = edges[row % len(edges)], tail_start[row]
        # Only the bins that reach between −start and start lose anything.
        inner_bins = range(max(count_below(bounds, -start) - 1, 0), min(count_below(bounds, start), values.shape[1]))
        has_nearer_values = False
        for column in inner_bins:
            if max(bounds[column + 1], -bounds[column]) <= start:
                has_nearer_values |= weights[row, column] > 0
                tail_weights[row, column] = 0
        for column in inner_bins:
            near, far = max(bounds[column], -bounds[column + 1]), max(bounds[column + 1], -bounds[column])
            # The bin in which a tail starts is split, unless the values themselves start there and so do not fill it.
            if near < start < far and (has_nearer_values or abs(values[row, column]) < start):
                tail_weights[row, column] *= (far - start) / (far - near)
                tail_values[row, column] = math.copysign((far + start) / 2, values[row, column])
    return tail_values, tail_weights
