"""Simulated filter responses whose contrast changes from place to place, as it does in a photograph.

A field is Gaussian detail times a contrast whose log is standard normal at every pixel. So all kinds have the same
distribution at a pixel, which one rising function turns into an exact symmetric Weibull, or any other `truth`.
"""

import numpy as np
from scipy import fft, special, stats

SIDE = 192
GAMMA = 0.65
WEIBULL = stats.gennorm(GAMMA, scale=GAMMA ** (1 / GAMMA))
"""The symmetric Weibull with β = 1 and a γ that is typical of photographs."""
KINDS = "short range", "smooth", "scale-free", "dead leaves", "long streaks"
DETAIL_SIGMA = 1.5


def fields(kind, runs, seed=0, truth=WEIBULL):
    """Fields of one of the `KINDS`, each of whose pixels follows the symmetric distribution `truth`."""
    rng, reshaped = np.random.default_rng(seed), _reshaping(truth)
    for _ in range(runs):
        if kind == "dead leaves":
            log_contrast = _dead_leaves(rng)
        elif kind in ("scale-free", "long streaks"):
            log_contrast = _gaussian(rng, DETAIL_SIGMA, reach=SIDE / 8)
        else:
            log_contrast = _gaussian(rng, {"short range": 3, "smooth": SIDE / 8.5}[kind])
        yield reshaped(np.exp(log_contrast) * _gaussian(rng, 12 if kind == "long streaks" else DETAIL_SIGMA))


def two_parts(runs, seed=0):
    """Fields that share a horizon and a contrast on each side of it. All finer detail is drawn again for each."""
    rng, reshaped = np.random.default_rng(seed), _reshaping(WEIBULL)
    above = np.arange(SIDE)[:, None] < rng.uniform(0.25, 0.75) * SIDE
    layout = np.where(above, rng.normal(), rng.normal())
    for _ in range(runs):
        log_contrast = (layout + _gaussian(rng, DETAIL_SIGMA, reach=SIDE / 32)) / np.sqrt(2)
        yield reshaped(np.exp(log_contrast) * _gaussian(rng, DETAIL_SIGMA))


def _gaussian(rng, sigma, reach=None):
    """Standard normal pixels, blurred at `sigma`. With a `reach`, their spectrum is 1/f at distances up to that."""
    size = 2 * SIDE  # A corner is cut out, so that the field does not wrap around.
    frequency = 2 * np.pi * np.hypot(fft.fftfreq(size)[:, None], fft.rfftfreq(size)).astype(np.float32)
    gain = np.exp(-((sigma * frequency) ** 2) / 2) / (np.hypot(frequency, 1 / reach) if reach else 1)
    kernel_norm = np.linalg.norm(fft.irfft2(gain))
    noise = fft.rfft2(rng.standard_normal((size, size), np.float32))
    return fft.irfft2(noise * gain)[:SIDE, :SIDE].astype(float) / kernel_norm


def _dead_leaves(rng, count=6000, least=6, most=SIDE // 2):
    """Discs that hide each other, each with its own standard normal value. The density of their radii falls as r⁻³."""
    picture = np.full((SIDE, SIDE), rng.normal())
    radii = rng.uniform(most**-2.0, least**-2.0, count) ** -0.5
    centres = rng.uniform(-most, SIDE + most, (count, 2))
    in_view = (np.abs(centres - SIDE / 2) < SIDE / 2 + radii[:, None]).all(axis=1)
    pixels = np.arange(SIDE)
    for (y, x), radius in zip(centres[in_view].tolist(), radii[in_view].tolist(), strict=True):
        rows, columns = (slice(max(int(middle - radius), 0), int(middle + radius) + 1) for middle in (y, x))
        picture[rows, columns][np.hypot(pixels[rows, None] - y, pixels[columns] - x) < radius] = rng.normal()
    return picture


def _reshaping(truth):
    """The rising function that takes a normal times a lognormal to `truth`."""
    log_sizes, log_contrasts = np.linspace(-14, 7, 1500), np.linspace(-8, 8, 161)
    chances = stats.norm.pdf(log_contrasts) / stats.norm.pdf(log_contrasts).sum()
    exceeded = special.ndtr(-np.exp(log_sizes[:, None] - log_contrasts)) @ chances
    log_targets = np.log(truth.isf(exceeded))
    return lambda product: np.sign(product) * np.exp(np.interp(np.log(np.abs(product) + 1e-30), log_sizes, log_targets))
