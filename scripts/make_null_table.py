"""Simulates the table from which `symmetric_weibull` takes its p-values for independent draws.

    python scripts/make_null_table.py

It takes a few minutes. Run it again whenever that distribution's estimator changes.
"""

import json

import numpy as np

from scenefit.stats import null
from scenefit_builtins.distributions.symmetric_weibull import NULL_TABLE, SymmetricWeibull

GAMMAS = [0.15, 0.25, 0.35, 0.45, 0.55, 0.7, 0.85, 1, 1.2, 1.5, 2, 3, 8]
SIZES = [20, 50, 100, 300, 1000, 5000]
RUNS = 4000


def quantiles(gamma, n):
    params = {"mu": np.array(0.0), "beta": np.array(1.0), "gamma": np.array(gamma)}
    rng = np.random.default_rng([round(100 * gamma), n])
    return null.simulated(SymmetricWeibull(), params, n, RUNS, rng).a2.round(4).tolist()


if __name__ == "__main__":
    a2 = [[quantiles(gamma, n) for n in SIZES] for gamma in GAMMAS]
    NULL_TABLE.write_text(json.dumps({"gamma": GAMMAS, "n": SIZES, "p_values": null.LEVELS.tolist(), "a2": a2}) + "\n")
