import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import scenefit
from scenefit_builtins.analyses.local_maps.analysis import LocalMaps
from scenefit_builtins.analyses.local_maps.windows import corners, fit_windows
from scenefit_builtins.distributions.one_sided_ggd import OneSidedGGD
from scenefit_builtins.distributions.symmetric_weibull import SymmetricWeibull
from scenefit_builtins.distributions.weibull import Weibull

NOISE = np.random.default_rng(0).normal(size=(128, 320))


def maps_of(image, mask=None, **options):
    return LocalMaps(**options).measure(scenefit.Scene(image, mask=mask)).arrays


@given(st.integers(0, 999), st.sampled_from([0.3, 1, 4, 40]), st.sampled_from([1e-9, 1, 1e9]))
def test_each_window_agrees_with_scipy(seed, gamma, unit):
    rng = np.random.default_rng(seed)
    values = rng.weibull(gamma, (48, 64))
    values[:, 40:] *= 1.5
    values[rng.random(values.shape) < 0.2] = np.nan
    maps = fit_windows((unit * values).astype(np.float32), Weibull(), 32, 16, 1)
    window = values[16:48, 16:48]
    shape, _, scale = stats.weibull_min.fit(window[np.isfinite(window)], floc=0)
    assert maps["gamma"].shape == (2, 3)
    assert (maps["gamma"][1, 1], maps["scale"][1, 1] / unit) == pytest.approx((shape, scale), rel=0.01)


@pytest.mark.parametrize("distribution", [SymmetricWeibull(), OneSidedGGD(), OneSidedGGD(estimator="moments")])
def test_other_models_agree_with_a_fit_to_the_window_alone(distribution):
    values = stats.gennorm.rvs(0.7, size=(64, 64), random_state=0).astype(np.float32)
    values = values + 3 if distribution.type == "symmetric_weibull" else np.abs(values)
    maps = fit_windows(values, distribution, 64, 16, 1)
    alone = scenefit.fit(values.ravel(), distribution).params
    assert {name: found.item() for name, found in maps.items()} == pytest.approx(alone, rel=0.02)


@pytest.mark.parametrize("signed", [False, True])
def test_values_within_the_floor_are_censored(signed):
    values = stats.gennorm.rvs(0.8, size=(64, 64), random_state=0)
    values = (values if signed else np.abs(values)).astype(np.float32)
    distribution, floor = SymmetricWeibull() if signed else OneSidedGGD(), 0.4
    sizes = np.abs(values.ravel()).astype(float)
    censored = stats.CensoredData.left_censored(np.maximum(sizes, floor), sizes < floor)
    shape, _, _ = stats.halfgennorm.fit(censored, 1, floc=0, scale=1)
    for faint in (values, 0, 1e-9 * values):
        maps = fit_windows(np.where(np.abs(values) < floor, faint, values), distribution, 64, 16, 1, floor)
        assert maps["gamma" if signed else "theta"].item() == pytest.approx(shape, rel=0.01)


def test_a_frame_and_dither_change_nothing():
    picture = np.rint(10 * np.where(np.arange(320) % 160 < 100, NOISE, 0)) + 100
    dithered = picture + np.random.default_rng(1).uniform(-0.05, 0.05, picture.shape)
    plain = maps_of(picture)["gamma"]
    np.testing.assert_allclose(maps_of(dithered)["gamma"], plain, rtol=0.02)
    np.testing.assert_allclose(maps_of(np.pad(picture, 16))["gamma"][2:-2, 2:-2], plain[1:-1, 1:-1], rtol=0.02)


def test_a_coarse_map_gives_the_same_windows():
    coarse = maps_of(NOISE, feature={"type": "magnitude", "sigma": 3, "stride": 2})
    np.testing.assert_allclose(coarse["gamma"], maps_of(NOISE, feature={"type": "magnitude"})["gamma"], rtol=0.03)


def test_windows_too_small_for_sigma_give_no_estimate():
    measurement = LocalMaps(feature={"type": "magnitude", "sigma": 6}, window=16).measure(scenefit.Scene(NOISE))
    assert np.isnan(measurement.arrays["gamma"]).all()
    assert "too small for σ = 6" in measurement.columns["maps_note"]


