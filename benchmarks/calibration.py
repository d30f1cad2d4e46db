"""Checks p-values and intervals on simulations whose truth is known.

python benchmarks/calibration.py [independent] [mixture] [fields] [contrast] [masks] [collections] [robustness]
python benchmarks/calibration.py photographs FOLDER
"""

import sys

import contrast_fields
import numpy as np
from pydantic import TypeAdapter
from scipy import ndimage, special, stats

import scenefit

ALPHA = 0.05
MODELS = [
    *(("symmetric_weibull", stats.gennorm(shape, 0.3, 2)) for shape in (0.5, 1, 2)),
    *(("weibull", stats.weibull_min(shape)) for shape in (0.5, 1, 2)),
    *(("one_sided_ggd", stats.halfgennorm(shape)) for shape in (0.2, 0.5, 1, 2)),
    ({"type": "one_sided_ggd", "estimator": "moments"}, stats.halfgennorm(0.5)),
    *(({"type": "power_law", "x_min": 1}, stats.pareto(shape)) for shape in (0.5, 1, 2)),
    ("power_law", stats.pareto(2)),
    ("normal", stats.norm(3, 2)),
]


def independent_draws(distribution, truth, n, runs, seed=0):
    """The share of samples from `truth` that are rejected, among those that get a p-value, and how many those are."""
    rng = np.random.default_rng(seed)
    signed = "power_law" in str(distribution)
    draws = (truth.rvs(n, random_state=rng) * (rng.choice([-1, 1], n) if signed else 1) for _ in range(runs))
    return rejected([scenefit.fit(each, distribution) for each in draws])


def mixtures(n, ratio, runs, seed=0):
    rng = np.random.default_rng(seed)
    draws = (stats.gennorm.rvs(1.5, size=n, random_state=rng) * rng.choice([1, ratio], n) for _ in range(runs))
    return rejected([scenefit.fit(each, "weibull_mixture") for each in draws])


