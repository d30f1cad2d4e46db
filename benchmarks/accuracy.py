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
    """Rightward and upward derivatives by SciPy in float64, at the pixels that are inside and not near a flat area."""
    radius = int(np.ceil(4 * sigma))
    t = np.arange(-radius, radius + 1)
    smooth = np.exp(-0.5 * (t / sigma) ** 2)
    smooth, slope = smooth / smooth.sum(), t * smooth / (t**2 * smooth).sum()
    inside = (slice(radius, -radius),) * 2
    fx = ndimage.correlate1d(ndimage.correlate1d(image, smooth, 0), slope, 1)[inside]
    fy = ndimage.correlate1d(ndimage.correlate1d(image, -slope, 0), smooth, 1)[inside]
    kept = ~ndimage.maximum_filter((fx == 0) & (fy == 0), 4 * radius + 1)
    return fx[kept], fy[kept]


def raw_weibull(x, mu):
    """β and γ by maximum likelihood about `mu`."""
    logs = np.log(np.abs(x - mu))

    def cost(gamma):
        return (np.log(gamma * np.exp(gamma * logs).mean()) + 1) / gamma + special.gammaln(1 + 1 / gamma)

    gamma = optimize.minimize_scalar(cost, bounds=(0.1, 8), method="bounded", options={"xatol": 1e-5}).x
    return np.exp(gamma * logs).mean() ** (1 / gamma), gamma


def raw_misfit(log_beyond, offsets):
    """A²/n for sorted `offsets` from the centre of a symmetric model, given the log chance of a greater distance."""
    outer = log_beyond(np.abs(offsets)) - np.log(2)
    inner = np.log1p(-np.exp(outer))
    below, above = np.where(offsets < 0, outer, inner), np.where(offsets < 0, inner, outer)
    return -1 - ((2 * np.arange(offsets.size) + 1) / offsets.size * (below + above[::-1])).mean()


def errors(scene, directions=(0, 25, 45, 90, 160, None)):
    """The fast path's relative errors. That of a misfit is taken against at least 2e-4, so 5% is 1e-5."""
    spec = {"analyses": [{"type": "fit", "feature": "steered", "distributions": DISTRIBUTIONS}]}
    fits = scenefit.run(spec, [scene], jobs=1).fits
    fx, fy = raw_derivatives(scene.luminance)
    for direction in directions:
        rows = fits[fits.direction.isna() if direction is None else fits.direction == direction]
        weibull, law, normal = (rows[rows.distribution == name].iloc[0] for name in DISTRIBUTIONS)
        angles = np.arange(0, 180, 5) if direction is None else [direction]
        x = np.concatenate([special.cosdg(angle) * fx + special.sindg(angle) * fy for angle in angles])
        x = x[x != 0]
        if direction is None:  # Evenly spaced order statistics stand for the hundred million.
            x = np.sort(np.abs(x))[18::37]
            x = np.concatenate([-x, x])
        yield from _errors(np.sort(x), weibull, law, normal)


def _errors(x, weibull, law, normal):
    beta, gamma = raw_weibull(x, weibull.mu)
    tail = x[np.abs(x) >= law.x_min]
    delta = 1 / np.log(np.abs(tail) / law.x_min).mean()
    yield from (("beta", weibull.beta / beta - 1), ("gamma", weibull.gamma / gamma - 1))
    yield from (("delta", law.delta / delta - 1), ("sigma", normal.sigma / x.std() - 1))
    misfits = (
        (weibull, lambda d: np.log(special.gammaincc(1 / gamma, (d / beta) ** gamma / gamma)), x - weibull.mu),
        (law, lambda d: -delta * np.log(d / law.x_min), tail),
        (normal, lambda d: special.log_ndtr(-d / x.std()) + np.log(2), x - x.mean()),
    )
    for fit, log_beyond, offsets in misfits:
        raw = raw_misfit(log_beyond, offsets)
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
