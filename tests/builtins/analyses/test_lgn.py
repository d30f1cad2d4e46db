import numpy as np
import pandas as pd
import pytest
import stimuli as peer
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

import scenefit
from scenefit_builtins.filters.banded import BandedMatrix

rng = np.random.default_rng


def clutter(seed=0, shape=(150, 210)):
    """Colour patches with sharp outlines and a fine grain."""
    patches = ndimage.zoom(rng(seed).uniform(30, 225, (shape[0] // 15, shape[1] // 15, 3)), (15, 15, 1), order=0)
    return np.rint(patches + rng(seed).normal(0, 3, patches.shape)).astype(np.uint8)


def row(picture, **stated):
    return scenefit.run("lgn", [scenefit.Scene(picture, **stated)], jobs=1).scenes.iloc[0]


@given(st.integers(1, 90), st.integers(1, 40), st.integers(0, 99))
def test_a_banded_matrix_filters_as_scipy_does(length, taps, seed):
    values, weights = rng(seed).random((length, length), np.float32), rng(seed).normal(size=taps)
    matrix = BandedMatrix.correlation(weights, length)
    for axis, found in enumerate([matrix.down(values), matrix.across(values)]):
        expected = ndimage.correlate1d(values, weights, axis, mode="nearest", origin=taps % 2 - 1)
        assert np.allclose(found, expected, atol=1e-4)


def test_it_agrees_with_a_plain_version_in_float64():
    found, expected = row(clutter(), degrees_per_pixel=peer.DEGREES_PER_PIXEL), peer.opencv_lgn(clutter(), dtype=float)
    assert found[list(expected)].tolist() == pytest.approx(list(expected.values()), rel=2e-3)


def test_it_agrees_with_the_matlab_script(data):
    expected = pd.read_csv(data / "lgn" / "octave.csv", index_col="file")[::2]
    source = {"type": "images", "viewing_distance_cm": 100, "pixel_pitch_mm": 0.35}
    scenes = scenefit.run("lgn", [data / "photos" / name for name in expected.index], source=source, jobs=1).scenes
    errors = (scenes.set_index("scene")[expected.columns] / expected - 1).abs()
    assert errors.median().max() < 1e-3


@pytest.mark.parametrize("geometry", [None, 0.02])
@pytest.mark.parametrize("noisy_channels", [1, 3])
def test_faint_noise_on_a_plain_ground_changes_little(geometry, noisy_channels):
    pale = (clutter() * 0.25 + clutter()[..., :1] * 0.75).astype(np.uint8)  # As in a photograph, colour is faint.
    shown = np.pad(pale, [(120, 120), (120, 120), (0, 0)], constant_values=128)
    noisy = (shown + rng(1).integers(-1, 2, (*shown.shape[:2], noisy_channels))).astype(np.uint8)
    exact, moved = (row(each, degrees_per_pixel=geometry).filter(regex="^(ce|sc)_") for each in (shown, noisy))
    assert moved.tolist() == pytest.approx(exact.tolist(), rel=0.02)


def test_a_grey_picture_gives_the_same_however_it_is_stored():
    grey = clutter()[..., 0] // 2
    stored = grey, np.dstack(3 * [grey]), grey.astype(np.uint16) * 257, grey / 255
    scenes = scenefit.run("lgn", stored, jobs=1).scenes
    assert np.allclose(scenes.ce_grey, scenes.ce_grey[0]) and scenes.ce_red_green.isna().all()
    assert scenes.note.str.contains("no colour").all()


def test_without_geometry_it_takes_the_whole_picture_and_says_so():
    results = scenefit.run("lgn", [clutter()], jobs=1)
    [analysis] = results.experiment.analyses
    assert results.scenes.ce_grey[0] == row(clutter(), degrees_per_pixel=1e-4).ce_grey
    assert "whole picture" in next(analysis.notes(results)) and "whole picture" in analysis.methods_used(results)


def test_a_mask_that_crops_is_respected_and_one_with_holes_leaves_a_note():
    mask = np.zeros((150, 210), bool)
    mask[20:, 30:] = True
    assert row(clutter(), mask=mask).sc_grey == row(clutter()[20:, 30:]).sc_grey
    mask[70, 70] = False
    holed = row(clutter(), mask=mask)
    assert np.isnan(holed.ce_grey) and "holes" in holed.note


def test_a_blank_picture_has_no_energy_and_no_coherence():
    blank = row(np.full((60, 60), 77, np.uint8))
    assert blank.ce_grey == 0 and np.isnan(blank.sc_grey) and np.isnan(blank.gamma_grey) and "no contrast" in blank.note
