"""Finds out whether one family of distributions contains another, so that nobody has to declare it."""

from dataclasses import replace

import numpy as np

from scenefit.stats import likelihood
from scenefit.stats.likelihood import Model
from scenefit.stats.parameters import Params, chosen
from scenefit.stats.sample import Sample
from scenefit.tables import Array

CLOSE_IMITATION = 0.02
"""One family is within another if that one can take their difference in log density down to this share."""
LEAST_PROGRESS = 0.02
"""A round that takes less than this share off the difference shows that the search has come as near as it will."""
MOST_ROUNDS = 30


def can_imitate(model: Model, target: Array, cells: Sample, row: int) -> bool:
    """Whether some member of the `model`'s family has the log likelihoods `target`, which another has in that `row`.

    If so the other family is nested in this one, or is a limit of it. Trying it out serves any pair of families, those
    of plugins and SciPy too. The search is for least squares, by Gauss and Newton's method.
    """
    only = np.array([row])
    family, cells, target = model.distribution, cells.rows(only), target[row]
    model = Model(family, chosen(model.params, only), model.spread[only], model.free[only])
    start = likelihood.pointwise(family, cells, model.params)[0]
    # Far out in a tail that only one of them has, the difference is vast and would throw the first steps off.
    root_weights = np.sqrt(cells.weights[0] * np.exp(-np.abs(start - target)))

    def misses(trials: Params) -> Array:
        return (target - likelihood.pointwise(family, cells, trials)[:, 0]) * root_weights

    at_first = distance = np.linalg.norm((target - start) * root_weights)
    for _ in range(MOST_ROUNDS):
        nudged = misses(model.nudged(likelihood.SMALL_STEP))
        if not np.isfinite(nudged).all():
            return False
        slopes = (nudged[0] - nudged[1:]).T / likelihood.SMALL_STEP
        step = np.linalg.lstsq(slopes, nudged[0], rcond=1e-7)[0]
        step /= max(np.abs(step).max(), 1)  # Trust none beyond a step of one.
        trials = model.moved(likelihood.STRIDES[:, None, None] * step)
        distances = np.nan_to_num(np.linalg.norm(misses(trials), axis=1), nan=np.inf)
        nearest = distances.argmin()
        if distances[nearest] <= CLOSE_IMITATION * at_first:
            return True
        if distances[nearest] > (1 - LEAST_PROGRESS) * distance:
            return False
        moved = {name: trials[name][nearest] for name in family.estimated}
        model, distance = replace(model, params=model.params | moved), distances[nearest]
    return False
