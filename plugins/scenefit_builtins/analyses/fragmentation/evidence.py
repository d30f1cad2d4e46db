"""A scene's row: what its fits say about the pool of directions, and about the directions one by one."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from scenefit import Array
from scenefit.interfaces.presenting import Column
from scenefit.stats.fits import Fits
from scenefit.stats.gaps import Gaps
from scenefit.tables import Cell
from scenefit_builtins.analyses.fit.headlines import SHARES
from scenefit_builtins.analyses.fragmentation.classes import CLASSES, MODELS, SINGLE_MODELS
from scenefit_builtins.display_names import worded

POOL = -1
"""The pool is the last row of its stack."""
OF_DIRECTIONS = "directions_accepted", "directions_undecided", "gamma_min", "gamma_max", "beta_ratio", "beta_direction"


def of_pool(fits: Sequence[Fits]) -> dict[str, Cell]:
    """Give the columns about the pool. Every model has its columns, which stay empty if it was not fitted."""
    by_model = {MODELS[each.distribution.type]: each for each in fits if each.distribution.type in MODELS}
    weibull, mixture = by_model["weibull"], by_model.get("mixture")
    cells: dict[str, Cell] = {"fit_status": weibull.status[POOL]}
    for name in ("beta", "gamma"):
        cells[name], cells[f"{name}_se"] = float(weibull.params[name][POOL]), float(weibull.stderr[name][POOL])
    cells["flat_fraction"] = float(weibull.flat_fraction[POOL])
    cells["floor_fraction"] = float(weibull.floor_fraction[POOL])
    cells["delta"] = float(by_model["power_law"].params["delta"][POOL])
    for name in ("weight", "scale_ratio"):
        cells[f"mixture_{name}"] = float(mixture.params[name][POOL]) if mixture else math.nan
    for model in MODELS.values():
        found = by_model.get(model)
        cells[f"{model}_misfit"] = float(found.misfit[POOL]) if found else math.nan
        cells[f"{model}_p_value"] = float(found.p_value[POOL]) if found else math.nan
        cells[f"{model}_accepted"] = found.accepted[POOL] if found else None
    return cells


def of_tails(gap: Gaps) -> dict[str, Cell]:
    """Give the columns that set the pool's power law against a Weibull on the same tail."""
    figures = {"bits": gap.bits, "low": gap.low, "high": gap.high, "p_value": gap.p_value}
    return {f"power_law_gap_{name}": float(figure[0]) for name, figure in figures.items()}


def by_direction(weibulls: Sequence[Fits]) -> Array:
    """Give three rows, from all the stacks: the Weibull's β and γ in each direction, and its verdict as 1, 0 or NaN."""
    stacks = [[fits.params["beta"], fits.params["gamma"], np.array(fits.accepted, float)] for fits in weibulls]
    return np.hstack(stacks)[:, :POOL]


def of_directions(angles: Array, beta: Array, gamma: Array, accepted: Array) -> Mapping[str, Cell]:
    """Give the columns about the directions one by one."""
    fitted = np.isfinite(beta)
    if not fitted.any():
        return dict.fromkeys(OF_DIRECTIONS, math.nan)
    angles, beta, gamma, undecided = angles[fitted], beta[fitted], gamma[fitted], np.isnan(accepted)
    return {
        "directions_accepted": math.nan if undecided.all() else float(np.mean(accepted == 1)),
        "directions_undecided": float(undecided.mean()),
        "gamma_min": float(gamma.min()),
        "gamma_max": float(gamma.max()),
        "beta_ratio": float(beta.max() / beta.min()),
        "beta_direction": float(angles[beta.argmax()]),
    }


def described(unit: str) -> dict[str, Column]:
    """Say what the columns hold, for a feature in this `unit`."""

    def detail(label: str, meaning: str, unit: str = "") -> Column:
        return Column(label, meaning, unit, kind="detail", main=False)

    columns = {
        "class": Column("class", "The first of the study's classes whose rule holds.", kind="category", levels=CLASSES),
        "gamma": Column(
            "shape γ",
            "The symmetric Weibull's shape, for all directions pooled: 2 is the normal, 1 the Laplace, and "
            "less means sparser edges. Empty if there is no fit.",
            kind="positive",
        ),
        "beta": Column("width β", "The symmetric Weibull's width, for all directions pooled.", unit, "positive"),
        "beta_ratio": Column("anisotropy", "The greatest β of any direction over the least.", kind="positive"),
        "reason": detail("reason", "Why the scene has its class."),
        "fit_status": detail("status of the fit", "`ok`, or why the Weibull has no estimates for the pool."),
        "gamma_se": detail("standard error of γ", "For this layout of the scene, with its detail drawn again."),
        "beta_se": detail("standard error of β", "For this layout of the scene, with its detail drawn again.", unit),
        "delta": Column("tail exponent δ", "The exponent of the pool's power-law tails.", kind="positive", main=False),
        "power_law_gap_bits": Column(
            "power law's gap to the Weibull",
            "How much less likely the pool's tail is under the power law than under a Weibull fitted to that tail. It "
            "is never negative, since the power law is a limit of that Weibull.",
            "bits a value",
            main=False,
        ),
        "power_law_gap_low": detail("lower end of the power law's gap", "Of its 95% interval.", "bits a value"),
        "power_law_gap_high": detail("upper end of the power law's gap", "Of its 95% interval.", "bits a value"),
        "power_law_gap_p_value": detail("p-value of the power law's gap", "Of the hypothesis that there is none."),
        **SHARES,
        "flat_fraction": detail("share of exact zeros", "The share of the responses that are exactly zero."),
        "peak_share": detail("share in spectral peaks", "The share of the gradient's energy in narrow spectral peaks."),
        "mixture_weight": detail("weight of the narrow part", "The share of the mixture's narrower part, if fitted."),
        "mixture_scale_ratio": detail(
            "ratio of the parts' widths", "The mixture's wider β over its narrower, if fitted."
        ),
        "directions_accepted": Column(
            "share of directions accepted",
            "The share of directions in which the Weibull is accepted. Empty if all are undecided.",
            main=False,
        ),
        "directions_undecided": detail("share of directions undecided", "Where it is neither accepted nor rejected."),
        "gamma_min": detail("least γ", "The least γ of any direction."),
        "gamma_max": detail("greatest γ", "The greatest γ of any direction."),
        "beta_direction": detail("direction of the greatest β", "0 is rightward and 90 upward.", "degrees"),
    }
    for model in MODELS.values():
        name, absent = worded(model), "" if model in SINGLE_MODELS else " Empty where the class did not need it."
        columns |= {
            f"{model}_misfit": detail(f"misfit of the {name}", f"A²/n, for the pool.{absent}"),
            f"{model}_p_value": detail(f"p-value of the {name}", f"Of the hypothesis that it holds exactly.{absent}"),
            f"{model}_accepted": detail(f"{name} accepted", f"For the pool. Empty if undecided.{absent}"),
        }
    for model in SINGLE_MODELS:
        meaning = "Adjusted for the false discovery rate, over the scenes that have a p-value."
        columns[f"{model}_p_adjusted"] = detail(f"adjusted p-value of the {worded(model)}", meaning)
    return columns
