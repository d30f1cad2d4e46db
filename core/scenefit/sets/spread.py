"""The scales against which a difference between two sets is judged."""

import numpy as np

from scenefit.tables import Array


def pooled_sd(a: Array, b: Array) -> Array:
    """The spread between scenes within a set, which is the unit of effects, margins and balance."""
    return np.sqrt((a.var(axis=0, ddof=1) + b.var(axis=0, ddof=1)) / 2)


def rounding(a: Array, b: Array) -> Array:
    """How far single-precision filters can set apart values that are equal in truth."""
    return 1e-6 * np.maximum(np.abs(a).max(axis=0), np.abs(b).max(axis=0))
