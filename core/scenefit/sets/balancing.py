"""Chooses equally many rows of several arrays, so that the means and spreads of their columns agree.

The search starts from a random choice and exchanges one row at a time. So the subsets stay as like their whole sets as
balance allows, and another seed gives another choice.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from scenefit.tables import Array

SPREAD_WEIGHTS = (0.3, 0.1, 0.0)
"""Of the squares against the values. Each is tried only if the one before left the means too far apart."""
REWEIGHTINGS = 8
"""Rounds in which the statistics that are still far apart get more weight."""
MOST_SHAKES, NEAR_MISS = 30, 2.0
"""How often a search is shaken and tried again, while it misses by less than this many tolerances."""
EXCHANGES_OF_ALL_SHAKES = 50_000
"""Large sets get fewer shakes. Each costs more, and with so many exchanges to choose from they seldom get stuck."""
CHOSEN_CANDIDATES, OTHER_CANDIDATES = 128, 512
"""How many chosen rows, and how many others, are weighed against each other for one exchange."""
PATIENCE = 6
"""Where the candidates are only a sample, each set gets this many fruitless turns before the search ends."""
AIM, CLOSE_ENOUGH = 0.4, 0.02
"""As shares of the tolerance: what the search tries hard to reach, and where it stops improving."""
MOST_STARTS, ROWS_OF_ALL_STARTS = 40, 250
"""Small subsets soon come to where no one exchange helps, so they get more random starts than large ones."""
SHRINK = 0.75
"""The step by which `size_that_balances` goes down. Halving could pass over the sizes that work."""


def pooled_sd(sets: Sequence[Array]) -> Array:
    """For each column, the root mean square of the sets' standard deviations."""
    return np.sqrt(np.mean([values.var(axis=0, ddof=1) for values in sets], axis=0))


def balance_unit(whole: Sequence[Array], chosen: Sequence[Array]) -> Array:
    """The sd in which balance is judged. An outlier that was not chosen widens the whole sets', and must not count."""
    return np.minimum(pooled_sd(whole), pooled_sd(chosen))


