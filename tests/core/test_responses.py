"""The noise floor and the surround, from a feature to its estimates."""

import io
import tracemalloc
from typing import Literal

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

import scenefit
from scenefit import Map, Mask, Scene, testing
from scenefit.interfaces.obstacle import Obstacle
from scenefit.interfaces.responses import bin_scene, check_fit_count
from scenefit.stats.fitting import Fitter, Rule
from scenefit_builtins.detectors.regions import GridRegions
from scenefit_builtins.distributions import SymmetricWeibull
from scenefit_builtins.features import Invariant, Luminance, Magnitude, Steered

NOISE = np.random.default_rng(0).normal(size=(200, 240))
TEXTURE = np.rint(100 + 10 * NOISE).astype(np.uint8)
FRAMED = np.pad(TEXTURE, 30, constant_values=255)


class Plugin(scenefit.Feature):
    """Declares nothing."""

    type: Literal["plugin"] = "plugin"
    way: str = "spreads NaN"

    def maps(self, scene):
        if self.way == "reads the image":
            yield Map(ndimage.gaussian_laplace(scene.image / scene.full_scale, 2))
        elif self.way == "takes a Fourier transform":
            spectrum = np.fft.fft2(scene.luminance)
            yield Map(np.fft.ifft2(ndimage.fourier_gaussian(spectrum, 1) - ndimage.fourier_gaussian(spectrum, 2)).real)
        else:
            yield Map(ndimage.gaussian_laplace(scene.luminance, 2, mode="constant", cval=np.nan))


class Pyramid(scenefit.Feature):
    """A band of responses at each of two strides, and the level that is left."""

    type: Literal["pyramid"] = "pyramid"

    def maps(self, scene):
        for stride in (1, 4):
            step = np.diff(scene.luminance[::stride, ::stride], append=np.nan)
            yield Map(step, {"level": stride}, stride)
        yield Map(scene.luminance[::8, ::8], {"level": 8}, 8)


def pooled(image, feature=None, **rules):
    """The status and γ of the last row."""
    *_, binned = bin_scene(Scene(image), feature or Steered(directions=24), tiled=False, **rules)
    fits = Fitter.of(binned.histogram, binned.obstacle).fit(SymmetricWeibull(), Rule(), tested=False)
    return fits.status[-1], fits.params["gamma"][-1]


def dithered(image):
    return image + np.random.default_rng(1).uniform(-0.5, 0.5, image.shape)


@pytest.mark.parametrize(
    "feature",
    [Steered(), Invariant(), Plugin(), Plugin(way="reads the image"), Plugin(way="takes a Fourier transform")],
    ids=repr,
)
def test_a_frame_changes_nothing_for_any_feature(feature):
    assert pooled(FRAMED, feature)[1] == pytest.approx(pooled(TEXTURE, feature)[1], rel=0.02)
    assert not pooled(FRAMED, feature, omit_surround=False)[1] > 1


@pytest.mark.parametrize("feature", [Steered(), Plugin()], ids=repr)
def test_rounding_noise_on_a_flat_sky_changes_nothing(feature):
    picture = np.where(np.indices(NOISE.shape)[0] < 60, 100, TEXTURE) / 255
    noisy = picture + 1e-7 * NOISE[::-1]
    assert pooled(noisy, feature)[1] == pytest.approx(pooled(picture, feature)[1], rel=1e-3)
    assert pooled(noisy, feature, noise_floor=False)[1] != pytest.approx(pooled(picture, feature)[1], rel=0.1)


def test_each_share_is_reported():
    [binned] = bin_scene(Scene(FRAMED), Magnitude(sigma=1))
    magnitudes = next(Magnitude(sigma=1).maps(Scene(TEXTURE[2:-2, 2:-2]))).values[4:-4, 4:-4]
    assert binned.surround_fraction == pytest.approx(1 - 196 * 236 / FRAMED.size)
    assert binned.valid_fraction == pytest.approx(magnitudes.size / FRAMED.size)
    assert binned.histogram.noise_floor == pytest.approx(magnitudes.mean() / 10, rel=1e-4)
    assert binned.histogram.floor_fraction[0] == pytest.approx(np.mean(magnitudes < magnitudes.mean() / 10), abs=1e-4)


def test_levels_get_neither_rule():
    class Undeclared(scenefit.Feature):
        type: Literal["undeclared"] = "undeclared"

        def maps(self, scene):
            yield Map(scene.luminance)

    class Declared(Undeclared):
        value_kind = "response"

    for feature in (Luminance(), Undeclared()):
        [binned] = bin_scene(Scene(FRAMED), feature)
        assert (binned.histogram.n[0], binned.histogram.noise_floor, binned.surround_fraction) == (FRAMED.size, 0, 0)
    [binned] = bin_scene(Scene(FRAMED), Declared())
    assert binned.histogram.n[0] == 196 * 236


