"""The last steps of the search for a family whose density comes to a sharp peak at `loc`, as Laplace's does.

Its likelihood has a corner or a cusp at every value, and the highest is at one of them. Newton's method ends nearby.
"""

from dataclasses import replace

import numpy as np

from scenefit import Array, Distribution, Params
from scenefit.stats import likelihood
from scenefit.stats.parameters import as_columns, chosen
from scenefit.stats.sample import Sample

NEIGHBOURS = 128
"""How many values on each side of `loc` are tried in its place, in each round."""
FAR_CELLS = 512
MOST_ROUNDS = 20


def settled(family: Distribution, sample: Sample, found: Params) -> Params:
    """`found`, with each sharp peak moved to the likeliest of the values around it.

    A scale of zero marks a row whose peak is a pole, which makes the likelihood infinite on any value.
    """
    if sample.rounded:
        return found
    offsets = 1e-5 * np.array([0, -1, 1, -2, 2])
    heights = family.logpdf(found["loc"][:, None] + found["scale"][:, None] * offsets, as_columns(found))
    # Twice as far from a smooth peak, the density has dropped four times as much. From a corner, twice as much.
    drops = heights[:, :1] - heights[:, 1:]
    is_sharp = drops[:, 2] + drops[:, 3] < 2.5 * (drops[:, 0] + drops[:, 1])

    may_move = np.ones(len(sample), bool) if sample.symmetric is None else ~sample.symmetric
    if sample.noise_floor is not None:  # The floor hides the values on which a peak could sit.
        may_move &= np.abs(found["loc"]) >= sample.noise_floor
    rows = may_move & is_sharp & (drops[:, 1] > 1e-9) & (sample.edges is None)
    found = {name: values.copy() for name, values in found.items()}
    for row in np.flatnonzero(rows)[:, None]:
        for name, value in _on_best_value(family, sample.rows(row), chosen(found, row)).items():
            found[name][row] = value
    return found | {"scale": np.where(may_move & (heights[:, 0] == np.inf), 0, found["scale"])}


def _on_best_value(family: Distribution, sample: Sample, p: Params) -> Params:
    """One row's parameters, from trying its values as `loc` and fitting the others again, in turn."""
    size = sample.values.shape[1]
    for _ in range(MOST_ROUNDS):
        middle = sample.values[0].searchsorted(p["loc"][0])
        near = np.arange(max(middle - NEIGHBOURS, 0), min(middle + NEIGHBOURS, size))
        trials = p | {"loc": sample.values[0, near, None]}
        cells = _sharp_near(sample, near)
        best = trials["loc"][(likelihood.pointwise(family, cells, trials)[:, 0] @ cells.weights[0]).argmax()]
        if best == p["loc"]:
            break
        p = p | {"loc": best}
    return likelihood.maximise(family, _sharp_near(sample, near), p, held="loc")


def _sharp_near(sample: Sample, near: Array) -> Sample:
    """A row in cells that keep the columns `near` the peak apart, and widen with the distance from them."""
    size = sample.values.shape[1]
    if size <= 4 * FAR_CELLS:
        return sample
    distances = np.geomspace(1, size, FAR_CELLS // 2).astype(int)
    cuts = np.concatenate([near, near[0] - distances, near[-1] + distances, sample.cuts(FAR_CELLS)[0]])
    return replace(sample.merged(np.unique(np.clip(cuts, 0, size))[None]), fine=True)
