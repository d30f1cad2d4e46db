"""The noise floor, the surround and the obstacles, as the analyses `fit` and `fragmentation` meet them."""

import tracemalloc
from typing import ClassVar, Literal

import numpy as np
import pytest
from scipy import ndimage, optimize, stats

import scenefit
from scenefit import Scene
from scenefit.interfaces.obstacle import Obstacle
from scenefit.storage.descriptions import describe
from scenefit_builtins.analyses.fit import pooling

rng = np.random.default_rng


class Response(scenefit.Feature):
    """The picture itself, taken as a filter's response, so that a test can choose the values."""

    type: Literal["response"] = "response"
    value_kind: ClassVar = "response"

    def maps(self, scene):
        yield scenefit.Map(scene.luminance)

    def obstacle(self, scene, where):
        return Obstacle("too_coarse", "it is rounded", "store floats") if scene.columns.get("coarse") else None


def run(scenes, feature=None, distributions=("symmetric_weibull",), **settings):
    analysis = {"type": "fit", "feature": feature or Response(), "distributions": distributions, **settings}
    return scenefit.run({"analyses": [analysis]}, scenes, jobs=1)


def texture(seed=0, shape=(160, 200)):
    return np.rint(ndimage.gaussian_filter(rng(seed).normal(128, 150, shape), 1.5)).clip(0, 255) / 255


def draws(seed, scale=1.0, zeros=0.0):
    values = scale * stats.gennorm.rvs(0.8, size=(80, 80), random_state=rng(seed))
    return values * (rng(seed + 100).random(values.shape) >= zeros)


def censored_estimates(images):
    """γ and the scale about zero, with each image censored at its own floor, by SciPy on the raw values."""
    floors = [0.1 * np.abs(image).mean() for image in images]
    beyond = [image[np.abs(image) >= floor] for image, floor in zip(images, floors, strict=True)]
    within, values = (
        np.array([image.size - part.size for image, part in zip(images, beyond, strict=True)]),
        np.hstack(beyond),
    )

    def cost(logs):
        model = stats.gennorm(np.exp(logs[0]), 0, np.exp(logs[1]))
        return -model.logpdf(values).sum() - within @ np.log(2 * model.cdf(floors) - 1)

    return np.exp(optimize.minimize(cost, [-0.5, 0], method="Nelder-Mead").x), within.sum() / np.size(images)


CENTRED = [{"type": "symmetric_weibull", "fixed": {"mu": 0}}]


def test_a_scene_is_fitted_as_its_censored_values_would_be():
    image = draws(0, zeros=0.2)
    (gamma, scale), within = censored_estimates([image])
    results = run([image], distributions=CENTRED)
    assert (results.fits.gamma[0], results.fits.scale[0]) == pytest.approx((gamma, scale), 2e-3)
    assert results.scenes.floor_fraction[0] == results.fits.floor_fraction[0] == pytest.approx(within)
    assert scenefit.fit(image, CENTRED[0], floor=True).params["gamma"] == pytest.approx(gamma, 1e-3)
    assert scenefit.fit(image.ravel(), CENTRED[0], floor=True).floor_fraction == pytest.approx(within)


def test_a_collection_censors_each_scene_at_its_own_floor():
    images = [draws(seed, scale, zeros=0.15) for seed, scale in enumerate([0.2, 0.5, 1, 1, 3, 10])]
    (gamma, scale), within = censored_estimates(images)
    [row] = run(images, distributions=CENTRED, per="collection").fits.itertuples()
    assert (row.gamma, row.scale, row.floor_fraction) == pytest.approx((gamma, scale, within), 5e-3)
    assert row.n == np.size(images)

    dithered = [image + rng(0).uniform(-1e-6, 1e-6, image.shape) for image in images]
    [again] = run(dithered, distributions=CENTRED, per="collection").fits.itertuples()
    assert (again.gamma, again.misfit, again.gamma_se) == pytest.approx((row.gamma, row.misfit, row.gamma_se), 2e-3)


