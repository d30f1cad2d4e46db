"""Chooses two subsets with like means and spreads, by exchanging one scene at a time."""

import numpy as np

from scenefit.sets.spread import pooled_sd, rounding
from scenefit.tables import Array

SPREAD_WEIGHTS = (0.3, 0.1, 0.0)
"""Of the squares against the means. Each is tried only if the one before left the means too far apart."""
CANDIDATES = (128, 512)
"""How many chosen scenes, and how many others, are weighed against each other for one exchange."""
PATIENCE = 12
RESTART_BUDGET, MOST_STARTS = 500, 40
GOOD_ENOUGH = 0.02
"""As a share of the tolerance."""


def balanced_subsets(a: Array, b: Array, n: int, tolerance: float, rng: np.random.Generator) -> tuple[Array, Array]:
    """The positions of `n` rows of `a` and `n` of `b`, ascending.

    Starting at random keeps the subsets as like their sets as balance allows. Small subsets soon come to where no one
    exchange helps, so they get several starts.
    """
    varied = pooled_sd(a, b) > rounding(a, b)
    attempts = []
    for _ in range(min(max(RESTART_BUDGET // n, 1), MOST_STARTS)):
        attempts.append(_attempt(a[:, varied], b[:, varied], n, tolerance, rng))
        if attempts[-1][0] < tolerance:
            break
    _, orders = min(attempts, key=lambda attempt: attempt[0])
    return np.sort(orders[0][:n]), np.sort(orders[1][:n])


def _attempt(a: Array, b: Array, n: int, tolerance: float, rng: np.random.Generator) -> tuple[float, list[Array]]:
    """The largest difference that is left, and each set's rows with the chosen first."""
    orders, whole_sd = [rng.permutation(len(values)) for values in (a, b)], pooled_sd(a, b)

    def standardised() -> list[Array]:
        chosen = a[orders[0][:n]], b[orders[1][:n]]
        sd = np.clip(pooled_sd(*chosen), whole_sd / 100, whole_sd)
        return [(values - np.concatenate(chosen).mean(axis=0)) / sd for values in (a, b)]

    for weight in SPREAD_WEIGHTS:
        for _ in range(2):  # The second time, in the units of what is chosen by then.
            moments = [np.hstack([z, weight * z**2]) if weight else z for z in standardised()]
            _exchange([-moments[0] / n, moments[1] / n], orders, n, GOOD_ENOUGH * tolerance, rng)
        first, second = (z[order[:n]].mean(axis=0) for z, order in zip(standardised(), orders, strict=True))
        if (worst := np.abs(second - first).max(initial=0)) < tolerance / 2:
            break
    return worst, orders


def _exchange(terms: list[Array], orders: list[Array], n: int, goal: float, rng: np.random.Generator) -> None:
    """Shorten the sum of the chosen `terms`. The first `n` of each order are the chosen, and change in place."""
    gap = terms[0][orders[0][:n]].sum(axis=0) + terms[1][orders[1][:n]].sum(axis=0)
    turn = idle = 0
    exhaustive = n <= CANDIDATES[0] and max(map(len, orders)) - n <= CANDIDATES[1]
    while idle < (2 if exhaustive else PATIENCE) and np.abs(gap).max(initial=0) > goal:
        turn, idle = turn + 1, idle + 1
        side, order = terms[turn % 2], orders[turn % 2]
        if len(order) == n:
            continue
        inside, outside = _some(n, CANDIDATES[0], rng), n + _some(len(order) - n, CANDIDATES[1], rng)
        without, added = gap - side[order[inside]], side[order[outside]]
        lengths = np.vecdot(without, without)[:, None] + 2 * without @ added.T + np.vecdot(added, added)
        leaves, enters = np.unravel_index(lengths.argmin(), lengths.shape)
        shorter = without[leaves] + added[enters]
        if shorter @ shorter < (1 - 1e-9) * (gap @ gap):
            order[[inside[leaves], outside[enters]]] = order[[outside[enters], inside[leaves]]]
            gap, idle = shorter, 0


def _some(count: int, most: int, rng: np.random.Generator) -> Array:
    return np.arange(count) if count <= most else rng.integers(count, size=most)
