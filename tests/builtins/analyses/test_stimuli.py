import numpy as np
import pytest
import stimuli as peer
from PIL import Image
from scipy import ndimage, stats
from skimage import color, feature

import scenefit
from scenefit import testing
from scenefit_builtins.analyses import Stimuli
from scenefit_builtins.detectors.canny import Canny
from scenefit_builtins.filters.canny import canny

rng = np.random.default_rng
OUR_OWN = "edge_density", "weibull_scale", "weibull_shape"


def pink(alpha, seed=0, shape=(256, 320)):
    """Noise whose amplitude falls as 1/f^alpha, about mid-grey."""
    frequency = np.hypot(np.fft.fftfreq(shape[0])[:, None], np.fft.rfftfreq(shape[1]))
    frequency[0, 0] = np.inf
    noise = np.fft.irfft2(np.fft.rfft2(rng(seed).normal(size=shape)) * frequency**-alpha)
    return 0.5 + 0.1 * noise / noise.std()


def grating(tilt, cycles_a_pixel):
    down, across = np.indices((200, 200))
    phase = down * np.cos(np.radians(tilt)) + across * np.sin(np.radians(tilt))
    return 0.5 + 0.25 * np.sin(2 * np.pi * cycles_a_pixel * phase)


def photo(seed=0):
    return np.rint(255 * np.dstack([pink(1.1, seed + channel) ** 1.5 for channel in range(3)])).astype(np.uint8)


def row(picture, **stated):
    return scenefit.run("stimuli", [scenefit.Scene(picture, **stated)], jobs=1).scenes.iloc[0]


def test_it_conforms():
    testing.check_analysis(Stimuli())
    testing.check_detector(Canny())


@pytest.mark.parametrize("alpha", [0.5, 1, 1.5])
def test_noise_has_its_slope_and_no_orientation(alpha):
    scenes = scenefit.run("stimuli", [pink(alpha, seed) for seed in range(6)], jobs=1).scenes
    assert scenes.spectral_slope.mean() == pytest.approx(-alpha, abs=0.04)
    assert scenes[["horizontal_share", "vertical_share"]].mean().tolist() == pytest.approx([0.25, 0.25], abs=0.04)
    assert scenes.weibull_shape.mean() == pytest.approx(2, abs=0.05)  # A Gaussian field's gradient is Rayleigh.


@pytest.mark.parametrize(
    ("tilt", "frequency", "shares"), [(0, 0.05, (1, 0, 0)), (90, 0.1, (0, 1, 1)), (45, 0.1, (0, 0, 1))]
)
def test_a_grating_has_its_orientation_frequency_and_contrast(tilt, frequency, shares):
    results = scenefit.run("stimuli", [grating(tilt, frequency)], jobs=1)
    found, profile = results.scenes.iloc[0], results.table("orientations").set_index("orientation").estimate
    assert (found.horizontal_share, found.vertical_share, found.high_frequency_share) == pytest.approx(shares, abs=0.01)
    assert profile.idxmax() == tilt and found.rms_contrast == pytest.approx(0.5 / 2**0.5, rel=1e-3)