def gaussian_field(side, sigma, rng):
    """Noise smoothed at `sigma`, with a true variance of 1."""
    response = ndimage.fourier_gaussian(np.ones((side, side // 2 + 1)), sigma, n=side)
    gain = np.sqrt((np.fft.irfft2(response, (side, side)) ** 2).sum())
    return np.fft.irfft2(np.fft.rfft2(rng.standard_normal((side, side))) * response, (side, side)) / gain


def fields(truth, side, sigma, runs, seed=0):
    """Correlated maps whose values follow `truth`."""
    rng, z = np.random.default_rng(seed), np.linspace(-7, 7, 14001)
    quantiles = truth.ppf(special.ndtr(z))
    for _ in range(runs):
        place = 1000 * (gaussian_field(side, sigma, rng) + 7)
        at = place.astype(int)
        yield quantiles[at] + (place - at) * (quantiles[at + 1] - quantiles[at])


def patchy_laplace(side, sigma, runs, seed=0):
    """Laplace values whose signs are independent, but whose size varies as slowly as contrast in a photograph."""
    return (
        each * np.random.default_rng([seed, i]).choice([-1, 1], each.shape)
        for i, each in enumerate(fields(stats.expon(), side, sigma, runs, seed))
    )


def steered_noise(side, sigma, runs, seed=0):
    """The fits to the derivatives of white noise, which are exactly normal, through the fast path."""
    rng = np.random.default_rng(seed)
    feature = {"type": "steered", "sigma": sigma, "directions": 12}
    spec = {"analyses": [{"type": "fit", "feature": feature, "distributions": ["symmetric_weibull", "normal"]}]}
    return scenefit.run(spec, [rng.standard_normal((side, side)) for _ in range(runs)], jobs=1).fits


def collections(truth, distribution, scenes, runs, seed=0):
    """One fit to each of `runs` collections of small correlated scenes."""
    spec = {"type": "fit", "feature": "luminance", "per": "collection", "distributions": [distribution], "wide": False}
    model = TypeAdapter(scenefit.Distribution).validate_python(distribution)
    for run in range(runs):
        images = list(fields(truth, 64, 3, scenes, seed=[seed, run]))
        yield scenefit.Fit.from_row(model, scenefit.run({"analyses": [spec]}, images, jobs=1).fits.iloc[0].to_dict())


def rejected(fits):
    p_values = np.array([fit.p_value for fit in fits if fit.p_value is not None])
    return (p_values < ALPHA).sum() / max(p_values.size, 1), p_values.size


def covered(fits, name, truth):
    intervals = [interval for fit in fits if (interval := fit.interval(name))]
    return sum(low <= truth <= high for low, high in intervals) / max(len(intervals), 1)


def show(case, outcome, coverage=None):
    share, tested = outcome
    print(
        f"{case:74} rejected {share:6.1%} of {tested:4}" + (f"  covered {coverage:.1%}" if coverage else ""), flush=True
    )


def independent():
    for distribution, truth in MODELS:
        for n in (100, 5000):
            show(f"{distribution} {truth.args} n={n}", independent_draws(distribution, truth, n, 1000))


def mixture():
    show("weibull_mixture, scale ratio 5, n=5000", mixtures(5000, 5, 200))


def correlated_fields(runs=300):
    for side in (512, 128):
        for sigma in (1.5, 3, 6):
            for gamma in (0.6, 1.2, 2):
                maps = fields(stats.gennorm(gamma), side, sigma, runs, seed=[side, int(10 * sigma), int(10 * gamma)])
                fits = [scenefit.fit(each, "symmetric_weibull") for each in maps]
                show(f"{side}×{side}, σ={sigma}, γ={gamma}", rejected(fits), covered(fits, "gamma", gamma))
    show("t(5), σ=3", rejected([scenefit.fit(each, "symmetric_weibull") for each in fields(stats.t(5), 512, 3, runs)]))
    for sigma in (15, 30):
        fits = [scenefit.fit(each, "symmetric_weibull") for each in patchy_laplace(256, sigma, runs)]
        show(f"256×256, sizes alone correlated at σ={sigma}", rejected(fits), covered(fits, "gamma", 1))
    flattened = (each.ravel() for each in fields(stats.gennorm(1.2), 512, 1.5, 20))
    show("flattened maps", rejected([scenefit.fit(each, "symmetric_weibull") for each in flattened]))
    moments = {"type": "one_sided_ggd", "estimator": "moments"}
    fits = [scenefit.fit(each, moments) for each in fields(stats.halfgennorm(0.5), 512, 3, runs)]
    show("moments, θ=0.5, σ=3", rejected(fits), covered(fits, "theta", 0.5))
    for sigma in (1.5, 3, 6):
        for name, fits in steered_noise(512, sigma, runs).groupby("distribution"):
            for what, rows in (("directions", fits[fits.direction.notna()]), ("pool", fits[fits.direction.isna()])):
                half = special.stdtrit(rows.units - 1, 0.975) * rows.gamma_se
                outcome = (rows.p_value < ALPHA).mean(), rows.p_value.count()
                show(f"steered noise, σ={sigma}, {name}, {what}", outcome, ((rows.gamma - 2).abs() < half).mean())


def slow_contrast(runs=600):
    for seed, kind in enumerate(contrast_fields.KINDS):
        fits = [scenefit.fit(each, "symmetric_weibull") for each in contrast_fields.fields(kind, runs, seed)]
        show(f"contrast: {kind}", rejected(fits), covered(fits, "gamma", contrast_fields.GAMMA))
    for seed in range(6):
        fits, gamma = two_part_pictures(runs // 6, seed)
        show(f"two parts, layout {seed}, whose γ is {gamma:.2f}", rejected(fits), covered(fits, "gamma", gamma))


def two_part_pictures(runs, seed=0):
    """Fits to pictures that share a layout of two parts, and the γ of all their values together."""
    pictures = list(contrast_fields.two_parts(runs, seed))
    together = scenefit.fit(np.concatenate(pictures).ravel(), "symmetric_weibull")
    return [scenefit.fit(each, "symmetric_weibull") for each in pictures], together.params["gamma"]


def masked_fields(runs=300):
    y, x = np.indices((contrast_fields.SIDE, contrast_fields.SIDE))
    masks = {
        "disc": np.hypot(y - 96, x - 96) < 80,
        "ring": np.abs(np.hypot(y - 96, x - 96) - 75) < 15,
        "diagonal band": np.abs(y - x) < 30,
        "two discs": (np.hypot(y - 40, x - 40) < 38) | (np.hypot(y - 150, x - 140) < 38),
        "one pixel in 20": np.random.default_rng(0).random(y.shape) < 0.05,
        "strip 20 high": y < 20,
    }
    for kind in ("short range", "scale-free"):
        maps = list(contrast_fields.fields(kind, runs))
        for name, mask in masks.items():
            fits = [scenefit.fit(each, "symmetric_weibull", mask) for each in maps]
            show(f"contrast: {kind}, {name}", rejected(fits), covered(fits, "gamma", contrast_fields.GAMMA))


def photographs(folder):
    """How many of the fits in the fragmentation study get a p-value and standard errors."""
    fits = scenefit.run("fragmentation", folder, jobs=1).fits
    for (name, pool), rows in fits.groupby(["distribution", fits.direction.isna()]):
        tested = rows.p_value.notna()
        print(f"{name}, {'pool' if pool else 'directions'}: {tested.mean():.1%} of {len(rows)} have a p-value")
    pool = fits[(fits.distribution == "symmetric_weibull") & fits.direction.isna()]
    half_width = special.stdtrit(pool.units - 1, 0.975) * pool.gamma_se / pool.gamma
    print(f"Pooled γ: {pool.gamma_se.notna().mean():.1%} have an error; log γ ± {half_width.median():.2f} (median)")


def scene_collections(runs=300):
    for scenes in (7, 30):
        for estimator in ("ml", "moments"):
            distribution = {"type": "one_sided_ggd", "estimator": estimator}
            fits = list(collections(stats.halfgennorm(0.5), distribution, scenes, runs))
            show(f"{scenes} scenes, θ=0.5, {estimator}", rejected(fits), covered(fits, "theta", 0.5))


def robustness():
    rng = np.random.default_rng(0)
    for gamma in (0.8, 1.5):
        draws = stats.gennorm.rvs(gamma, size=200_000, random_state=rng)
        step = 0.25 * draws.std()
        whole = scenefit.fit(draws, "symmetric_weibull").params["gamma"]
        zeroed = scenefit.fit(draws * (rng.random(draws.size) > 0.2), "symmetric_weibull").params["gamma"]
        rounded = scenefit.fit(step * np.rint(draws / step), "symmetric_weibull", step=step).params["gamma"]
        print(f"γ={gamma}: {whole:.4f} as drawn, {zeroed:.4f} with a fifth zeroed, {rounded:.4f} rounded to 0.25 sd")


PARTS = {
    "independent": independent,
    "mixture": mixture,
    "fields": correlated_fields,
    "contrast": slow_contrast,
    "masks": masked_fields,
    "collections": scene_collections,
    "robustness": robustness,
}

if __name__ == "__main__":
    if sys.argv[1:2] == ["photographs"]:
        photographs(sys.argv[2])
    else:
        for part in sys.argv[1:] or PARTS:
            PARTS[part]()
