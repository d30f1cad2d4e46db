"""A scene's row: what its fits say about the pool of directions, and about the directions one by one."""

import math

import numpy as np

from scenefit import Array
from scenefit.stats.fits import fits_table
from scenefit.tables import Cell
from scenefit_builtins.analyses.fit.analysis import Fitted
from scenefit_builtins.analyses.fragmentation.classes import CLASSES, MODELS

ESTIMATES = {
    "symmetric_weibull": {name: name for name in ("beta", "beta_se", "gamma", "gamma_se", "flat_fraction")},
    "power_law": {"delta": "delta"},
    "weibull_mixture": {"mixture_weight": "weight", "mixture_scale_ratio": "scale_ratio"},
}
"""By distribution, the columns of `scenes` that it fills and their names in `fits`."""

COLUMN_DOCS = {
    "class": f"One of {', '.join(f'`{name}`' for name in CLASSES)}.",
    "reason": "Why the scene has that class.",
    "beta": "The Weibull's width β, for all directions pooled, in the feature's unit.",
    "beta_se": "Its standard error.",
    "gamma": "The Weibull's shape γ, for all directions pooled.",
    "gamma_se": "Its standard error.",
    "flat_fraction": "The share of pixels in or beside flat areas, which the fits set aside.",
    "peak_share": "The share of the gradient's energy that lies in narrow spectral peaks.",
    "delta": "The exponent δ of the pool's power-law tails.",
    "<model>_misfit": "A²/n of the pool, for `weibull`, `power_law`, `normal` and, where it was fitted, `mixture`.",
    "<model>_p_value": "Of the hypothesis that the model holds exactly.",
    "<model>_p_adjusted": "That p-value, adjusted for the false discovery rate over the scenes that have one.",
    "<model>_accepted": "Whether the model is accepted for the pool. Empty if undecided.",
    "mixture_weight": "The share of the mixture's narrower part.",
    "mixture_scale_ratio": "The wider part's β over the narrower's.",
    "directions_accepted": "The share of directions in which the Weibull is accepted. Empty if all are undecided.",
    "directions_undecided": "The share of directions in which it is neither accepted nor rejected.",
    "gamma_min": "The least γ of any direction.",
    "gamma_max": "The greatest γ of any direction.",
    "beta_ratio": "The greatest β of any direction over the least.",
    "beta_direction": "The direction of the greatest β, in degrees: 0 is rightward and 90 upward.",
}


def of_pool(fitted: Fitted) -> dict[str, Cell]:
    """Every model has its columns, which stay empty if it was not fitted. The pool is the last row of its stack."""
    pools = {each.type: fits for _, each, fits in fitted if fits.labels[-1]["direction"] is None}
    estimates: dict[str, Cell] = {}
    tests: dict[str, Cell] = {}
    for kind, model in MODELS.items():
        fits = pools.get(kind)
        for column, name in ESTIMATES.get(kind, {}).items():
            estimates[column] = float(fits_table([fits])[name][-1]) if fits else math.nan
        for name in ("misfit", "p_value"):
            tests[f"{model}_{name}"] = float(getattr(fits, name)[-1]) if fits else math.nan
        tests[f"{model}_accepted"] = fits.accepted[-1] if fits else None
    return estimates | tests


def by_direction(fitted: Fitted) -> Array:
    """The Weibull's β and γ in each direction, and its acceptance as 1, 0 or NaN."""
    weibulls = [fits for _, each, fits in fitted if each.type == "symmetric_weibull"]
    stacks = [[fits.params["beta"], fits.params["gamma"], np.array(fits.accepted, float)] for fits in weibulls]
    return np.hstack(stacks)[:, :-1]


def of_directions(angles: Array, beta: Array, gamma: Array, accepted: Array) -> dict[str, Cell]:
    names = "directions_accepted", "directions_undecided", "gamma_min", "gamma_max", "beta_ratio", "beta_direction"
    fitted = np.isfinite(beta)
    if not fitted.any():
        return dict.fromkeys(names, math.nan)
    angles, beta, gamma = angles[fitted], beta[fitted], gamma[fitted]
    share = np.mean(accepted == 1) if np.isfinite(accepted).any() else math.nan
    values = share, np.isnan(accepted).mean(), gamma.min(), gamma.max(), beta.max() / beta.min(), angles[beta.argmax()]
    return dict(zip(names, map(float, values), strict=True))
