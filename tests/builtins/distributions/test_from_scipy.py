import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest
from scipy import ndimage, stats

import scenefit
from scenefit.testing import check_distribution
from scenefit_builtins.distributions import SciPyFamily

COMMON = {
    "norm": (),
    "t": (4,),
    "laplace": (),
    "logistic": (),
    "cauchy": (),
    "gennorm": (0.8,),
    "gamma": (3,),
    "lognorm": (0.6,),
    "weibull_min": (1.7,),
    "expon": (),
    "rayleigh": (),
    "beta": (2.5, 4),
    "burr12": (2, 1.5),
    "genpareto": (0.2,),
    "genextreme": (-0.1,),
    "gumbel_r": (),
    "skewnorm": (4,),
    "invgauss": (0.5,),
    "pareto": (2.6,),
    "uniform": (),
}


def draws(name, size=1000, seed=0):
    return getattr(stats, name).rvs(*COMMON[name], scale=2.5, size=size, random_state=seed)


def from_zero(name):
    return {"type": f"scipy:{name}", "fixed": {"loc": 0}}


def field(name, seed=0, side=200):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(side, side)), 1.5, mode="wrap")
    return getattr(stats, name).ppf(stats.norm.cdf(noise * 3 * np.sqrt(np.pi)), *COMMON[name], scale=2.5)


@pytest.mark.parametrize("fixed", [{}, {"loc": 0}])
@pytest.mark.parametrize("name", COMMON)
def test_a_fit_is_at_least_as_likely_as_scipys(name, fixed):
    family, values = getattr(stats, name), draws(name)
    fit = scenefit.fit(values, {"type": family, "fixed": fixed})
    with warnings.catch_warnings(action="ignore"):
        theirs = family.logpdf(values, *family.fit(values, **{f"f{key}": 0 for key in fixed})).sum()
    assert (fit.distribution.type, list(fit.params)[-2:]) == (f"scipy:{name}", ["loc", "scale"])
    assert fit.loglik == pytest.approx(family.logpdf(values, **fit.params).sum(), rel=1e-12)
    assert fit.loglik > theirs - 1e-6
    assert fit.p_value > 0.001
    for (parameter, estimate), truth in zip(fit.params.items(), [*COMMON[name], 0, 2.5], strict=True):
        if parameter not in fixed and (name, parameter) != ("gennorm", "loc"):
            assert abs(estimate - truth) < 4 * fit.stderr[parameter]


def test_standard_errors_have_their_closed_forms():
    n = 200_000
    exponential = scenefit.fit(values := draws("expon", n), stats.expon)
    assert exponential.params["loc"] == pytest.approx(values.min(), rel=1e-8)
    assert exponential.stderr == pytest.approx({"loc": 2.5 * 2**0.5 / n, "scale": 2.5 / n**0.5}, rel=0.02)
    normal = scenefit.fit(draws("norm", n), stats.norm)
    assert normal.stderr == pytest.approx({"loc": 2.5 / n**0.5, "scale": 2.5 / (2 * n) ** 0.5}, rel=0.02)


@pytest.mark.parametrize(("name", "floor"), [("t", True), ("gamma", False), ("expon", False)])
def test_the_test_keeps_its_level_and_intervals_cover(name, floor):
    fits = [scenefit.fit(draws(name, 400, seed), f"scipy:{name}", floor=floor) for seed in range(60)]
    assert 0.38 < np.mean([fit.p_value for fit in fits]) < 0.62
    assert sum(low < 2.5 < high for low, high in (fit.interval("scale") for fit in fits)) >= 52


def test_a_wrong_family_is_rejected():
    assert scenefit.fit(draws("lognorm", 3000), from_zero("gamma")).p_value < 0.001
    assert scenefit.fit(field("t"), "scipy:norm").p_value < 0.001


@pytest.mark.parametrize("name", ["t", "pareto"])
def test_a_map_has_wider_errors_than_its_pixels_would_as_draws(name):
    values = field(name)
    as_map = scenefit.fit(values, f"scipy:{name}")
    as_draws = scenefit.fit(np.random.default_rng(0).permutation(values.ravel()), f"scipy:{name}")
    assert as_map.params == as_draws.params
    assert as_map.stderr["scale"] > 1.5 * as_draws.stderr["scale"]
    assert as_map.p_value > 0.01


def test_an_end_that_one_pixel_decides_has_no_error():
    fit = scenefit.fit(field("expon"), "scipy:expon")
    assert fit.stderr["loc"] is None
    assert fit.stderr["scale"] > 0
    assert "most extreme value" in fit.note


def test_the_floor_and_rounding_agree_with_scipys_censored_fit():
    values = draws("t", 600)
    floor = np.abs(values).mean() / 10
    within = np.abs(values) < floor
    censored = stats.CensoredData(values[~within], interval=[[-floor, floor]] * within.sum())
    assert list(scenefit.fit(values, stats.t, floor=True).params.values()) == pytest.approx(
        stats.t.fit(censored), abs=2e-3
    )
    whole = np.rint(values).astype(int)
    intervals = stats.CensoredData.interval_censored(whole - 0.5, whole + 0.5)
    assert list(scenefit.fit(whole, stats.t).params.values()) == pytest.approx(stats.t.fit(intervals), abs=2e-3)


def test_an_end_may_lie_on_the_edge_of_a_rounded_value():
    counts = np.random.default_rng(0).zipf(2.5, 2000)
    geometric_scale = 1 / np.log(counts.mean() / (counts.mean() - 1))
    assert scenefit.fit(counts, stats.expon).params == pytest.approx({"loc": 0.5, "scale": geometric_scale}, rel=2e-3)