def balanced_subsets(sets: Sequence[Array], n: int, tolerance: float, seed: int) -> list[Array]:
    """Choose `n` rows of each set.

    Parameters
    ----------
    sets : sequence of ndarray
        A row a scene and a column a statistic. All are finite, and every column varies within some set.
    n : int
        How many rows to choose from each.
    tolerance : float
        The largest difference between two subsets' means that counts as balanced, in `balance_unit`.
    seed : int
        For the random starts.

    Returns
    -------
    list of ndarray of int
        For each set, the positions of the chosen rows, ascending. It is the best choice found, balanced or not.

    Examples
    --------
    >>> a, b = np.array([[1.0], [2], [4], [9]]), np.array([[-5.0], [2], [4], [20]])
    >>> [rows.tolist() for rows in balanced_subsets([a, b], n=2, tolerance=0.1, seed=0)]
    [[1, 2], [1, 2]]
    """
    rng = np.random.default_rng(seed)
    searches = []
    for _ in range(int(np.clip(ROWS_OF_ALL_STARTS // n, 1, MOST_STARTS))):
        searches.append(_Search(sets, n, tolerance, rng).run())
        if searches[-1].least_gap < AIM * tolerance:
            break
    return min(searches, key=lambda search: search.least_gap).best


def size_that_balances(sets: Sequence[Array], failed: int, tolerance: float, seed: int) -> int | None:
    """Find a size that `balanced_subsets` balances with this seed, where the size `failed` did not.

    It is about the largest below that. Failing one, it is a larger size: the means of a very few rows can be set only
    in coarse steps. None if no size was found.
    """
    smaller = _largest_size_between(sets, 2, failed, tolerance, seed)
    return smaller or _largest_size_between(sets, failed + 1, min(map(len, sets)) + 1, tolerance, seed)


def _largest_size_between(sets: Sequence[Array], least: int, too_many: int, tolerance: float, seed: int) -> int | None:
    """Each size gets only the first of the starts that `balanced_subsets` makes, so what works here works there."""

    def balances(n: int) -> bool:
        return _Search(sets, n, tolerance, np.random.default_rng(seed)).run().least_gap <= tolerance

    works = int(too_many * SHRINK)
    while works >= least and not balances(works):
        too_many, works = works, int(works * SHRINK)
    if works < least:
        return None
    # Bisect until the size is known to within a twentieth.
    while too_many - works > max(works // 20, 1):
        middle = (works + too_many) // 2
        works, too_many = (middle, too_many) if balances(middle) else (works, middle)
    return works


class _Search:
    """The search from one random start.

    Attributes
    ----------
    least_gap : float
        The largest difference of means in the `best` choice.
    """

    def __init__(self, sets: Sequence[Array], n: int, tolerance: float, rng: np.random.Generator) -> None:
        self._sets, self._n, self._tolerance, self._rng = sets, n, tolerance, rng
        self._whole_sd = pooled_sd(sets)
        # Each set's rows in some order. The first n are the chosen.
        self._orders = [rng.permutation(len(values)) for values in sets]
        self._best_orders, self.least_gap = self._orders, np.inf
        self._sees_all = n <= CHOSEN_CANDIDATES and max(map(len, sets)) - n <= OTHER_CANDIDATES

    @property
    def best(self) -> list[Array]:
        """The best choice so far."""
        return [np.sort(order[: self._n]) for order in self._best_orders]

    def run(self) -> "_Search":
        """Search, with ever less care for the spreads while the means are too far apart."""
        for spread_weight in SPREAD_WEIGHTS:
            # The chosen rows' mean and sd move as they are exchanged, so a second pass starts from the new ones.
            for _ in range(2):
                scores = self._standardised()
                self._exchange([np.hstack([z, spread_weight * z**2]) if spread_weight else z for z in scores])
            if self._note_gaps().max(initial=0) < AIM * self._tolerance:
                return self

        self._polish()
        # A near miss is often only a local minimum, and a few random exchanges lead out of it.
        possible_exchanges = sum(self._n * (len(values) - self._n) for values in self._sets)
        for _ in range(min(MOST_SHAKES, EXCHANGES_OF_ALL_SHAKES // (possible_exchanges + 1))):
            if not self._tolerance < self.least_gap < NEAR_MISS * self._tolerance:
                break
            self._shake_best()
            self._polish()
        return self

    def _polish(self) -> None:
        """Exchanges lower the sum of squared gaps, but the largest counts. So weigh the statistics by their gaps."""
        weights = np.ones(self._whole_sd.size)
        for _ in range(REWEIGHTINGS):
            self._exchange([z * weights for z in self._standardised()])
            gaps = self._note_gaps()
            if self.least_gap < AIM * self._tolerance:
                return
            weights *= np.sqrt(0.5 + gaps / gaps.mean())
            weights /= weights.mean()

    def _shake_best(self) -> None:
        """Go back to the best choice, and make one random exchange in each set."""
        self._orders = [order.copy() for order in self._best_orders]
        for order in self._orders:
            if len(order) > self._n:
                leaves, enters = self._rng.integers(self._n), self._rng.integers(self._n, len(order))
                order[[leaves, enters]] = order[[enters, leaves]]

    def _chosen(self, sets: Sequence[Array]) -> list[Array]:
        return [values[order[: self._n]] for values, order in zip(sets, self._orders, strict=True)]

    def _standardised(self) -> list[Array]:
        """All rows, less the chosen rows' mean and over `balance_unit`."""
        chosen = self._chosen(self._sets)
        # Chosen rows that happen to be all alike must not make a column's weight infinite.
        sd = np.clip(pooled_sd(chosen), self._whole_sd * 1e-6, self._whole_sd)
        centre = np.concatenate(chosen).mean(axis=0)
        return [(values - centre) / sd for values in self._sets]

    def _note_gaps(self) -> Array:
        """Give each column's largest difference of means, and keep the choice if it is the best so far."""
        gaps = np.ptp([rows.mean(axis=0) for rows in self._chosen(self._standardised())], axis=0)
        if gaps.max(initial=0) < self.least_gap:
            self._best_orders = [order.copy() for order in self._orders]
            self.least_gap = float(gaps.max(initial=0))
        return gaps

    def _exchange(self, features: list[Array]) -> None:
        """Let the sets take turns to make the one exchange that brings their mean `features` nearest to the others'."""
        n, set_count = self._n, len(features)
        sums = np.array([rows.sum(axis=0) for rows in self._chosen(features)])
        fruitless_turns = 0
        for turn in itertools.cycle(range(set_count)):
            is_close = np.ptp(sums, axis=0).max(initial=0) / n <= CLOSE_ENOUGH * self._tolerance
            if is_close or fruitless_turns >= set_count * (1 if self._sees_all else PATIENCE):
                return
            mean_of_others = (sums.sum(axis=0) - sums[turn]) / (set_count - 1)
            change = self._best_exchange(features[turn], self._orders[turn], sums[turn] - mean_of_others)
            if change is None:
                fruitless_turns += 1
            else:
                sums[turn] += change
                fruitless_turns = 0

    def _best_exchange(self, features: Array, order: Array, excess: Array) -> Array | None:
        """Make the exchange in `order` that most shortens the vector `excess`, if any does, and give its change."""
        if len(order) == self._n:
            return None
        inside = self._some(self._n, CHOSEN_CANDIDATES)
        outside = self._n + self._some(len(order) - self._n, OTHER_CANDIDATES)
        without, added = excess - features[order[inside]], features[order[outside]]
        # |u + v|² = |u|² + 2 u·v + |v|², so one matrix product weighs every exchange.
        squared_lengths = np.vecdot(without, without)[:, None] + 2 * without @ added.T + np.vecdot(added, added)
        leaves, enters = np.unravel_index(squared_lengths.argmin(), squared_lengths.shape)
        shorter = without[leaves] + added[enters]
        if shorter @ shorter >= (1 - 1e-9) * (excess @ excess):  # Rounding alone must not keep the search going.
            return None
        order[[inside[leaves], outside[enters]]] = order[[outside[enters], inside[leaves]]]
        return shorter - excess

    def _some(self, count: int, most: int) -> Array:
        return np.arange(count) if count <= most else self._rng.integers(count, size=most)
