"""The quick part of benchmarks/calibration.py. The bounds allow for the few runs."""

import calibration
import contrast_fields
import numpy as np
import pytest
from scipy import optimize, special, stats

import scenefit
from scenefit.stats.fitting import Fitter
from scenefit.stats.histogram import Histogram
from scenefit.stats.verdict import Rule
from scenefit_builtins.distributions import Normal, OneSidedGGD, PowerLaw, SymmetricWeibull, Weibull

MOMENTS = {"type": "one_sided_ggd", "estimator": "moments"}


@pytest.mark.parametrize(
    ("distribution", "params", "expected"),
    [
        (Normal(), {"mu": 0, "sigma": 1}, 0.753),
        (Weibull(), {"beta": 1, "gamma": 1.5}, 0.756),
        (PowerLaw(signed=False), {"delta": 2, "x_min": 1}, 1.32),
        (PowerLaw(), {"delta": 2, "x_min": 1}, 2.3),
        (OneSidedGGD(), {"sigma": 1, "theta": 0.25}, 0.75),
        (OneSidedGGD(), {"sigma": 1, "theta": 2}, 0.92),
        (SymmetricWeibull(), {"gamma": 1}, 0.91),
        (SymmetricWeibull(), {"gamma": 2}, 0.63),
    ],
)
def test_critical_values_are_those_of_separate_simulations(distribution, params, expected):
    assert distribution.critical_value(params, 1000) == pytest.approx(expected, 0.06)


@pytest.mark.parametrize(
    ("distribution", "params", "published"),
    [
        (Normal(), {"mu": 0, "sigma": 1}, [0.631, 0.752, 1.035]),
        (Normal(fixed={"mu": 0, "sigma": 1}), {"mu": 0, "sigma": 1}, [1.933, 2.492, 3.878]),
        (Weibull(), {"beta": 1, "gamma": 1.5}, [0.637, 0.757, 1.038]),
        (Weibull(fixed={"gamma": 1}), {"beta": 1, "gamma": 1}, [1.062, 1.321, 1.959]),
    ],
)
def test_critical_values_are_the_published_ones(distribution, params, published):
    """The large-sample points of A² at 10%, 5% and 1% (Stephens, in D'Agostino & Stephens 1986, chapter 4)."""
    found = [distribution.critical_value(params, 10_000, alpha) for alpha in (0.1, 0.05, 0.01)]
    assert found == pytest.approx(published, 0.025)


@pytest.mark.parametrize(("gamma", "documented"), [(0.5, 1.99), (1, 0.91), (1.5, 0.59), (2, 0.65)])
def test_the_table_of_the_symmetric_weibull_is_the_one_in_the_manual(gamma, documented):
    assert SymmetricWeibull().critical_value({"gamma": gamma}, 1000) == pytest.approx(documented, abs=0.006)


@pytest.mark.parametrize(
    ("distribution", "limit"),
    [
        ("symmetric_weibull", 0.757),
        ("weibull", 0.757),
        ("one_sided_ggd", 0.757),
        ("normal", 0.787),
        ("power_law", 1.341),
    ],
)
def test_a_reference_size_accepts_up_to_the_papers_critical_value(distribution, limit):
    draws = np.random.default_rng(0).lognormal(sigma=0.5, size=20_000)
    if distribution == "power_law":  # So that it covers every value.
        draws, distribution = draws + 1, {"type": "power_law", "x_min": 1}
    at_the_limit = limit / scenefit.fit(draws, distribution).misfit
    verdicts = [scenefit.fit(draws, distribution, reference_n=at_the_limit * by).accepted for by in (0.999, 1.001)]
    assert verdicts == [True, False]


@pytest.mark.parametrize(
    ("distribution", "truth"),
    [("symmetric_weibull", stats.gennorm(0.5)), ("weibull", stats.weibull_min(2)), ("power_law", stats.pareto(1))],
)
def test_true_models_are_rejected_at_the_stated_level(distribution, truth):
    share, tested = calibration.independent_draws(distribution, truth, 1100, 300)
    assert 0.02 < share < 0.09
    assert tested == 300


