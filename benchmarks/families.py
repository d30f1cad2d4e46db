"""Checks SciPy's families and the search for a power law's x_min, and times that search and `rank`.

python benchmarks/families.py [likelihood] [calibration] [search] [speed] [ranking]
"""

import sys
import warnings
from functools import partial

import numpy as np
from scipy import ndimage, stats
from timing import best_times

import scenefit

COMMON = {
    "norm": (),
    "t": (4,),
    "laplace": (),
    "logistic": (),
    "cauchy": (),
    "gennorm": (0.8,),
    "gamma": (3,),
    "lognorm": (0.6,),
    "weibull_min": (1.5,),
    "expon": (),
    "rayleigh": (),
    "beta": (2.5, 4),
    "burr12": (2, 1.5),
    "genpareto": (0.2,),
    "genextreme": (0.2,),
    "gumbel_r": (),
    "skewnorm": (4,),
    "invgauss": (0.5,),
    "pareto": (3,),
    "uniform": (),
}
SCALE = 2
RUNS = 300
SEARCH = {"type": "power_law", "x_min": "search"}
BLUR = 1.5


def true_distribution(name):
    return getattr(stats, name)(*COMMON[name], scale=SCALE)


def likelihood():
    """How much more likely the values are under our fit than under SciPy's, with loc free and fixed."""
    for name in COMMON:
        family, gains = getattr(stats, name), []
        for size in (200, 2000, 50_000):
            values = true_distribution(name).rvs(size, random_state=0)
            for fixed in ({}, {"loc": 0}):
                fit = scenefit.fit(values, {"type": family, "fixed": fixed})
                with warnings.catch_warnings(action="ignore"):
                    theirs = family.logpdf(values, *family.fit(values, **({"floc": 0} if fixed else {}))).sum()
                ours = family.logpdf(values, **fit.params).sum() if fit.params else None
                gains.append(fit.status if ours is None else f"{ours - theirs:.1e}")
        print(f"{name:12}", *(f"{gain:>11}" for gain in gains))


def field(truth, rng, side=200):
    """A map with the true distribution, whose neighbouring pixels are correlated."""
    noise = ndimage.gaussian_filter(rng.normal(size=(side, side)), BLUR, mode="wrap") * 2 * BLUR * np.sqrt(np.pi)
    grid = np.linspace(-6, 6, 4001)
    return np.interp(noise, grid, truth.ppf(stats.norm.cdf(grid)))


def report(label, fits, truths):
    """Print how often the true family is rejected, and how often each interval holds the truth."""
    fitted = [fit for fit in fits if fit.status == "ok"]
    coverage = []
    for name, truth in truths.items():
        if intervals := [interval for fit in fitted if (interval := fit.interval(name))]:
            coverage.append(f"{name} {np.mean([low <= truth <= high for low, high in intervals]):.0%}")
    rejected = np.mean([fit.p_value < 0.05 for fit in fitted])
    print(f"{label:28} {len(fitted)} fitted, {rejected:.1%} rejected; covered: {', '.join(coverage)}", flush=True)


def calibration():
    """The level of the test at 5%, and the coverage of 95% intervals."""
    cases = [(name, "draws") for name in ("t", "gennorm", "gamma", "weibull_min", "expon", "uniform", "pareto")]
    for name, kind in [*cases, ("t", "floor"), ("t", "map"), ("gamma", "map")]:
        truth, rng = true_distribution(name), np.random.default_rng(0)
        samples = (field(truth, rng) if kind == "map" else truth.rvs(1000, random_state=rng) for _ in range(RUNS))
        fits = [scenefit.fit(values, f"scipy:{name}", floor=kind == "floor") for values in samples]
        report(
            f"{name}, {kind}", fits, dict(zip(fits[0].distribution.parameters, [*COMMON[name], 0, SCALE], strict=True))
        )


def search():
    """The same for the search, on 300 values of which half follow a power law with δ = 1.5 from 5 on."""
    rng = np.random.default_rng(0)
    counts = np.arange(5, 10**6)
    shares = counts**-2.5 / (counts**-2.5).sum()
    tails = {
        "continuous": lambda: np.append(5 * (1 + rng.pareto(1.5, 150)), rng.uniform(1, 5, 150)),
        "whole numbers": lambda: np.append(rng.choice(counts, 150, p=shares), rng.integers(1, 5, 150)),
    }
    for label, draw in tails.items():
        report(label, [scenefit.fit(rng.permutation(draw()), SEARCH) for _ in range(RUNS)], {"delta": 1.5})


def speed():
    """The `fit` call against the `powerlaw` package, on 10,000 distinct values."""
    import powerlaw

    rng = np.random.default_rng(0)
    values = rng.permutation(np.append(5 * (1 + rng.pareto(1.5, 5000)), rng.uniform(1, 5, 5000)))
    calls = [lambda: scenefit.fit(values, SEARCH), lambda: powerlaw.Fit(values, verbose=False)]
    with warnings.catch_warnings(action="ignore"):
        ours, theirs = best_times(calls, repeats=1)
        print(f"x_min {calls[0]().params['x_min']:.6g} against {calls[1]().xmin:.6g}")
    print(f"{ours * 1e3:.1f} ms against {theirs:.1f} s: {theirs / ours:.0f} times as fast")


def ranking():
    """`rank` against the usual script, which fits each family with SciPy and sums its log density."""
    families = {"normal": stats.norm, "symmetric_weibull": stats.gennorm, "scipy:t": stats.t}

    def with_scipy(values):
        return [family.logpdf(values, *family.fit(values)).sum() for family in families.values()]

    for shape in (1000,), (256, 256), (1000, 1000):
        values = stats.gennorm(0.8).rvs(shape, random_state=0)
        calls = [partial(scenefit.rank, values, list(families)), partial(with_scipy, values.ravel())]
        ours, theirs = best_times(calls, repeats=1)
        print(f"rank, shape {shape}: {ours * 1e3:.1f} ms against {theirs * 1e3:.0f} ms: {theirs / ours:.1f}×")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (likelihood, calibration, search, speed, ranking)}
    for chosen in sys.argv[1:] or parts:
        parts[chosen]()
