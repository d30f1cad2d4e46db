import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st

import scenefit
from scenefit import testing
from scenefit_builtins.features import Difference, Wavelet

rng = np.random.default_rng


@pytest.mark.parametrize(
    "feature", [Wavelet(), Wavelet(relative="parent"), Difference(), Difference(of="log_range", axis="vertical")]
)
def test_it_conforms(feature):
    testing.check_feature(feature)


@given(st.sampled_from(["haar", "db2", "sym4", "bior4.4"]), st.integers(70, 127), st.integers(70, 127))
def test_coefficients_are_those_of_pywavelets_and_owe_nothing_to_the_border(wavelet, height, width):
    larger = rng(0).random((256, 256))
    expected = pywt.wavedec2(larger, wavelet, mode="periodization", level=3)
    for map_ in Wavelet(wavelet=wavelet).checked_maps(scenefit.Scene(larger[64:, 64:][:height, :width])):
        subband = expected[-map_.labels["level"]][
            ("horizontal", "vertical", "diagonal").index(map_.labels["orientation"])
        ]
        (rows, columns), known = map_.values.shape, np.isfinite(map_.values)
        assert np.allclose(
            map_.values[known], subband[64 // map_.stride :, 64 // map_.stride :][:rows, :columns][known]
        )
        assert known.any() or map_.stride == 8


def test_orientations_name_the_edges_and_relatives_their_places():
    scene = scenefit.Scene(np.tile(rng(0).random((64, 1)), 64))
    horizontal, vertical, _ = Wavelet(wavelet="haar", levels=1).maps(scene)
    assert horizontal.values.all() and not vertical.values.any()
    own, parent, below, coarser = (
        next(Wavelet(wavelet="haar", **settings).maps(scene)).values
        for settings in ({}, {"relative": "parent"}, {"relative": "below"}, {"levels": [2]})
    )
    assert parent[5, 7] == coarser[2, 3] and below[5, 7] == own[6, 7]


def test_a_misspelled_wavelet_gets_a_suggestion():
    with pytest.raises(ValueError, match="did you mean 'haar'"):
        Wavelet(wavelet="har")


def test_differences_run_rightward_and_upward():
    down, across = np.indices((6, 8))
    scene = scenefit.Scene(0.1 * across + 0.01 * down, range=np.exp(0.5 * across))
    features = Difference(), Difference(axis="vertical", distance=2), Difference(of="log_range"), Difference(distance=9)
    right, up, log_range, none = (next(feature.maps(scene)).values for feature in features)
    assert np.allclose(right[:, :-1], 0.1) and np.allclose(up[2:], -0.02) and np.allclose(log_range[:, :-1], 0.5)
    assert np.isnan(right[:, -1]).all() and np.isnan(up[:2]).all() and np.isnan(none).all()


def test_laser_lines_have_differences_though_no_gradient():
    distance = np.full((200, 400), np.nan)
    distance[::5] = 100 + rng(0).laplace(0, 0.05, (40, 400)).cumsum(axis=1)
    analyses = [
        {"type": "fit", "name": name, "feature": {"type": name, "of": "range"}, "distributions": ["symmetric_weibull"]}
        for name in ("gradient", "difference")
    ]
    fits = scenefit.run({"analyses": analyses}, [scenefit.Scene(np.ones((200, 400)), range=distance)], jobs=1).fits
    assert fits.status.tolist() == ["too_sparse", "ok"] and fits.gamma[1] == pytest.approx(1, rel=0.05)