def test_correlated_fields_keep_the_level_and_the_coverage():
    fits = [scenefit.fit(each, "symmetric_weibull") for each in calibration.fields(stats.gennorm(1.2), 256, 2, 120)]
    share, tested = calibration.rejected(fits)
    assert share < 0.1
    assert tested == 120
    assert 0.88 < calibration.covered(fits, "gamma", 1.2) < 1


def test_a_wrong_model_is_rejected_on_correlated_fields():
    fits = [scenefit.fit(each, "symmetric_weibull") for each in calibration.fields(stats.t(5), 512, 3, 20)]
    assert calibration.rejected(fits)[0] >= 0.85


def test_intervals_for_moments_cover():
    fits = [scenefit.fit(each, MOMENTS) for each in calibration.fields(stats.halfgennorm(0.5), 256, 1.5, 80)]
    assert calibration.covered(fits, "theta", 0.5) > 0.85


def test_scenes_are_the_units_of_a_collection():
    fits = list(calibration.collections(stats.halfgennorm(0.5), "one_sided_ggd", 8, 60))
    assert calibration.rejected(fits)[0] < 0.12
    assert calibration.covered(fits, "theta", 0.5) > 0.85
    assert fits[0].units == pytest.approx(8)


def test_no_p_value_is_given_where_none_would_be_honest():
    (field,) = calibration.fields(stats.gennorm(1.2), 128, 20, 1)
    for values, advice in ((field, "correlation lengths"), (field.ravel(), "pass the map")):
        fit = scenefit.fit(values, "symmetric_weibull")
        assert (fit.status, fit.p_value, fit.stderr["gamma"]) == ("ok", None, None)
        assert advice in fit.note


def test_a_cusp_has_no_standard_error():
    fit = scenefit.fit(stats.gennorm.rvs(0.6, size=2000, random_state=np.random.default_rng(0)), "symmetric_weibull")
    assert fit.stderr["mu"] is None
    assert fit.stderr["gamma"] > 0


def test_small_rounded_samples_keep_the_level():
    draws = np.rint(np.random.default_rng(0).normal(0, 20, (500, 20))).astype(int)
    assert 0.01 < calibration.rejected([scenefit.fit(each, "normal") for each in draws])[0] < 0.09


def test_gaps_hide_no_correlation():
    rng, rows = np.random.default_rng(0), np.indices((256, 256))[0] % 4 == 0
    assert scenefit.fit(calibration.gaussian_field(256, 40, rng), "normal", rows).p_value is None
    assert scenefit.fit(calibration.gaussian_field(256, 2, rng), "normal", rows).p_value is not None
    colour = np.dstack([calibration.gaussian_field(128, 4, rng) for _ in range(3)])
    assert scenefit.fit(colour.ravel(), "normal").p_value is None


def test_intervals_widen_where_contrast_varies_slowly():
    fits = [scenefit.fit(each, "symmetric_weibull") for each in calibration.patchy_laplace(256, 20, 60)]
    assert calibration.covered(fits, "beta", 1) > 0.85


def test_moments_of_a_very_heavy_tail_get_no_standard_errors():
    fit = scenefit.fit(stats.halfgennorm.rvs(0.15, size=5000, random_state=np.random.default_rng(0)), MOMENTS)
    assert (fit.status, fit.stderr["theta"]) == ("ok", None)
    assert "needs more values" in fit.note


@pytest.mark.parametrize("kind", ["smooth", "scale-free"])
def test_slow_contrast_keeps_the_level_and_the_coverage(kind):
    fits = [scenefit.fit(each, "symmetric_weibull") for each in contrast_fields.fields(kind, 100)]
    share, tested = calibration.rejected(fits)
    assert (share <= 0.1, tested) == (True, 100)
    assert calibration.covered(fits, "gamma", contrast_fields.GAMMA) >= 0.9
    assert calibration.covered(fits, "beta", 1) >= 0.9