def test_bars_have_one_edge_each_and_one_bit():
    bars = np.tile(np.arange(400) // 20 % 2, (400, 1)) * 0.5 + 0.25
    assert row(bars).entropy == pytest.approx(1)
    bars[:, 20::20] = 0.5  # Or two pixels would tie for each edge.
    assert row(bars).edge_density == pytest.approx(19 / 400, rel=0.01)


def test_white_noise_has_its_sd_as_amplitude():
    spectra = scenefit.run("stimuli", [rng(seed).normal(0.5, 0.1, (128, 128)) for seed in range(8)], jobs=1).table(
        "spectra"
    )
    assert spectra.estimate.tolist() == pytest.approx(len(spectra) * [0.1], rel=0.1) and spectra.low.notna().all()


def test_it_agrees_with_the_peer_and_with_scipy():
    found, expected = row(photo(), degrees_per_pixel=peer.DEGREES_PER_PIXEL), peer.opencv_stimuli(photo())
    assert set(expected) <= set(found.index)
    for name in expected.keys() - {*OUR_OWN, "lab_l", "lab_a", "lab_b"}:
        assert found[name] == pytest.approx(expected[name], rel=1e-3), name
    lab = color.rgb2lab(photo()).mean(axis=(0, 1))
    assert (found.lab_l, found.lab_a, found.lab_b) == pytest.approx(tuple(lab), abs=1e-3)
    assert found.luminance_skewness == pytest.approx(stats.skew(photo() @ [0.299, 0.587, 0.114], axis=None))


def test_edges_are_scikit_images():
    luminance = 3 * pink(1.5)
    assert np.mean(canny(luminance) != feature.canny(luminance, 1.5, mode="nearest")) < 1e-4 < canny(luminance).mean()


def test_the_ground_counts_but_not_in_the_weibull():
    alone, on_black = row(pink(1)), row(np.pad(pink(1), 80))
    assert on_black.luminance_mean == pytest.approx(np.pad(pink(1), 80).mean())
    assert on_black.weibull_shape == pytest.approx(alone.weibull_shape, rel=0.02)


def test_what_lies_under_transparency_changes_nothing():
    down, across = np.indices((256, 320))
    opaque = np.hypot(down - 128, across - 160) < 100
    first, second = (
        row(np.dstack([np.where(opaque[..., None], photo(), ground), 255 * opaque]).astype("u1"))
        for ground in (0, photo(5))
    )
    assert first.equals(second) and "holes" in first.note
    assert (
        first[["spectral_slope", "contrast_energy"]].isna().all()
        and first[["edge_density", "weibull_shape"]].notna().all()
    )
    assert first.lab_a == pytest.approx(color.rgb2lab(photo())[opaque][:, 1].mean(), abs=1e-3)


def test_grey_pictures_have_no_colour():
    grey = photo()[..., 0]
    flat, as_rgb = row(grey), row(np.dstack(3 * [grey]))
    assert flat.equals(as_rgb) and (flat.lab_a, flat.lab_b, flat.colourfulness, flat.note) == (0, 0, 0, "")


@pytest.mark.parametrize(
    ("picture", "empty", "cause"),
    [
        (np.full((64, 64), 0.5), "luminance_skewness", "uniform"),
        (np.zeros((64, 64)), "rms_contrast", "uniform"),
        (pink(1)[:30], "spectral_slope", "48 pixels"),
        (255 * pink(1), "lab_l", "white"),
        (pink(1)[:1, :2], "weibull_shape", "Weibull"),
    ],
)
def test_an_empty_cell_has_its_cause(picture, empty, cause):
    found = row(picture)
    assert np.isnan(found[empty]) and cause in found.note and found.luminance_mean == pytest.approx(picture.mean())


def test_the_report_goes_by_group_and_remarks_on_sizes(tmp_path):
    for group, blur, width in ("sharp", 0, 320), ("blurred", 2, 200):
        (tmp_path / group).mkdir()
        for seed in range(5):
            picture = ndimage.gaussian_filter(photo(seed)[:, :width], (blur, blur, 0))
            Image.fromarray(picture).save(tmp_path / group / f"{seed}.png")
    results = scenefit.run("stimuli", [tmp_path], jobs=1)
    highest = results.table("spectra").dropna(subset="group").groupby("group").estimate.last()
    assert highest["sharp"] > 5 * highest["blurred"]
    assert "differ in size" in next(results.experiment.analyses[0].notes(results))
    assert set(results.figures()) == {"stimuli-by-group", "stimuli-spectra"}


@pytest.mark.parametrize(("side", "is_noted"), [(96, True), (128, False)])
def test_a_share_of_high_frequencies_that_must_be_one_is_noted(side, is_noted):
    results = scenefit.run("stimuli", np.random.default_rng(0).random((side, 200)))
    assert (results.scenes.high_frequency_share[0] == pytest.approx(1)) == is_noted
    assert ("says nothing" in " ".join(results.experiment.analyses[0].notes(results))) == is_noted
