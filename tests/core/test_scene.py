import io

import numpy as np
import pytest
import tifffile
from PIL import Image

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


def reopened(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return Image.open(file)


def turned(values, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    return reopened(Image.fromarray(values), "PNG", exif=exif)


@pytest.mark.parametrize("mode", ["L", "LA", "La", "P", "PA", "RGB", "RGBA", "RGBa", "RGBX", "CMYK", "YCbCr", "HSV"])
def test_a_pillow_image_of_any_mode_gives_its_colours(mode):
    picture = Image.fromarray(GREY).convert({"La": "LA", "RGBa": "RGBA"}.get(mode, "L")).convert(mode)
    np.testing.assert_allclose(Scene(picture).luminance, GREY / 255, atol=1e-12)


@pytest.mark.parametrize("format", ["PNG", "PPM", "TIFF"])
def test_a_sixteen_bit_pillow_image_keeps_its_scale(format):
    picture = reopened(Image.fromarray(GREY.astype(np.uint16) * 257), format)
    np.testing.assert_array_equal(Scene(picture).luminance, GREY / 255)


def test_a_pillow_images_palette_and_transparency_count():
    picture = Image.fromarray(GREY)
    picture.putpalette(np.repeat(255 - GREY.ravel(), 3).tobytes())
    scene = Scene(reopened(picture, "PNG", transparency=7))
    np.testing.assert_array_equal(scene.luminance, np.where(GREY == 7, np.nan, (255 - GREY) / 255))


def test_maps_turn_with_a_pillow_image_or_are_refused():
    stored = GREY[:8]
    for mask in (stored > 50, np.rot90(stored > 50, -1), turned(stored > 50, 6)):
        scene = Scene(turned(stored, 6), mask=mask)
        assert np.array_equal(scene.image, np.rot90(stored, -1))
        assert np.array_equal(scene.mask, scene.image > 50)
    with pytest.raises(SceneError, match="unclear which way up `range` is"):
        Scene(turned(stored, 3), range=stored)


def test_anything_with_an_array_method_is_one_array():
    class Tensor:
        def __array__(self, dtype=None, copy=None):
            return GREY[None]

    np.testing.assert_array_equal(Scene(Tensor(), range=Tensor()).luminance, GREY / 255)


@pytest.mark.parametrize(("image", "level"), [(GREY.astype(np.uint16) * 16, 4095), (GREY * 1.0, 255)])
def test_a_doubtful_full_scale_is_recorded_until_it_is_stated(image, level):
    assert Scene(image).suspected_white_level == level
    stated = Scene(image, white_level=level)
    np.testing.assert_allclose(stated.luminance, image / level)
    assert np.isnan(stated.suspected_white_level)


@pytest.mark.parametrize("image", [GREY // 8, GREY / 250, GREY.astype(np.uint16) * 200, GREY - 128.0])
def test_ordinary_scales_raise_no_doubt(image):
    assert np.isnan(Scene(image).suspected_white_level)


def test_ties_are_counted_in_rounded_range_only():
    steps = np.tile(np.arange(1, 17) // 3, (16, 1))  # The first two columns are holes.
    assert Scene(GREY, range=steps).depth_ties == pytest.approx(9 / 13)
    assert Scene(GREY, range=steps * 1.0).depth_ties == 0


@pytest.mark.parametrize(
    ("stored", "options", "expected"),
    [
        (GREY.astype("u2") * 257, {"photometric": "miniswhite"}, 1 - GREY / 255),
        (GREY.astype("u2") * 16, {"bitspersample": 12}, GREY * 16.0 / 4095),
        (GREY.astype("i2") * 100, {}, GREY * 100.0 / 32767),
    ],
)
def test_a_pillow_image_of_a_deep_tiff_means_what_the_file_does(stored, options, expected):
    file = io.BytesIO()
    tifffile.imwrite(file, stored, **options)
    np.testing.assert_allclose(Scene(Image.open(file)).luminance, expected, atol=1e-12)