def test_the_interval_of_a_picture_of_two_parts_holds_when_its_detail_is_drawn_again():
    fits, gamma = calibration.two_part_pictures(40, seed=3)
    assert calibration.covered(fits, "gamma", gamma) >= 0.92


def fit_to_scenes(scenes, distribution):
    """A fit to values that have a row for each scene."""
    histogram = Histogram.of_points(scenes.ravel(), np.indices(scenes.shape)[0].ravel(), len(scenes))
    return scenefit.Fit.of(Fitter.of(histogram).fit(distribution, Rule()))


def test_few_scenes_give_students_interval():
    rng = np.random.default_rng(0)
    scenes = rng.normal(size=(5, 4000)) + rng.normal(0, 0.3, (5, 1))
    expected = stats.ttest_1samp(scenes.mean(axis=1), 0).confidence_interval()
    assert fit_to_scenes(scenes, Normal()).interval("mu") == pytest.approx(tuple(expected), abs=0.01)


def test_few_scenes_keep_the_level():
    """Scenes differ in skew alone, so the test rests on four degrees of freedom in one direction."""
    rng, fits = np.random.default_rng(0), []
    for _ in range(200):
        z, skew = rng.normal(size=(5, 1500)), rng.normal(0, 0.3, (5, 1))
        # Folding values over with a chance that is odd in both z and the skew leaves them normal over all scenes.
        flipped = rng.random(z.shape) < special.ndtr(skew * np.clip(z**3 - 3 * z, -3, 3))
        fits.append(fit_to_scenes(np.where(flipped, -z, z), Normal()))
    assert calibration.rejected(fits)[0] < 0.07


def test_jackknife_errors_are_those_from_the_raw_values():
    rng = np.random.default_rng(0)
    scenes = stats.halfgennorm.rvs(rng.uniform(0.8, 1.2, (10, 1)), size=(10, 3000), random_state=rng)

    def theta(values):
        ratio = np.mean(values**2) / np.mean(values) ** 2
        return optimize.brentq(
            lambda t: special.gamma([1 / t, 3 / t]).prod() / special.gamma(2 / t) ** 2 - ratio, 0.2, 5
        )

    without_each = [theta(np.delete(scenes, scene, axis=0)) for scene in range(10)]
    found = fit_to_scenes(scenes, OneSidedGGD(estimator="moments")).stderr["theta"]
    assert found == pytest.approx(np.sqrt(9 * np.var(without_each)), rel=0.05)


def test_the_noise_floor_keeps_the_level():
    """What happens within the floor, such as rounding to zero, must not count against a model."""
    rng = np.random.default_rng(0)
    for shape in (2000, (64, 64)):
        samples = (np.where(np.abs(each) < 0.05, 0, each) for each in (rng.laplace(size=shape) for _ in range(150)))
        share, tested = calibration.rejected([scenefit.fit(each, "symmetric_weibull", floor=True) for each in samples])
        assert (0 < share < 0.09, tested) == (True, 150)


def test_a_mask_of_two_patches_keeps_the_level_and_the_coverage():
    mask = np.zeros((128, 128), bool)
    mask[:50, :60] = mask[80:, 70:] = True
    fits = [scenefit.fit(each, "normal", mask) for each in calibration.fields(stats.norm(), 128, 1.5, 150)]
    share, tested = calibration.rejected(fits)
    assert (share < 0.09, tested) == (True, 150)
    assert calibration.covered(fits, "sigma", 1) > 0.92


def test_a_pool_of_directions_gets_no_p_value_on_a_map_that_is_too_smooth():
    fits = calibration.steered_noise(96, 5, 3)
    assert fits[fits.direction.isna()].p_value.isna().all()


def test_a_map_ten_correlation_lengths_across_keeps_the_level_and_the_coverage():
    fits = [scenefit.fit(each, "symmetric_weibull") for each in calibration.fields(stats.gennorm(1.2), 64, 3, 200)]
    share, tested = calibration.rejected(fits)
    assert (share < 0.07, tested) == (True, 200)
    assert calibration.covered(fits, "gamma", 1.2) > 0.94
