"""Checks the comparison of models on simulations whose truth is known: its level, its power and its intervals.

python benchmarks/model_comparison.py [RUNS]
"""

import sys

import calibration
import contrast_fields
import numpy as np
from scipy import optimize, stats

import scenefit

NESTED = ["symmetric_weibull", "normal"]
LAPLACE = {"type": "symmetric_weibull", "fixed": {"gamma": 1}}


def beaten(samples, distributions):
    """For each distribution, the share of the samples in which it is worse than the best with p < 0.05."""
    tables = [scenefit.rank(each, distributions).table.sort_index() for each in samples]
    return np.mean([table.gap_p_value < 0.05 for table in tables], axis=0), tables


def covered(tables, truth):
    """The share of the second model's intervals that hold its true gap, where it is not the best itself."""
    rows = [table.iloc[1] for table in tables if table.gap_low.notna().iloc[1]]
    return np.mean([row.gap_low <= truth <= row.gap_high for row in rows])


def gap_of_normal(gamma):
    """In bits, behind the symmetric Weibull with this `gamma`, when that is the truth."""
    truth = stats.gennorm(gamma)
    return (stats.norm(0, truth.std()).entropy() - truth.entropy()) / np.log(2)


def tie_of_normal_and_laplace():
    """The symmetric Weibull that the best normal and the best Laplace distribution describe equally well."""

    def lead(gamma):
        truth = stats.gennorm(gamma)
        return stats.norm(0, truth.std()).entropy() - stats.laplace(0, stats.halfgennorm(gamma).mean()).entropy()

    return stats.gennorm(optimize.brentq(lead, 1, 2))


def draws(truth, n, runs, seed=0):
    rng = np.random.default_rng(seed)
    return (truth.rvs(n, random_state=rng) for _ in range(runs))


def main(runs):
    def kinds(truth, gamma):
        yield "1,000 draws", draws(truth, 1000, runs, seed=int(10 * gamma))
        yield "128×128 field, σ=1.5", calibration.fields(truth, 128, 1.5, runs)
        for kind in ("scale-free", "dead leaves"):
            yield f"contrast: {kind}", contrast_fields.fields(kind, runs, truth=truth)

    for gamma in (2, 1.5, 0.65):
        for kind, samples in kinds(stats.gennorm(gamma), gamma):
            shares, tables = beaten(samples, NESTED)
            coverage = f", covered {covered(tables, gap_of_normal(gamma)):.1%}" if gamma != 2 else ""
            print(f"nested, γ={gamma}, {kind}: normal beaten in {shares[1]:.1%}{coverage}", flush=True)
    for gamma, truth in (("tie", tie_of_normal_and_laplace()), ("γ=1", stats.gennorm(1))):
        for kind, samples in kinds(truth, 1):
            shares, _ = beaten(samples, [LAPLACE, "normal"])
            print(f"rivals, {gamma}, {kind}: Laplace beaten in {shares[0]:.1%}, normal in {shares[1]:.1%}", flush=True)
    for name, truth in (("power law", stats.pareto(2)), ("Weibull", stats.weibull_min(0.7))):
        shares, _ = beaten(draws(truth, 10_000, runs // 4), ["power_law", "weibull"])
        print(f"top tenth of 10,000 draws, {name}: power law beaten in {shares[0]:.1%}, Weibull in {shares[1]:.1%}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
