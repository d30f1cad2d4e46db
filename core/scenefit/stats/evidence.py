"""What a test and its standard errors come to, however they were reached."""

from dataclasses import dataclass

import numpy as np

from scenefit.stats.likelihood import SMALL_STEP, Model
from scenefit.stats.parameters import Params
from scenefit.tables import Array


@dataclass(frozen=True)
class Evidence:
    """One value a row. NaN stands where no honest value exists, and `note` says why."""

    p_value: Array
    stderr: Params
    units: Array
    """The effective number of independent units behind these."""
    note: list[str]


def reported(model: Model, params: Params) -> Params:
    """The estimated parameters, and what the distribution derives from them."""
    return {name: params[name] for name in model.distribution.estimated} | model.distribution.derived(params)


def in_reported_units(model: Model, steps: Array) -> Params:
    """Small changes in the parameters, of shape (rows, parameters, any), as changes in each reported quantity."""
    nudged = reported(model, model.nudged(SMALL_STEP))
    return {name: np.einsum("pk,kpa->ka", (at[1:] - at[0]) / SMALL_STEP, steps) for name, at in nudged.items()}
