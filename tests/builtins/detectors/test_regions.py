import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from pydantic import ValidationError

import scenefit
from scenefit import Scene, SceneError
from scenefit_builtins.detectors.regions import GridRegions, MaskRegions, Window


def masks(detector, shape, **known):
    return list(detector.masks(Scene(np.zeros(shape), **known), np.ones(shape, bool)))


@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 7), st.integers(1, 7))
def test_a_grid_holds_each_pixel_once(height, width, rows, columns):
    cells = masks(GridRegions(rows=rows, columns=columns), (height, width))
    assert len(cells) == rows * columns
    assert (sum(cell.pixels for cell in cells) == 1).all()


def test_a_grid_is_numbered_from_the_top_left():
    cell = masks(GridRegions(rows=2, columns=3), (2, 3))[2]
    assert cell.labels == {"row": 1, "column": 3}
    assert np.argwhere(cell.pixels).tolist() == [[0, 2]]


def test_discs_have_the_area_that_their_degrees_give():
    discs = masks(Window(radii=(1.5, 5)), (300, 401), degrees_per_pixel=0.04)
    assert [disc.labels for disc in discs] == [{"radius": 1.5}, {"radius": 5}]
    assert [disc.pixels.sum() * 0.04**2 for disc in discs] == pytest.approx([np.pi * 1.5**2, np.pi * 25], rel=0.005)
    assert (discs[0].pixels == discs[0].pixels[::-1, ::-1]).all()


def test_a_window_moves_right_and_up_and_keeps_its_outline():
    [square] = masks(Window(radii=(0.3,), shape="square", centre=(0.2, 0.1)), (11, 11), degrees_per_pixel=0.1)
    expected = np.zeros((11, 11), bool)
    expected[1:8, 4:11] = True
    assert (square.pixels == expected).all()


def test_a_window_needs_degrees_and_distinct_radii():
    with pytest.raises(SceneError, match="degrees_per_pixel"):
        masks(Window(radii=(1,)), (9, 9))
    with pytest.raises(ValidationError, match="twice"):
        Window(radii=(1, 1.0))


def test_a_mask_is_one_file_or_one_for_each_scene(tmp_path):
    left, top = np.indices((4, 6))[::-1] < 2
    (tmp_path / "own" / "a").mkdir(parents=True)
    Image.fromarray(left).save(tmp_path / "left.png")
    Image.fromarray(top).save(tmp_path / "own" / "a" / "b.png")
    detector = MaskRegions(regions={"left": tmp_path / "left.png", "sky": tmp_path / "own"})
    found = {mask.labels["region"]: mask.pixels for mask in masks(detector, (4, 6), name="a/b.jpg")}
    assert (found["left"] == left).all()
    assert (found["sky"] == top).all()
    assert detector in {detector}
    with pytest.raises(SceneError, match=r"name one a/c\.png"):
        masks(detector, (4, 6), name="a/c.jpg")
    with pytest.raises(SceneError, match="7×4 pixels but the mask 'left' has 6×4"):
        masks(detector, (4, 7), name="a/b.jpg")


def test_each_region_gets_its_own_fit():
    image = np.random.default_rng(0).normal(size=(200, 400)) * np.repeat([1, 5], 200)
    where = {"type": "grid", "rows": 1, "columns": 2}
    analysis = {"type": "fit", "feature": "luminance", "where": where, "distributions": ["normal"]}
    fits = scenefit.run({"version": 1, "analyses": [analysis]}, [Scene(image)], jobs=1).fits
    assert list(fits.column) == [1, 2]
    assert list(fits.sigma) == pytest.approx([image[:, :200].std(), image[:, 200:].std()], rel=0.002)


def test_a_scenes_own_mask_turns_with_its_picture(tmp_path):
    stored_left = np.indices((4, 6))[1] < 2
    Image.fromarray(stored_left).save(tmp_path / "a.png")
    [quarter_turned] = masks(MaskRegions(regions={"part": tmp_path}), (6, 4), name="a.jpg", orientation=6)
    assert (quarter_turned.pixels == np.rot90(stored_left, -1)).all()

    with pytest.raises(SceneError, match='set orientation to "stored"'):
        masks(MaskRegions(regions={"part": tmp_path}), (4, 6), name="a.jpg", orientation=3)
    [upside_down] = masks(
        MaskRegions(regions={"part": tmp_path}, orientation="stored"), (4, 6), name="a", orientation=3
    )
    assert (upside_down.pixels == np.rot90(stored_left, 2)).all()
