"""Runs a family's estimator on a stack of samples, and says where it failed."""

import numpy as np

from scenefit.stats import likelihood
from scenefit.stats.family import Family
from scenefit.stats.parameters import Params
from scenefit.stats.sample import Sample
from scenefit.tables import Array


def maximum_likelihood(distribution: Family, sample: Sample) -> Params:
    """Each row's maximum likelihood estimates, with rounding, the noise floor and fixed parameters allowed for.

    A family's own formula need know of none of these. Where it does not, its answer starts a numeric search.
    """
    found = distribution.maximum_likelihood(sample)
    ignores_floor = not distribution.allows_for_noise_floor and sample.n_censored.any()
    ignores_fixed = not all((found[name] == value).all() for name, value in distribution.fixed.items())
    ignores_rounding = sample.rounded and not distribution.allows_for_rounding
    if not (ignores_rounding or ignores_floor or ignores_fixed):
        return found
    usable, fallback = succeeded(distribution, found), distribution.starting_values(sample)
    start = {name: np.where(usable, found[name], fallback[name]) for name in distribution.parameters}
    return likelihood.maximise(distribution, sample if sample.rounded else sample.condensed, start)


def estimate(distribution: Family, sample: Sample, rows: Array) -> Params:
    """The estimates by the family's `estimator` for the `rows` that a mask picks, and NaN for the others."""
    params = {name: np.full(len(sample), np.nan) for name in distribution.parameters}
    if rows.any():
        part = sample.rows(rows)
        found = (
            maximum_likelihood(distribution, part) if distribution.estimator == "ml" else distribution.estimate(part)
        )
        for name in params:
            params[name][rows] = found[name]
    return params


def succeeded(distribution: Family, params: Params) -> Array:
    """The rows in which every parameter lies inside its domain."""
    return np.logical_and.reduce([domain.contains(params[name]) for name, domain in distribution.parameters.items()])


def outcome(distribution: Family, params: Params) -> Array:
    """Each row's status: "ok", "at_bound" or "no_solution"."""
    status = np.full(len(next(iter(params.values()))), "ok", object)
    if (failed := ~succeeded(distribution, params)).any():
        status[failed] = "no_solution"
        for name, domain in distribution.parameters.items():
            status[(params[name] <= domain.low) | (params[name] >= domain.high)] = "at_bound"
    return status


def best_of_family(distribution: Family, sample: Sample) -> Params:
    """The maximum likelihood estimates, whatever the family's `estimator`, and NaN where they fail."""
    best = maximum_likelihood(distribution, sample)
    found = succeeded(distribution, best)
    return {name: np.where(found, best[name], np.nan) for name in distribution.parameters}