@pytest.mark.parametrize("name", ["gamma", "expon", "t"])
@pytest.mark.parametrize(("factor", "offset"), [(1e-20, 0), (1, 1e9)])
def test_the_unit_and_the_origin_do_not_matter(name, factor, offset):
    plain, moved = (scenefit.fit(x, f"scipy:{name}") for x in (draws(name), draws(name) * factor + offset))
    assert moved.params["scale"] / factor == pytest.approx(plain.params["scale"], rel=1e-3)
    assert moved.stderr["scale"] / factor == pytest.approx(plain.stderr["scale"], rel=0.25)


@pytest.mark.parametrize(("name", "outlier"), [("norm", 1e6), ("gumbel_r", -999)])
def test_a_far_outlier_is_fitted_as_scipy_fits_it(name, outlier):
    values, family = np.append(draws(name), outlier), getattr(stats, name)
    assert list(scenefit.fit(values, family).params.values()) == pytest.approx(family.fit(values), rel=1e-3)


@pytest.mark.parametrize(
    ("values", "family", "cause"),
    [
        (np.random.default_rng(0).gamma(0.5, size=500), "scipy:gamma", "infinite at one value; fix loc"),
        (draws("uniform"), "scipy:t", "df tends to inf"),
        (-draws("gamma"), "scipy:gamma", "likelihood"),
        (draws("norm"), "scipy:lomax", "likelihood"),
        (draws("norm"), from_zero("gamma"), "outside the model's support"),
        (draws("norm"), from_zero("pareto"), "outside the model's support"),
    ],
)
def test_a_family_without_a_fit_says_why(values, family, cause):
    fit = scenefit.fit(values, family)
    assert (fit.params, fit.p_value, fit.loglik) == ({}, None, None)
    assert cause in fit.note


def test_zeros_are_set_aside_only_where_they_have_no_density():
    values = np.append(draws("gamma"), np.zeros(20))
    assert scenefit.fit(values, from_zero("burr12")).n == 1000
    assert scenefit.fit(values, from_zero("expon")).params["scale"] == pytest.approx(values.mean())


@pytest.mark.parametrize(
    ("family", "cause"),
    [
        ("gennorm", "did you mean 'scipy:gennorm'"),
        ("scipy:weibul_min", "did you mean 'scipy:weibull_min'"),
        (stats.poisson, "discrete"),
        (stats.t(3), "frozen"),
        ("scipy:levy_stable", "too long"),
        ("scipy:erlang", "whole number"),
        ({"type": "scipy:t", "fixed": {"mu": 0}}, "choose from df, loc, scale"),
        ({"type": "scipy:t", "fixed": {"df": -1}}, "no member"),
    ],
)
def test_what_cannot_be_fitted_is_refused(family, cause):
    with pytest.raises(scenefit.SpecError, match=cause):
        scenefit.fit(draws("t"), family)


@pytest.mark.parametrize("name", ["t", "gamma", "skewnorm"])
def test_they_pass_the_check_for_plugins(name):
    check_distribution(SciPyFamily(type=f"scipy:{name}"))


def test_they_run_in_a_spec_by_scene_and_by_collection(tmp_path):
    for seed in range(6):
        np.save(tmp_path / f"{seed}.npy", 100 + field("norm", seed, side=128))
    families = [stats.t, {"type": "scipy:norm", "fixed": {"loc": 0}}, "normal"]
    analyses = [
        {"type": "fit", "name": per, "per": per, "feature": "steered", "distributions": families}
        for per in ("scene", "collection")
    ]
    experiment = scenefit.Experiment(source="images", analyses=analyses)
    assert pickle.loads(pickle.dumps(experiment)) == experiment
    results = scenefit.run(experiment, sorted(tmp_path.glob("*.npy")), out=tmp_path / "out", jobs=1)
    for per in ("scene", "collection"):
        fits = results.table("fits", per)
        assert set(fits.distribution) == {"scipy:t", "scipy:norm", "normal"}
        ours, theirs = (fits[fits.distribution == name] for name in ("normal", "scipy:norm"))
        np.testing.assert_allclose(theirs["scale"], ours["sigma"], rtol=0.01)
        assert theirs["scale_se"].notna().all()
        assert theirs["p_value"].notna().all()


def test_other_families_do_not_import_scipy_stats():
    program = "import sys, scenefit; scenefit.fit(range(99), 'normal'); sys.exit('scipy.stats' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


@pytest.mark.parametrize(("family", "shapes"), [(stats.skewnorm, (4,)), (stats.norminvgauss, (1, 0.4))])
def test_a_cdf_by_quadrature_holds_far_from_zero(family, shapes):
    draws = family.rvs(*shapes, size=1000, random_state=1)
    near, far = scenefit.fit(draws, family), scenefit.fit(30 + 0.02 * draws, family)
    points = 30 + 0.02 * np.quantile(draws, [0.01, 0.3, 0.9])
    np.testing.assert_allclose(far.cdf(points), far.to_scipy().cdf(points), rtol=1e-3)
    assert far.p_value == pytest.approx(near.p_value, rel=0.01)


def test_an_end_on_the_edge_of_the_outermost_rounded_value_is_tested_as_fixed():
    counts = np.random.default_rng(0).geometric(0.2, size=(12, 2000))
    free = [scenefit.fit(each, "scipy:expon") for each in counts]
    on_edge = [
        (found.p_value, scenefit.fit(each, {"type": "scipy:expon", "fixed": {"loc": 0.5}}).p_value)
        for found, each in zip(free, counts, strict=True)
        if found.params["loc"] == pytest.approx(0.5)
    ]
    assert len(on_edge) >= 3
    np.testing.assert_allclose(*np.transpose(on_edge), rtol=0.01)
