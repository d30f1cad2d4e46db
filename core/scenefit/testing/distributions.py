"""The check of distributions."""

import math
from collections.abc import Mapping

import numpy as np

from scenefit.interfaces.distribution import Distribution
from scenefit.stats.fitting import Fitter, Rule
from scenefit.stats.histogram import Histogram
from scenefit.stats.parameters import Location, Parameter, Params, Scale, TailStart
from scenefit.stats.sample import Sample
from scenefit.tables import Array
from scenefit.testing.common import check_component, require

DRAWS = 100_000


def check_distribution(distribution: Distribution, params: Mapping[str, float] | None = None) -> None:
    """Check a distribution's density, tails, quantiles, draws and estimator against each other.

    Parameters
    ----------
    distribution : Distribution
        An instance.
    params : mapping of str to float, optional
        The parameters to check it at. By default, unremarkable values inside their domains.

    Raises
    ------
    AssertionError
        With the rule that it breaks.

    Examples
    --------
    >>> from scenefit_builtins.distributions import Normal
    >>> check_distribution(Normal(), {"mu": 1, "sigma": 2})
    """
    check_component(distribution)
    domains = distribution.parameters
    params = params or {
        name: _typical(domain, list(domains.values())[:i]) for i, (name, domain) in enumerate(domains.items())
    }
    p = {name: np.asarray(params[name], float) for name in domains}
    points, below = _integrated(distribution, p)
    require(abs(below[-1] - 1) < 1e-3, f"the density integrates to {below[-1]:.4g} over its support, not to 1")

    with np.errstate(all="ignore"):
        _check_formulas(distribution, p, points, below)
    # Evenly spaced quantiles have no sampling noise, so the bounds can be tight and the outcome certain.
    _check_estimator(distribution, params, np.interp((np.arange(DRAWS) + 0.5) / DRAWS, below, points))


def _check_formulas(distribution: Distribution, p: Params, points: Array, below: Array) -> None:
    """Check each formula against the density, whose mass `below` each of the `points` is known."""
    levels = np.linspace(0.005, 0.995, 34)
    x = np.interp(levels, below, points)

    def require_levels(found: Array, rule: str, tolerance: float = 2e-3) -> None:
        require(np.allclose(found, levels, rtol=0, atol=tolerance), f"{rule} with the density")

    lower_tail, upper_tail = np.exp(distribution.log_tails(x, p))
    require_levels(distribution.cdf(x, p), "the cdf disagrees")
    require_levels(lower_tail, "the lower tail disagrees")
    require_levels(1 - upper_tail, "the upper tail disagrees")
    require_levels(np.interp(distribution.quantile(levels, p), points, below), "the quantiles disagree")
    draws = np.sort(distribution.sample(p, DRAWS, np.random.default_rng(0)))
    require_levels(draws.searchsorted(x) / DRAWS, "the draws of sample() disagree", tolerance=0.01)
    try:
        stacked = distribution.logpdf(x, {name: np.full((2, 1), value) for name, value in p.items()})
        np.testing.assert_allclose(stacked, [distribution.logpdf(x, p)] * 2)
    except (AssertionError, TypeError, ValueError) as error:
        raise AssertionError("logpdf() must take arrays of parameters; use NumPy, not `math` or `if`") from error


def _typical(domain: Parameter, earlier: list[Parameter]) -> float:
    """A value that is no search's start. Each scale is wider than the last, so that a mixture's parts differ."""
    if isinstance(domain, Scale):
        wanted = 1.7 * 6 ** earlier.count(domain)
    else:
        wanted = 0.3 if isinstance(domain, Location) else 1.4
    if domain.low < wanted < domain.high:
        return wanted
    step = min(1.4, 0.4 * (domain.high - domain.low))
    return domain.low + step if math.isfinite(domain.low) else domain.high - step


def _integrated(distribution: Distribution, p: Params) -> tuple[Array, Array]:
    """Points across the support, and the mass below each. It shares no code with the default cdf, which it checks."""

    def values(kind: type) -> list[float]:
        return [float(p[name]) for name, domain in distribution.parameters.items() if isinstance(domain, kind)]

    # The density may bend sharply at these, so the points crowd geometrically toward each from both sides.
    tail_starts = [sign * start for start in values(TailStart) for sign in (-1, 1)]
    corners = {0, *map(float, distribution.support_at(p)), *values(Location), *tail_starts}
    offsets = np.r_[0, np.geomspace(1e-30, 1e100, 15_000)]
    points = np.unique([corner + sign * offsets for corner in corners if math.isfinite(corner) for sign in (-1, 1)])
    points = points[(points >= distribution.support[0]) & (points <= distribution.support[1])]
    # Gauss-Legendre quadrature between each point and the next.
    nodes, weights = np.polynomial.legendre.leggauss(3)
    half = np.diff(points) / 2
    with np.errstate(all="ignore"):
        logs = np.array([distribution.logpdf(points[:-1] + (1 + node) * half, p) for node in nodes])
        mass = np.nan_to_num(weights @ np.exp(logs) * half, posinf=0)
    return points, np.r_[0, np.cumsum(mass)]


def _check_estimator(distribution: Distribution, params: Mapping[str, float], draws: Array) -> None:
    shuffled = np.random.default_rng(0).permutation(draws)
    histogram = Histogram.of_points(shuffled, np.arange(DRAWS) % 16, 16)
    forms = {
        "raw values": Fitter(Sample.of(draws), np.zeros(1)),
        "a histogram, whose values have weights": Fitter.of(histogram),
    }
    width = np.subtract(*np.quantile(draws, [0.75, 0.25]))
    for form, fitter in forms.items():
        found = fitter.fit(distribution, Rule(0.05, None), tested=False)
        require(found.status[0] == "ok", f"the estimator fails on {form}, with the status {found.status[0]}")
        for name in distribution.estimated:
            estimate, truth, domain = found.params[name][0], params[name], distribution.parameters[name]
            magnitude = abs(truth) if domain.low >= 0 else max(abs(truth), 1)
            size = width if isinstance(domain, Location) else magnitude
            require(
                abs(estimate - truth) < 0.03 * size,
                f"the estimator gives {name} = {estimate:.4g} on {form}; the truth is {truth:.4g}",
            )