def test_maps_of_different_strides_each_get_their_own_floor_and_pixels():
    testing.check_feature(Pyramid())
    found = [each.histogram for each in bin_scene(Scene(FRAMED), Pyramid(), GridRegions(rows=1, columns=2))]
    assert [each.labels[0]["level"] for each in found] == [1, 4, 8] * 2
    assert [left.n[0] + right.n[0] for left, right in zip(found[:3], found[3:], strict=True)] == [
        196 * 235,
        49 * 58,
        25 * 30,
    ]
    step = 10 / 255 * 2 / np.sqrt(np.pi)  # The mean absolute difference of two normal values.
    assert [each.noise_floor for each in found] == pytest.approx([step / 10, step / 10, 0] * 2, rel=0.03)


def test_regions_share_the_scenes_floor():
    faint_and_strong = NOISE * np.repeat([0.01, 1], 120)
    faint, strong = (
        each.histogram for each in bin_scene(Scene(faint_and_strong), Steered(), GridRegions(rows=1, columns=2))
    )
    assert faint.noise_floor == strong.noise_floor
    assert strong.floor_fraction[-1] < 0.1 < 0.8 < faint.floor_fraction[-1]


def test_an_empty_mask_says_why():
    class Picky(scenefit.Detector):
        type: Literal["picky"] = "picky"

        def masks(self, scene, valid):
            yield Mask.empty(scene, {"band": 9}, Obstacle("skipped", "too fine"))

    [binned] = bin_scene(Scene(TEXTURE), Magnitude(), Picky())
    assert (binned.obstacle.status, binned.histogram.labels) == ("skipped", [{"band": 9}])


@pytest.mark.parametrize("side", [16, 25, 32, 64, 95])
def test_a_picture_too_small_for_sigma_gets_a_cause_and_a_cure(side):
    *_, binned = bin_scene(Scene(NOISE[:side, :side]), Steered())
    assert binned.obstacle.status == "too_small"
    assert "too small for σ = 3 pixels; use a smaller σ" in binned.obstacle.note


def test_a_large_picture_full_of_holes_is_sparse_and_not_small():
    *_, binned = bin_scene(Scene(TEXTURE, mask=NOISE < 2.45), Steered())
    assert binned.valid_fraction > 0
    assert (binned.obstacle.status, binned.histogram.n[-1]) == ("too_sparse", 0)


def test_the_smallest_picture_that_is_fitted_is_nearly_unbiased():
    gammas = [pooled(noise)[1] for noise in np.random.default_rng(0).normal(size=(60, 96, 96))]
    assert np.median(gammas) == pytest.approx(2, rel=0.1)


def drawn(kind):
    rng, picture = np.random.default_rng(0), Image.new("L", (400, 300), 255)
    pen = ImageDraw.Draw(picture)
    if kind == "text":
        for top in range(30, 260, 18):
            pen.text((30, top), "".join(rng.choice(list("etaoin shrdlu"), 62)), 0)
    elif kind == "line drawing":
        pen.ellipse((40, 30, 360, 270), outline=0, width=2)
        pen.line((120, 150, 280, 150), 0, 2)
    else:
        y, x = np.indices((300, 300)) - 150
        return np.rint(128 + 100 * np.exp(-(x**2 + y**2) / 2 / 30**2) * np.sin(0.3 * x + 0.1 * y)).astype(np.uint8)
    return np.asarray(picture)


@pytest.mark.parametrize("kind", ["text", "line drawing", "Gabor patch"])
def test_drawings_get_a_status_with_or_without_noise(kind):
    Image.fromarray(drawn(kind)).save(file := io.BytesIO(), "JPEG", quality=90)
    for version in (drawn(kind), dithered(drawn(kind)), np.asarray(Image.open(file))):
        status, gamma = pooled(version)
        assert status == "mostly_flat"
        assert np.isnan(gamma)


@pytest.mark.parametrize("height", [10, 1e3, 1e6])
def test_a_glint_gets_a_stable_estimate_or_a_status(height):
    glinting = TEXTURE.astype(float)
    glinting[100:102, 120:122] *= height
    (status, gamma), again = pooled(glinting), pooled(dithered(glinting))
    assert (status, gamma) == (again[0], pytest.approx(again[1], rel=0.01, nan_ok=True))
    assert (status == "ok") == (height == 10)


@pytest.mark.parametrize("simulator", ["dead_leaves", "fragments"])
def test_the_simulators_scenes_are_stable(simulator):
    for scene in scenefit.read({"type": simulator, "count": 2, "width": 200, "height": 200}):
        picture = 255 * scene.luminance / np.ptp(scene.luminance)
        (status, gamma), again = pooled(picture), pooled(dithered(picture))
        assert (status, gamma) == (again[0], pytest.approx(again[1], rel=0.02, nan_ok=True))


def test_many_regions_and_directions_take_the_memory_of_one():
    stacks = bin_scene(Scene(NOISE), Steered(directions=720), GridRegions(rows=32, columns=32))
    next(stacks)
    tracemalloc.start()
    rows = sum(len(next(stacks).histogram.labels) for _ in range(140))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 140 * 361
    assert peak < 100e6


def test_too_many_fits_of_a_scene_are_refused():
    grid = GridRegions(rows=32, columns=32)
    check_fit_count(Steered(), grid, 3)
    with pytest.raises(ValueError, match="1,024 regions × 361 maps × 1 distribution make 369,664 fits"):
        check_fit_count(Steered(directions=720), grid, 1)