def test_a_true_model_of_a_collection_has_only_sampling_misfit():
    [row] = run([draws(seed) for seed in range(80)], per="collection").fits.itertuples()
    assert abs(row.gamma - 0.8) < 3 * row.gamma_se < 0.02
    assert row.a2 < 1.5
    assert row.accepted


@pytest.mark.parametrize("per", ["scene", "collection"])
def test_values_mostly_within_the_floor_give_a_status_and_no_estimate(per):
    fits = run([draws(0, zeros=0.6)], distributions=["symmetric_weibull", "normal", "power_law"], per=per).fits
    assert set(fits.status) == {"mostly_flat"}
    assert fits[["gamma", "sigma", "delta"]].isna().all(axis=None)


def test_settings_turn_each_rule_off():
    framed = np.pad(texture(), 16, constant_values=1)
    feature = {"type": "steered", "directions": 4}
    bare = run([texture()], feature).scenes.iloc[0]
    default = run([framed], feature).scenes.iloc[0]
    assert default.gamma == pytest.approx(bare.gamma, 0.04)
    assert default.surround_fraction == pytest.approx(1 - 160 * 200 / framed.size, abs=0.05)
    with_frame = run([framed], feature, omit_surround=False).scenes.iloc[0]
    assert (with_frame.surround_fraction, with_frame.gamma < 1) == (0, True)
    assert run([framed], feature, noise_floor=False).scenes.floor_fraction[0] == 0 < default.floor_fraction


@pytest.mark.parametrize("per", ["scene", "collection"])
def test_black_pixels_count_in_a_mean_luminance(per):
    picture = np.pad(texture(), 80)
    fits = run([picture], "luminance", ["normal"], per=per).fits
    assert (fits.mu[0], fits.sigma[0]) == pytest.approx((picture.mean(), picture.std()), 1e-3)


@pytest.mark.parametrize("per", ["scene", "collection"])
def test_rounding_noise_on_a_ramp_is_constant(per):
    ramps = [np.indices((120, 120))[1] * slope for slope in (0.001, 0.003)]
    assert set(run(ramps, "magnitude", ["weibull", "normal"], per=per).fits.status) == {"constant"}


def test_a_picture_too_small_for_sigma_names_the_cause_and_the_cure():
    results = scenefit.run("fragmentation", [rng(0).normal(size=(32, 32))], jobs=1)
    assert set(results.fits.status) == {"too_small"}
    assert results.scenes.gamma.isna().all()
    assert "too small for σ = 3 pixels; use a smaller σ" in results.scenes.reason[0]


def test_coarse_scenes_are_left_out_and_counted_unless_asked_for():
    scenes = [Scene(draws(seed), name=str(seed), columns={"coarse": seed < 2}) for seed in range(5)]
    alone = run(scenes).fits
    assert alone.status.tolist() == ["too_coarse"] * 2 + ["ok"] * 3
    assert alone.note[0] == "it is rounded; store floats"
    [row] = run(scenes, per="collection").fits.itertuples()
    assert (row.status, row.scenes, row.left_out, row.n) == ("ok", 3, 2, 3 * 6400)
    assert "2 too_coarse" in row.note
    assert run(scenes[:2], per="collection").fits.status.tolist() == ["too_coarse"]
    assert run(scenes, per="collection", fit_coarse=True).fits.scenes.tolist() == [5]


def test_each_group_of_a_collection_is_fitted_as_it_would_be_alone(monkeypatch):
    scenes = [Scene(draws(seed, 1 + seed % 2), name=f"{seed:02}", group="ab"[seed % 2]) for seed in range(12)]
    results = run(scenes, per="collection")
    alone = run(scenes[1::2], per="collection").fits.iloc[0]
    by_group = results.table("group_fits").set_index("group")
    assert len(results.fits) == 1
    assert by_group.loc["b", ["scale", "scale_se"]].tolist() == pytest.approx([alone.scale, alone.scale_se])
    assert results.summary.query("statistic == 'scale' and group == 'b'").estimate.item() == alone.scale
    monkeypatch.setattr(pooling, "SUMS_AT_ONCE", 1)
    assert run(scenes, per="collection").table("group_fits").equals(results.table("group_fits"))


