"""Sets scenefit's estimates against SciPy's, and against maximum likelihood on raw float64 responses.

python benchmarks/accuracy.py [FOLDER OF IMAGES]
"""

import itertools
import sys
import warnings

import numpy as np
from scipy import ndimage, optimize, special, stats

import scenefit

SIGMA = 3
DISTRIBUTIONS = ["symmetric_weibull", "power_law", "normal"]


def raw_derivatives(image, sigma=SIGMA):
    """Rightward and upward derivatives by SciPy in float64, at every pixel whose kernel lies inside the image."""
    radius = int(np.ceil(4 * sigma))
    t = np.arange(-radius, radius + 1)
    smooth = np.exp(-0.5 * (t / sigma) ** 2)
    smooth, slope = smooth / smooth.sum(), t * smooth / (t**2 * smooth).sum()
    inside = (slice(radius, -radius),) * 2
    image = image.astype(float)
    fx = ndimage.correlate1d(ndimage.correlate1d(image, smooth, 0), slope, 1)[inside]
    fy = ndimage.correlate1d(ndimage.correlate1d(image, -slope, 0), smooth, 1)[inside]
    return fx.ravel(), fy.ravel()


def raw_weibull(x, mu, floor=0.0):
    """β and γ by maximum likelihood about `mu`, with the values within `floor` of zero as one interval."""
    distances = np.abs(x[np.abs(x) >= floor] - mu)
    logs, censored = np.log(distances), x.size - distances.size

    def uncensored_beta(gamma):
        return np.exp(gamma * logs).mean() ** (1 / gamma)

    def profile(gamma):
        return np.log(uncensored_beta(gamma)) + (np.log(gamma) + 1) / gamma + special.gammaln(1 + 1 / gamma)

    gamma = optimize.minimize_scalar(profile, bounds=(0.1, 8), method="bounded", options={"xatol": 1e-5}).x
    if not censored:
        return uncensored_beta(gamma), gamma

    def cost(logs_of_parameters):
        beta, gamma = np.exp(logs_of_parameters)
        scale = beta * gamma ** (1 / gamma)
        beyond = np.exp(gamma * (logs - np.log(scale))).sum() + logs.size * (
            np.log(scale) + special.gammaln(1 + 1 / gamma)
        )
        within = np.diff(stats.gennorm.cdf([-floor, floor], gamma, mu, scale))[0]
        return (beyond - censored * np.log(within)) / x.size

    start, options = np.log([uncensored_beta(gamma), gamma]), {"xatol": 1e-5, "fatol": 1e-10}
    return tuple(np.exp(optimize.minimize(cost, start, method="Nelder-Mead", options=options).x))


def raw_misfit(log_beyond, x, mu=0.0, floor=0.0):
    """A²/n for sorted `x` and a model that is symmetric about `mu`, given the log chance of a greater distance.

    The values within `floor` of zero are spread over that interval as the model has them.
    """

    def log_tails(points):
        outer = log_beyond(np.abs(points - mu)) - np.log(2)
        inner = np.log1p(-np.exp(outer))
        return np.where(points < mu, outer, inner), np.where(points < mu, inner, outer)

    below, above = log_tails(x)
    if censored := np.count_nonzero(within := np.abs(x) < floor):
        low, high = np.exp(log_tails(np.array([-floor, floor]))[0])
        spread = low + (high - low) * (np.arange(censored) + 0.5) / censored
        below[within], above[within] = np.log(spread), np.log1p(-spread)
    return -1 - ((2 * np.arange(x.size) + 1) / x.size * (below + above[::-1])).mean()


