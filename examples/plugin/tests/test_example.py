import numpy as np
import pytest
from scenefit_example import LogStep, Shadows, StudentT
from scipy import stats

import scenefit
from scenefit import testing


def test_the_detector_conforms():
    testing.check_detector(Shadows())


def test_the_feature_conforms():
    testing.check_feature(LogStep(distance=3))


@pytest.mark.parametrize("nu", [0.8, 5])
def test_the_distribution_conforms(nu):
    testing.check_distribution(StudentT(), {"mu": -2, "sigma": 0.3, "nu": nu})


def test_the_density_is_scipys():
    x = np.linspace(-50, 50, 101)
    assert StudentT().logpdf(x, {"mu": 1, "sigma": 2, "nu": 3}) == pytest.approx(stats.t.logpdf(x, 3, 1, 2))


def test_a_doubling_is_one_ev():
    [steps] = LogStep().maps(scenefit.Scene(np.array([[0.1, 0.2, 0.05, 0.0]])))
    np.testing.assert_allclose(steps.values, [[1, -2, np.nan, np.nan]])
