import accuracy
import numpy as np
import pytest
from scipy import ndimage

import scenefit
from scenefit import Scene
from scenefit_builtins.features import steered
from scenefit_builtins.features.steered import Steered

ROWS, COLUMNS = np.indices((400, 420))
NOISE = np.random.default_rng(0).normal(size=ROWS.shape)
TEXTURE = np.exp(12 * ndimage.gaussian_filter(NOISE, 4))
FIT = {"analyses": [{"type": "fit", "feature": "steered", "distributions": ["symmetric_weibull"]}]}


@pytest.fixture(params=["direct", "polar"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(steered, "POLAR_FROM", 0 if request.param == "polar" else np.inf)


def assert_accurate(scene, directions):
    for name, error in accuracy.errors(scene, directions):
        assert abs(error) < (0.05 if "misfit" in name else 0.005), name


def test_directions_run_anticlockwise_from_rightward():
    maps = list(Steered(sigma=1, directions=8).maps(Scene(1.0 * COLUMNS - 2.0 * ROWS)))
    assert [each.labels["direction"] for each in maps] == [0, 45, 90, 135]
    assert [each.values[50, 50] for each in maps] == pytest.approx([1, 3 / 2**0.5, 2, 1 / 2**0.5], 1e-4)
    assert Steered(directions=3).angles.tolist() == [0, 120, 240]


@pytest.mark.parametrize(
    "image",
    [
        TEXTURE,
        np.sin(0.2 * COLUMNS + 0.013 * ROWS) + 0.001 * NOISE,
        np.where(ROWS < 200, np.sin(0.2 * COLUMNS), TEXTURE),
        np.where(ROWS < 200, 1, TEXTURE),
        NOISE + 2 * COLUMNS,
    ],
    ids=["texture", "grating", "stripes", "flat", "ramp"],
)
def test_histograms_are_those_of_the_maps(either_way, image):
    scene, feature = Scene(image), Steered(directions=24)
    where = feature.valid(scene) & (COLUMNS % 7 > 0)
    rows = [stack.rows(slice(i, i + 1)) for stack in feature.histograms(scene, where) for i in range(len(stack.labels))]
    values = [each.values[where] for each in feature.maps(scene)]
    pool = np.concatenate([*values, *(-each for each in values)])
    for row, raw in zip(rows, [*values, pool], strict=True):
        n = where.sum()
        assert row.counts.sum() + row.zeros[0] == pytest.approx(n)
        assert row.zeros[0] / n == pytest.approx(np.mean(raw == 0), abs=1e-3)
        expected = np.histogram(raw[raw != 0], row.edges)[0] / raw.size
        assert np.abs(np.cumsum(row.counts[0] / n - expected)).max() < 0.01


def test_estimates_are_those_of_the_raw_responses(either_way):
    assert_accurate(Scene(TEXTURE), (0, 25, None))


def test_estimates_are_those_of_the_raw_responses_of_a_photograph(data):
    assert_accurate(next(scenefit.read("images", [data / "vanhateren"])), (25, 90))


@pytest.mark.parametrize("ground", [0, 128, 255])
def test_a_texture_keeps_its_gamma_on_a_flat_ground(ground):
    from skimage.data import gravel

    texture = gravel()[:300, :300]
    scenes = [Scene(texture, name="alone"), Scene(np.pad(texture, 150, constant_values=ground), name="laid")]
    alone, laid = scenefit.run(FIT, scenes, jobs=1).scenes.gamma
    assert laid == pytest.approx(alone, 0.001)


@pytest.mark.parametrize(("image", "status"), [(np.ones((80, 80)), "constant"), (NOISE[:20, :20], "too_sparse")])
def test_a_scene_with_nothing_to_fit_says_so(image, status):
    fits = scenefit.run(FIT, [image], jobs=1).fits
    assert set(fits.status) == {status}
    assert fits.gamma.isna().all()


def test_the_rounding_noise_of_a_ramp_is_not_fitted():
    fits = scenefit.run(FIT, [(100 * COLUMNS).astype(np.uint16)], jobs=1).fits
    assert set(fits.status[fits.direction.notna()]) == {"constant"}
