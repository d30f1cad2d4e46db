import io

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from scenefit.bits import widened
from scenefit.stats.surround import uniform_surround

RNG = np.random.default_rng(0)
ROWS, COLUMNS = np.indices((120, 160))
TEXTURE = np.clip(120 + 150 * ndimage.gaussian_filter(RNG.normal(size=ROWS.shape), 1.5), 30, 200).astype(np.uint8)
DISC = np.hypot(ROWS - 60, COLUMNS - 80) < 45


def assert_found(image, expected, mask=None):
    np.testing.assert_array_equal(uniform_surround(image, mask), widened(expected, 2))


def padded(width):
    return np.pad(np.zeros(TEXTURE.shape, bool), width, constant_values=True)


@pytest.mark.parametrize(
    "image",
    [
        TEXTURE,
        np.ones((30, 30)),
        np.full((9, 9), np.nan),
        np.where(ROWS < 50, 255, TEXTURE),
        1.0 * COLUMNS,
        TEXTURE[:1],
        ROWS // 8 % 2,
        np.cos(0.3 * (COLUMNS - 79.5)),
    ],
    ids=["texture", "blank", "no values", "white sky", "ramp", "one row", "square wave", "sine wave"],
)
def test_most_pictures_have_none(image):
    assert uniform_surround(image) is None


@pytest.mark.parametrize("width", [1, 8, [(20, 20), (0, 0)], [(0, 0), (5, 30)], [(4, 40), (4, 4)]])
@pytest.mark.parametrize("convert", [np.asarray, lambda x: x * 1e-9 + 1, lambda x: np.dstack([x] * 3)])
def test_a_frame_or_letterbox_is_found_exactly(width, convert):
    assert_found(convert(np.pad(TEXTURE, width, constant_values=255)), padded(width))


def test_frames_can_be_nested():
    assert_found(np.pad(np.pad(TEXTURE, [(10, 10), (0, 0)]), 5, constant_values=255), padded([(15, 15), (5, 5)]))


def test_a_white_sky_stays_in_a_white_frame():
    skyline = 40 + (COLUMNS - 80) ** 2 / 100
    assert_found(np.pad(np.where(skyline > ROWS, 255, TEXTURE), 8, constant_values=255), padded(8))


@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize("shape", [DISC, np.hypot(ROWS - 110, COLUMNS - 80) < 60], ids=["disc", "bust"])
def test_a_ground_is_followed_around_its_object(shape, noise):
    found = uniform_surround(np.where(shape, TEXTURE, 255) + RNG.normal(0, noise, shape.shape))
    assert np.mean(found != widened(~shape, 2)) < 0.01


def test_a_colour_of_the_grounds_luma_is_not_ground():
    image = np.dstack([np.where(DISC, TEXTURE, 128.0)] * 3)
    image[DISC & (ROWS < 50)] = 128 + np.array([58.7, -29.9, 0])
    assert not uniform_surround(image)[25:48, 70:90].any()


def test_the_ringing_of_jpeg_is_part_of_the_frame():
    Image.fromarray(np.pad(TEXTURE, [(45, 45), (0, 0)])).save(file := io.BytesIO(), "JPEG", quality=60)
    assert_found(np.asarray(Image.open(file)), padded([(45, 45), (0, 0)]))


def test_a_glint_does_not_make_a_picture_look_plain():
    glinting = TEXTURE.astype(float)
    glinting[60:63, 80:83] = 1e6
    assert uniform_surround(glinting) is None


def test_masked_pixels_are_not_looked_at():
    image = np.pad(np.pad(TEXTURE, 8, constant_values=255), 5, "wrap") - np.pad(padded(8) * 0, 5, constant_values=99)
    mask = np.pad(np.ones(padded(8).shape, bool), 5)
    assert_found(image, np.pad(padded(8), 5), mask)
    assert uniform_surround(np.where(DISC, TEXTURE, 0), DISC) is None


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_frame_is_found_although_its_noise_is_clipped(level, channels):
    framed = np.dstack([np.pad(TEXTURE, 30, constant_values=level)] * channels)
    noisy = np.clip(np.rint(framed + np.random.default_rng(1).normal(0, 3, framed.shape)), 0, 255)
    assert_found(noisy, padded(30))


@pytest.mark.parametrize("width", [[(10, 50), (10, 10)], [(50, 50), (0, 0)]], ids=["caption", "subtitles"])
def test_writing_is_part_of_its_frame(width):
    framed = np.pad(TEXTURE, width, constant_values=255)
    framed[-40:-32, 30:130:4] = framed[-24:-16, 50:110:4] = 0
    assert_found(framed, padded(width))


def test_an_object_with_straight_sides_stands_on_a_ground():
    neck, body = (abs(COLUMNS - 80) < 8) & (ROWS > 10), (abs(COLUMNS - 80) < 30) & (ROWS > 45)
    bottle = (neck | body) & (ROWS < 110)
    assert_found(np.where(bottle, TEXTURE, 255), ~bottle)


def test_nothing_is_left_of_a_line_drawing():
    ring = abs(np.hypot(ROWS - 60, COLUMNS - 80) - 45) < 1.5
    assert uniform_surround(1.0 - ring).all()
