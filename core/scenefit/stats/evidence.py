"""What a test and its standard errors come to, however they were reached."""

from dataclasses import dataclass

import numpy as np

from scenefit.stats.likelihood import SMALL_STEP, Model
from scenefit.stats.parameters import Params
from scenefit.tables import Array


@dataclass(frozen=True)
class Evidence:
    """A test of a family and the errors of a fit, for each row of a stack. NaN stands where no honest value exists.

    Attributes
    ----------
    p_value : ndarray
        For the hypothesis that the family is the true one.
    stderr : dict of ndarray
        Of each reported quantity.
    units : ndarray
        The effective number of independent units behind these. An interval has one degree of freedom fewer.
    note : list of str
        Why something is missing.
    """

    p_value: Array
    stderr: Params
    units: Array
    note: list[str]


def reported(model: Model, params: Params) -> Params:
    """The estimated parameters, and what the distribution derives from them."""
    return {name: params[name] for name in model.distribution.estimated} | model.distribution.derived(params)


def in_reported_units(model: Model, steps: Array) -> Params:
    """Turn small changes in the parameters into changes in each reported quantity, by the delta method.

    `steps` has the shape (rows, parameters, changes), and each result the shape (rows, changes).
    """
    if not model.distribution.estimated:
        return {}
    nudged = reported(model, model.nudged(SMALL_STEP))
    values = np.array(list(nudged.values()))  # Of shape (quantities, 1 + parameters, rows).
    slopes = (values[:, 1:] - values[:, :1]) / SMALL_STEP
    changes = slopes.transpose(2, 0, 1) @ steps
    return dict(zip(nudged, changes.transpose(1, 0, 2), strict=True))


def shortened(numbers: Array) -> Array:
    """Round to seven digits, for figures that come of float32 sums or of bins. A store cannot compress further noise.

    Unlike a cast to float32, this keeps the range of float64, which a small p-value needs.
    """
    fraction, exponent = np.frexp(numbers)
    return np.ldexp(fraction.astype(np.float32), exponent, dtype=float)
