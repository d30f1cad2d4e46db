"""Runs a family's estimator on a stack of samples, and says where it failed."""

import numpy as np

from scenefit.stats import likelihood
from scenefit.stats.family import Family
from scenefit.stats.parameters import Params
from scenefit.stats.sample import Sample
from scenefit.tables import Array


def estimate_rows(distribution: Family, sample: Sample, rows: Array, estimator: str) -> Params:
    """Estimates for the chosen `rows`, and NaN for the others."""
    params = {name: np.full(len(sample), np.nan) for name in distribution.parameters}
    if rows.any():
        sample = sample.rows(rows)
        estimate = distribution.estimate if estimator == distribution.estimator else distribution.maximum_likelihood
        found = estimate(sample)
        if sample.rounded and estimator == "ml":  # That took intervals for points, so it is only a start.
            usable = outcome(distribution, found) == "ok"
            start = {
                name: np.where(usable, found[name], domain.initial(sample))
                for name, domain in distribution.parameters.items()
            }
            found = likelihood.maximise(distribution, sample, start)
        for name in params:
            params[name][rows] = found[name]
    return params


def outcome(distribution: Family, params: Params) -> Array:
    bound, missing = np.zeros((2, len(next(iter(params.values())))), bool)
    for name, domain in distribution.parameters.items():
        bound = bound | (params[name] <= domain.low) | (params[name] >= domain.high)
        missing = missing | np.isnan(params[name])
    status = np.full(len(bound), "ok", object)
    status[missing] = "no_solution"
    status[bound] = "at_bound"
    return status


def best_of_family(distribution: Family, sample: Sample) -> Params:
    """The maximum likelihood estimates, and NaN where they fail."""
    best = estimate_rows(distribution, sample, np.ones(len(sample), bool), "ml")
    failed = outcome(distribution, best) != "ok"
    return {name: np.where(failed, np.nan, value) for name, value in best.items()}
