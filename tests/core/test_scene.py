import numpy as np
import pytest

from scenefit import Scene, SceneError

GREY = np.arange(256, dtype=np.uint8).reshape(16, 16)


@pytest.mark.parametrize(
    "image",
    [
        GREY.astype(np.uint16) * 257,
        (GREY.astype(np.uint16) * 257).astype(">u2"),
        GREY / 255,
        np.dstack([GREY] * 3),
        np.dstack([GREY] * 3 + [np.full_like(GREY, 255)]),
        np.asfortranarray(GREY),
        GREY[..., None],
    ],
)
def test_one_picture_has_one_luminance_however_it_is_stored(image):
    np.testing.assert_array_equal(Scene(image).luminance, GREY / 255)
    assert image.flags.writeable


def test_wide_integers_stay_as_they_are():
    np.testing.assert_array_equal(Scene(GREY.tolist()).luminance, GREY)


def test_colour_becomes_luma_or_linear_light():
    primaries = np.array([[[255, 0, 0], [0, 255, 0], [0, 0, 255], [128, 128, 128]]], np.uint8)
    assert Scene(primaries).luminance[0] == pytest.approx([0.299, 0.587, 0.114, 128 / 255])
    assert Scene(primaries, linearize=True).luminance[0] == pytest.approx([0.2126, 0.7152, 0.0722, 0.21586], 1e-4)
    assert Scene(primaries).mix((0.5, -0.5, 0))[0] == pytest.approx([0.5, -0.5, 0, 0])


def test_masked_transparent_and_infinite_pixels_are_invalid():
    image = np.ones((2, 2, 2))
    image[0, 0, 1], image[0, 1, 0] = 0, np.inf
    scene = Scene(image, mask=[[1, 1], [0, 1]], range=[[1, 0], [1, 2]])
    np.testing.assert_array_equal(scene.luminance, [[np.nan, np.nan], [np.nan, 1]])
    np.testing.assert_array_equal(scene.range, [[np.nan, np.nan], [np.nan, 2]])
    assert scene.area == 1


def test_the_saturated_share_counts_valid_pixels():
    assert Scene(GREY, mask=GREY >= 252).saturated_fraction == 0.25


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Scene(GREY * 1.0, linearize=True), "from 0 to 1"),
        (lambda: Scene(np.zeros((3, 8, 8))), "channels last"),
        (lambda: Scene(GREY, range=np.ones((4, 4)), name="yard"), "'yard'.*resize or crop"),
        (lambda: Scene(np.broadcast_to(np.uint8(0), (20_000, 20_000))), "250 megapixels"),
    ],
)
def test_a_wrong_scene_is_refused_with_its_cause(make, cause):
    with pytest.raises(SceneError, match=cause):
        make()


def test_what_components_share_cannot_be_changed():
    scene = Scene(GREY, range=np.ones(GREY.shape)).freeze()
    assert GREY.flags.writeable
    for shared in (scene.image, scene.luminance, scene.range):
        with pytest.raises(ValueError, match="read-only"):
            shared -= 1
