"""The loops along the rows of a `Sample`. In NumPy each would take many calls or a temporary of the whole stack."""

import numpy as np

from scenefit.jit import kernel
from scenefit.tables import Array


@kernel
def accumulate(weights: Array, out: Array) -> None:
    for row in range(len(weights)):
        out[row, 0] = total = 0.0
        for at in range(weights.shape[1]):
            total += weights[row, at]
            out[row, at + 1] = total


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
def search(cumulative: Array, levels: Array) -> Array:
    """The column in which each row's cumulative share reaches each of the rising `levels`."""
    columns = np.empty((len(cumulative), levels.size), np.int64)
    for row in range(len(columns)):
        below, at = cumulative[row], 0
        for i in range(levels.size):
            for stride in (256, 8, 1):
                while at + stride < below.size - 1 and below[at + stride] < levels[i] * below[-1]:
                    at += stride
            columns[row, i] = at
    return columns


@kernel
def cut(values: Array, cumulative: Array, first: Array, last: Array, levels: Array, out: Array) -> None:
    """Each row's ends, and between them the bounds that are nearest to the `levels`, and the one at zero."""
    columns = search(cumulative, levels)
    for row in range(len(out)):
        below, cuts, zero = cumulative[row], out[row], first[row]
        while zero <= last[row] and values[row, zero] < 0:
            zero += 1
        cuts[0], cuts[-1], place = first[row], last[row] + 1, levels.size + 1
        # A cell across zero would hide a cusp there, or the gap between two tails.
        for i in range(levels.size - 1, -1, -1):
            at = columns[row, i]
            at += below[at] + below[at + 1] < 2 * levels[i] * below[-1]
            at = max(at, first[row])
            cuts[i + 1 + (at > zero)] = at
            place -= at > zero
        cuts[place] = zero


@kernel(reorder=True)
def merge(values: Array, weights: Array, cuts: Array, edges: Array, sums: Array, means: Array) -> None:
    for row in range(len(cuts)):
        for cell in range(cuts.shape[1] - 1):
            weight = moment = 0.0
            for at in range(np.uint64(cuts[row, cell]), np.uint64(cuts[row, cell + 1])):
                weight += weights[row, at]
                moment += weights[row, at] * values[row, at]
            low, high = edges[row, cell], edges[row, cell + 1]
            sums[row, cell], means[row, cell] = weight, min(max(moment / weight, low), high) if weight > 0 else high


@kernel
def invert_within(cumulative: Array, columns: Array, level: float, out: Array) -> None:
    """The place along the widening pairs of fractional `columns` at which they hold `level` of each row's weight."""
    for row in range(len(out)):
        below, before = cumulative[row], 0.0
        for i in range(columns.shape[1]):
            within = _at(below, columns[0, i]) - _at(below, columns[1, i]) - level * below[-1]
            out[row] = i - within / (within - before) if within > before else i
            if within >= 0:
                break
            before = within


@kernel
def _at(row: Array, column: float) -> float:
    whole = min(int(column), row.size - 2)
    return row[whole] + (column - whole) * (row[whole + 1] - row[whole])