def test_real_windows_agree_with_a_fit_to_each_alone(data):
    scene = next(iter(scenefit.read("images", [data / "photos" / "100007.jpg"])))
    analysis = LocalMaps(stride=64, noise_floor=False)
    maps, values = analysis.measure(scene).arrays, next(analysis.feature.maps(scene)).values
    for i, j in np.ndindex(maps["gamma"].shape):
        top, left = int(maps["row"][i] - 31.5), int(maps["column"][j] - 31.5)
        alone = scenefit.fit(values[top : top + 64, left : left + 64].ravel(), "weibull").params
        assert {name: maps[name][i, j] for name in alone} == pytest.approx(alone, rel=0.005)


def test_finds_the_border_between_two_textures():
    sparse = 0.3 * NOISE + 5 * (NOISE > 2.5)
    maps = maps_of(np.where(np.arange(320) < 190, NOISE, sparse))
    gamma = maps["gamma"].mean(axis=0)
    changed = gamma < (gamma[0] + gamma[-1]) / 2
    assert gamma[0] == pytest.approx(2, rel=0.1)  # The gradient magnitude of Gaussian noise is Rayleigh.
    assert (changed == (maps["column"] > 190))[abs(maps["column"] - 190) > 32].all()


def test_flat_and_masked_pixels_do_not_count():
    left = np.broadcast_to(np.arange(320) < 176, NOISE.shape)
    whole, flat = maps_of(NOISE), maps_of(np.where(left, NOISE, 0))
    masked = maps_of(np.where(left, NOISE, 1e3 * NOISE), left)
    for maps in (flat, masked):
        assert np.isnan(maps["gamma"][:, maps["column"] > 180]).all()
        assert maps["gamma"][:, maps["column"] < 135] == pytest.approx(
            whole["gamma"][:, whole["column"] < 135], rel=0.01
        )


def test_a_failed_fit_is_nan():
    values = np.hstack([np.ones((16, 16)), np.full((16, 16), np.nan), -np.ones((16, 16)) * NOISE[:16, :16]])
    assert np.isnan(list(fit_windows(values.astype(np.float32), Weibull(), 16, 16, 1).values())).all()


def test_windows_are_centred_in_the_picture():
    assert corners(106, 64, 16).tolist() == [5, 21, 37]
    assert corners(63, 64, 16).size == 0


@pytest.mark.parametrize(
    ("options", "image", "message"),
    [
        ({"stride": 1}, NOISE, "stride must be at least 2"),
        ({"distribution": "power_law"}, NOISE, "only the tails"),
        ({}, NOISE[:60], "no window of 64 pixels fits"),
        ({"window": 8, "stride": 1}, np.zeros((2100, 2100), np.uint8), "past the limit"),
    ],
)
def test_limits_are_refused(options, image, message):
    with pytest.raises(ValueError, match=message):
        maps_of(image, **options)


def test_each_scene_gets_its_own_file_inside_the_folder(tmp_path):
    names = ["a/b.png", "../up", "/root", "x?", "x*", "long" * 100]
    scenes = [scenefit.Scene((i + 1) * NOISE[:80, :96], name=name) for i, name in enumerate(names)]
    scenes.append(scenefit.Scene(np.ones((64, 64)), name="blank"))
    results = scenefit.run("local-maps", scenes, tmp_path / "out", jobs=1, overrides={"analyses.0.examples": 1})
    files = dict(zip(results.scenes.scene, results.scenes.maps_file, strict=True))
    assert files["a/b.png"] == "local_maps/a/b.png.npz"
    assert len(list((tmp_path / "out" / "local_maps").rglob("*.npz"))) == len(scenes)
    for scene in scenes:
        with np.load(tmp_path / "out" / files[scene.name]) as saved:
            np.testing.assert_equal(dict(saved), maps_of(scene.image))
    assert (tmp_path / "out" / "figures" / "local_maps-scene-1.png").is_file()