def test_a_label_is_kept_apart_from_a_parameter_of_its_name():
    class TwoScales(scenefit.Feature):
        type: Literal["two_scales"] = "two_scales"

        def maps(self, scene):
            for scale in (1, 2):
                yield scenefit.Map(scale * scene.luminance, {"scale": scale})

    results = run([draws(0)], TwoScales(), ["normal", "symmetric_weibull"])
    assert results.fits.label_scale.tolist() == [1, 2, 1, 2]
    assert results.fits.scale[3] == pytest.approx(2 * results.fits.scale[2])
    assert describe(results, "fit")["scale_2_symmetric_weibull_gamma"].label == "γ (symmetric Weibull, scale 2)"


def test_only_the_named_distributions_get_columns():
    scenes = run([draws(0)], distributions=["normal", "symmetric_weibull"], wide=["normal"]).scenes
    assert "sigma" in scenes
    assert not [name for name in scenes if "gamma" in name]
    with pytest.raises(scenefit.SpecError, match="not fitted"):
        run([draws(0)], wide=["normal"])


def test_many_regions_and_directions_are_fitted_one_stack_at_a_time():
    def peak_memory(side):
        feature = {"type": "steered", "sigma": 1, "directions": 180}
        settings = {"feature": feature, "where": {"type": "grid", "rows": side, "columns": side}}
        analysis = scenefit.Experiment.model_validate(
            {"source": "images", "analyses": [{"type": "fit", "distributions": ["normal"], **settings}]}
        ).analyses[0]
        tracemalloc.start()
        analysis.measure(Scene(texture(shape=(300, 300))))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    peak_memory(1)
    assert peak_memory(5) < 2 * peak_memory(2)


@pytest.mark.parametrize("per", ["scene", "collection"])
def test_several_distributions_are_set_against_the_best(per):
    images = [draws(seed, 1 + seed / 10) for seed in range(6 if per == "collection" else 1)]
    weibull, normal = run(images, distributions=["symmetric_weibull", "normal"], per=per).fits.itertuples()
    x = np.ravel(images)
    lead = stats.gennorm(weibull.gamma, weibull.mu, weibull.scale).logpdf(x) - stats.norm(x.mean(), x.std()).logpdf(x)
    assert (weibull.gap_bits, normal.gap_to) == (0, "symmetric_weibull")
    assert normal.gap_low < normal.gap_bits == pytest.approx(lead.mean() / np.log(2), 0.03)
    assert "gap_bits" not in run(images, per=per).fits


def test_black_pixels_count_under_a_peaked_family():
    picture = np.pad(rng(0).normal(0.5, 0.1, (100, 100)), 1)
    [row] = run([picture], "luminance").fits.itertuples()
    assert (row.mu, row.n) == (pytest.approx(0.5, abs=0.02), picture.size)


@pytest.mark.parametrize("ground", [0, 0.1, 1])
@pytest.mark.parametrize("border", [35, 60])
def test_levels_that_are_mostly_one_value_give_no_peaked_fit(ground, border):
    """The likelihood has no bound at the ground's level, and a fit without black would have the wrong centre."""
    picture = np.pad(rng(0).normal(0.5, 0.07, (100, 100)), border, constant_values=ground)
    [row] = run([picture], "luminance").fits.itertuples()
    assert (row.status, row.n) == ("at_bound", picture.size)


@pytest.mark.parametrize(("side", "per", "cure"), [(32, "scene", "fewer regions"), (4, "collection", '"per": "scene"')])
def test_more_fits_than_memory_should_hold_are_refused(side, per, cure):
    grid = {"type": "grid", "rows": side, "columns": side}
    with pytest.raises(scenefit.SpecError, match=cure):
        run([draws(0)], {"type": "steered", "directions": 720}, where=grid, per=per)
