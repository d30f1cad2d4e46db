"""One test of whether sets differ in any of their statistics, by shuffling the independent units among the sets.

A unit keeps all its statistics when it moves, so the test allows for their correlation: ten copies of one statistic
cost no more power than one.

References
----------
Pesarin, F. and Salmaso, L. (2010). Permutation Tests for Complex Data. Wiley.

Phipson, B. and Smyth, G. K. (2010). Permutation p-values should never be zero. Statistical Applications in Genetics and
Molecular Biology 9, article 39.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from scenefit.sets.mean_tests import fisher_f, welch_f
from scenefit.tables import Array

SHUFFLES = 9_999
SHUFFLES_OF_MANY, MANY_UNITS = 999, 2_000
"""Time grows with units × shuffles. 999 shuffles still give a p-value of 0.05 to within 0.007."""
BATCH_CELLS = 1_000_000
"""Shuffles are made in batches whose arrays hold about this many numbers, so that memory stays flat."""
LEAST_VARIANCE = 1e-12
"""Of standardised values. It keeps F finite where a shuffle leaves no spread within the sets."""
LEAST_P_VALUE = 1e-100
"""Far beyond what any shuffle gives, and still well within what a float holds."""


@dataclass(frozen=True)
class OverallTest:
    """The outcome of `overall_test`.

    Parameters
    ----------
    p_value : float
        Of the hypothesis that the sets have the same means.
    smallest_p : float
        The least that the p-value could have been, with so many units and shuffles.
    shuffles : int
        How many were made.
    """

    p_value: float
    smallest_p: float
    shuffles: int


def overall_test(sets: Sequence[Array], paired: bool, rng: np.random.Generator) -> OverallTest:
    """Test whether sets differ at all.

    Each arrangement of the units gives each statistic an F. The largest F finds a difference in one statistic, and the
    sum finds small differences in many. An arrangement is as extreme as the more extreme of its two ranks, and the
    p-value is the share of arrangements that are at least as extreme as the real one.

    Parameters
    ----------
    sets : sequence of ndarray
        For each set, a row a unit and a column a statistic. NaN is missing. Every statistic must vary.
    paired : bool
        Whether row i is the same unit in every set. Its values then change places only with each other.
    rng : numpy.random.Generator
        For the shuffles.

    Returns
    -------
    OverallTest

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> a, b, c = rng.normal(size=(3, 30, 4))
    >>> overall_test([a, b, c + 2], paired=False, rng=rng).p_value
    0.0001
    """
    sizes = [len(values) for values in sets]
    shuffles = SHUFFLES if sum(sizes) <= MANY_UNITS else SHUFFLES_OF_MANY
    batches = _paired_f(sets, shuffles, rng) if paired else _unpaired_f(sets, shuffles, rng)
    largest, total = np.concatenate([[f.max(axis=1), f.sum(axis=1)] for f in batches], axis=1)

    ranks = np.array([_count_at_least(largest), _count_at_least(total)])
    # The less extreme rank, scaled to lie below 1, only breaks ties.
    combined = ranks.min(axis=0) + ranks.max(axis=0) / (shuffles + 2)
    p_value = float(np.mean(combined <= combined[0]))
    return OverallTest(p_value, max(chance_of_cleanest_split(sizes, paired), 1 / (shuffles + 1)), shuffles)


def chance_of_cleanest_split(sizes: Sequence[int], paired: bool) -> float:
    """The chance that a shuffle gives the real sets again, under whatever names. No p-value can be smaller.

    Examples
    --------
    >>> round(chance_of_cleanest_split([3, 3], paired=False), 6), chance_of_cleanest_split([5, 5], paired=True)
    (0.1, 0.0625)
    """
    if paired:
        return math.factorial(len(sizes)) ** (1.0 - sizes[0])
    log_arrangements = math.lgamma(sum(sizes) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    log_renamings = sum(math.lgamma(equally_large + 1) for equally_large in Counter(sizes).values())
    return math.exp(log_renamings - log_arrangements)


def _count_at_least(scores: Array) -> Array:
    """For each score, how many are as large or larger, itself included."""
    # Renaming the sets changes a score only by rounding, which must not break the tie.
    return scores.size - np.searchsorted(np.sort(scores), scores * (1 - 1e-9))


def _unpaired_f(sets: Sequence[Array], shuffles: int, rng: np.random.Generator) -> Iterator[Array]:
    """Give F in batches, with a row an arrangement and a column a statistic. The real arrangement comes first.

    Shuffling evens out the sets' spreads, so Fisher's F suits the shuffles. But a small set with a wide spread inflates
    the real arrangement's. That one therefore gets Welch's F wherever it is the more cautious. For two sets of one
    size the two are the same number, and the test stays exact.
    """
    # Sorting makes the p-value independent of the order in which the scenes were listed.
    values = np.concatenate([each[np.lexsort(each.T)] for each in sets])
    known = np.isfinite(values)
    values = np.where(known, (values - np.nanmean(values, axis=0)) / np.nanstd(values, axis=0), 0)
    powers = np.hstack([known, values, values**2])

    real = np.repeat(np.arange(len(sets)), [len(each) for each in sets])
    two_of_one_size = len(sets) == 2 and len(sets[0]) == len(sets[1])
    for batch, arrangements in enumerate(_arrangements(real, shuffles, len(sets) * powers.shape[1], rng)):
        # One matrix product adds up a set's members, for every arrangement and statistic at once.
        totals = np.array([(arrangements == number).astype(float) @ powers for number in range(len(sets))])
        counts, sums, squares = np.split(totals, 3, axis=-1)
        with np.errstate(divide="ignore", invalid="ignore"):
            means = sums / counts
            variances = np.maximum((squares - sums * means) / (counts - 1), LEAST_VARIANCE)
            f, df = fisher_f(counts, means, variances)
            if batch == 0 and not two_of_one_size:
                f = np.minimum(f, _equally_rare_f(*welch_f(counts, means, variances), df, len(sets)))
        # A shuffle can leave a set with too few values of a statistic to say anything.
        yield np.where((counts >= 2).all(axis=0), f, 0)


def _equally_rare_f(f: Array, df: Array, other_df: Array, set_count: int) -> Array:
    """The F on `other_df` degrees of freedom that has the same p-value as `f` on `df`."""
    # 1 / F is an F too, with its degrees of freedom swapped. Its lower tail keeps the digits of tiny p-values.
    p_value = special.fdtrc(set_count - 1, df, f)
    return 1 / special.fdtri(other_df, set_count - 1, p_value.clip(min=LEAST_P_VALUE))


def _paired_f(sets: Sequence[Array], shuffles: int, rng: np.random.Generator) -> Iterator[Array]:
    """As `_unpaired_f`, with the F of repeated measures. A unit counts where it has a value in every set."""
    values = np.stack(sets, axis=1)
    units, set_count, statistics = values.shape
    within_unit = values - values.mean(axis=1, keepdims=True)
    complete_units = np.isfinite(within_unit[:, 0]).sum(axis=0)
    # No shuffle changes the sum of squares within units. With that scaled to 1, the sets explain a share of it.
    within_unit = np.nan_to_num(within_unit / np.sqrt(np.nansum(within_unit**2, axis=(0, 1))))
    rows = within_unit.reshape(-1, statistics)

    real = np.tile(np.arange(set_count), (units, 1))
    for arrangements in _arrangements(real, shuffles, set_count * statistics, rng):
        sums = np.array([(arrangements == number).astype(float) @ rows for number in range(set_count)])
        explained = np.sum(sums**2, axis=0) / complete_units
        yield (complete_units - 1) * explained / np.maximum(1 - explained, LEAST_VARIANCE)


def _arrangements(real: Array, shuffles: int, other_cells: int, rng: np.random.Generator) -> Iterator[Array]:
    """Give the `real` set numbers, and then batches of them shuffled along the last axis, each as one flat row.

    `other_cells` is how many numbers the caller works out for each arrangement.
    """
    yield real.reshape(1, -1)
    batch = max(BATCH_CELLS // (real.size + other_cells), 1)
    for done in range(0, shuffles, batch):
        copies = np.repeat(real[None], min(batch, shuffles - done), axis=0)
        yield rng.permuted(copies, axis=-1, out=copies).reshape(len(copies), -1)