def errors(scene, directions=(0, 25, 45, 90, 160, None)):
    """The relative errors of fits from histograms. That of a misfit is taken against at least 2e-4, so 5% is 1e-5."""
    feature = {"type": "steered", "stride": 1}
    spec = {"analyses": [{"type": "fit", "feature": feature, "distributions": DISTRIBUTIONS, "omit_surround": False}]}
    fits = scenefit.run(spec, [scene], jobs=1).fits
    fx, fy = raw_derivatives(scene.luminance)
    floor = 0.1 * 2 / np.pi * np.hypot(fx, fy).mean()
    for direction in directions:
        rows = fits[fits.direction.isna() if direction is None else fits.direction == direction]
        if (rows.status != "ok").any():
            continue
        weibull, law, normal = (rows[rows.distribution == name].iloc[0] for name in DISTRIBUTIONS)
        angles = np.arange(0, 180, 5) if direction is None else [direction]
        x = np.concatenate([special.cosdg(angle) * fx + special.sindg(angle) * fy for angle in angles])
        if direction is None:  # Evenly spaced order statistics stand for the hundred million.
            x = np.sort(np.abs(x))[18::37]
            x = np.concatenate([-x, x])
        yield from _errors(np.sort(x), floor, weibull, law, normal)


def _errors(x, floor, weibull, law, normal):
    beta, gamma = raw_weibull(x, weibull.mu, floor)
    tail = x[np.abs(x) >= law.x_min]
    delta = 1 / np.log(np.abs(tail) / law.x_min).mean()
    mean, sd = x.mean(), x.std()
    yield from (("beta", weibull.beta / beta - 1), ("gamma", weibull.gamma / gamma - 1))
    yield from (("delta", law.delta / delta - 1), ("sigma", normal.sigma / sd - 1))
    misfits = (
        (weibull, lambda d: np.log(special.gammaincc(1 / gamma, (d / beta) ** gamma / gamma)), x, weibull.mu, floor),
        (law, lambda d: -delta * np.log(d / law.x_min), tail, 0, 0),
        (normal, lambda d: special.log_ndtr(-d / sd) + np.log(2), x, mean, floor),
    )
    for fit, *model_and_values in misfits:
        raw = raw_misfit(*model_and_values)
        yield f"{fit.distribution} misfit", (fit.misfit - raw) / max(raw, 2e-4)


def likelihood_gain(gamma, n, scale=1.0, offset=0.0, seed=0):
    """Our mean log likelihood less SciPy's. None if SciPy ran off to a bound, and −∞ if only we gave up."""
    x = stats.gennorm.rvs(gamma, size=n, random_state=np.random.default_rng(seed))
    x = scale * (x + offset * x.std())
    with warnings.catch_warnings(action="ignore"):
        theirs = stats.gennorm.fit(x)
    if not 0.05 < theirs[0] < 50:
        return None
    if not (p := scenefit.fit(x, "symmetric_weibull").params):
        return -np.inf
    return stats.gennorm.logpdf(x, p["gamma"], p["mu"], p["scale"]).mean() - stats.gennorm.logpdf(x, *theirs).mean()


if __name__ == "__main__":
    if sys.argv[1:]:
        worst = {}
        for scene in scenefit.read("images", sys.argv[1:]):
            for name, error in errors(scene):
                worst[name] = max(worst.get(name, 0), abs(error))
        print("Largest errors:", ", ".join(f"{name} {error:.3%}" for name, error in worst.items()))
    else:
        gammas, placings = (0.2, 0.3, 0.5, 0.8, 1, 1.5, 2, 4), [(1, 0), (1e-9, 0), (1e9, 0), (1, 1000)]
        cases = [
            (g, n, *at, seed) for g, n, at, seed in itertools.product(gammas, (200, 2000, 20_000), placings, (0, 1))
        ]
        cases += [(gamma, 10**6, 1, 0, 0) for gamma in (0.2, 1, 4)]
        gains = [(gain, case) for case in cases if (gain := likelihood_gain(*case)) is not None]
        print(
            f"Least gains a point over SciPy, of {len(gains)} (γ, n, scale, offset, seed):",
            *sorted(gains)[:5],
            sep="\n",
        )
