import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from scenefit import Camera, Scene, SceneError
from scenefit_builtins.sources.geometry import ray_lengths
from scenefit_builtins.sources.resize import Resize, resize_depth, resize_scene

SHAPES = st.tuples(st.integers(2, 70), st.integers(2, 70))


@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        ({"scale": 0.5}, (150, 200)),
        ({"longest_side": 100}, (75, 100)),
        ({"height": 30}, (30, 40)),
        ({"width": 10, "height": 50}, (50, 10)),
    ],
)
def test_ways_to_state_a_size(settings, shape):
    assert Resize(**settings).shape(300, 400) == shape


def test_sizes_that_are_refused():
    for settings in ({}, {"scale": 2, "width": 5}, {"width": 20_000, "height": 20_000}):
        with pytest.raises(ValueError, match=r"give one of|past the limit"):
            Resize(**settings)
    with pytest.raises(SceneError, match="past the limit"):
        resize_scene(Scene(np.zeros((2, 2))), (20_000, 20_000))


def test_strips_give_pillows_result():
    grey = np.random.default_rng(0).integers(0, 256, (700, 300), dtype=np.uint8)
    expected = Image.fromarray(grey.astype("f4")).resize((111, 259), Image.Resampling.BICUBIC)
    np.testing.assert_allclose(resize_scene(Scene(grey), (259, 111)).luminance, np.asarray(expected) / 255, atol=1e-5)


@given(SHAPES, st.sampled_from(["u1", "u2", "f4", "f8"]))
def test_what_a_mask_hides_does_not_leak(shape, dtype):
    image, mask = np.full((30, 40), 100, dtype), np.ones((30, 40), bool)
    image[5:20, 5:20], mask[5:20, 5:20] = 255, False
    scene = Scene(image, mask=mask)
    luminance = resize_scene(scene, shape).luminance
    assert set(luminance[np.isfinite(luminance)]) == {scene.luminance[0, 0]}


@given(SHAPES)
def test_depth_is_not_blended_across_edges_or_holes(shape):
    depth = np.ones((30, 40))
    depth[:, 17:], depth[10:20, 10:25] = 5, np.nan
    resized = resize_depth(depth, shape)
    assert resized.shape == shape
    assert set(resized[np.isfinite(resized)]) == {1, 5}


@given(SHAPES)
def test_a_slanted_plane_stays_that_plane(shape):
    def plane(camera, shape):
        y, x = np.indices(shape)
        return ray_lengths(camera, shape) / (
            0.5 + 0.2 * (x - camera.cx) / camera.fx - 0.1 * (y - camera.cy) / camera.fy
        )

    camera = Camera(100, 110, 33, 41)
    resized = resize_scene(Scene(np.zeros((80, 90)), range=plane(camera, (80, 90)), camera=camera), shape)
    np.testing.assert_allclose(resized.range[1:-1, 1:-1], plane(resized.camera, shape)[1:-1, 1:-1], rtol=1e-12)
