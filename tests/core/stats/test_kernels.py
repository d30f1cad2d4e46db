"""The compiled steps of fitting and testing, against the same done with NumPy and SciPy."""

import numpy as np
import pytest
from scipy import special, stats

from scenefit.stats import cdf_gap, likelihood, variance
from scenefit.stats.curvature import inverses
from scenefit.stats.sample import Sample
from scenefit_builtins.distributions import WeibullMixture
from scenefit_builtins.distributions.tails import log_gamma_tail


@pytest.mark.parametrize("size", [1, 2, 3, 6])
def test_curvatures_are_inverted_among_the_free_parameters_without_their_signs(size):
    rng = np.random.default_rng(size)
    halves = rng.normal(size=(50, size, size))
    matrices, free = halves + halves.mT, rng.random((50, size)) < 0.8
    for found, matrix, chosen in zip(inverses(matrices, free), matrices, free, strict=True):
        eigenvalues, axes = np.linalg.eigh(matrix[np.ix_(chosen, chosen)])
        expected = np.zeros((size, size))
        expected[np.ix_(chosen, chosen)] = axes / np.abs(eigenvalues) @ axes.T
        np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-9)
    assert np.isnan(inverses(matrices * np.inf, free)).all()


def test_the_incomplete_gamma_function_agrees_with_scipy():
    a, z = np.array([0.02, 0.5, 1, 3.3, 50])[:, None], np.r_[0, np.geomspace(1e-9, 400, 70), np.inf]
    np.testing.assert_allclose(np.exp(log_gamma_tail(a, z)), special.gammaincc(a, z), rtol=1e-8)
    assert np.isnan(log_gamma_tail(np.array([np.nan, 1]), np.array([1, np.nan]))).all()


def test_the_f_ratio_is_that_of_residuals_by_least_squares():
    rng = np.random.default_rng(0)
    observed, replicates = rng.dirichlet(np.ones(32)), rng.normal(size=(32, 63)) / 100
    cdf, slopes, weights = np.arange(1, 32) / 32, rng.normal(size=(31, 3)) * [1, 0, 1e6], rng.uniform(1, 2, 31)
    row = (
        each[None] for each in (observed.astype("f4"), replicates.astype("f4"), cdf, slopes, weights, np.float32(64))
    )
    ratio, dimensions, _ = cdf_gap._f_ratios(*row, True)

    table = weights[:, None] * np.column_stack([observed.cumsum()[:-1] - cdf, replicates.cumsum(axis=0)[:-1]])
    design = weights[:, None] * slopes
    residual = table - design @ np.linalg.lstsq(design, table)[0]
    for half, sign in enumerate((1, -1)):
        paired = (residual + sign * residual[::-1])[:16]
        squares, covariance = (paired**2).sum(axis=0), paired[:, 1:9] @ paired[:, 1:9].T
        noise = variance.variance(squares[None, 1:], np.full((1, 64), 1 / 64), (8, 8)).value[0]
        assert ratio[half, 0] == pytest.approx(squares[0] / noise, rel=1e-4)
        assert dimensions[half, 0] == pytest.approx(covariance.trace() ** 2 / (covariance**2).sum(), rel=1e-4)


@pytest.mark.parametrize("floor", [None, np.array([0.3])])
def test_the_centred_mixture_ends_where_the_general_search_would(floor):
    rng = np.random.default_rng(1)
    x = np.r_[stats.gennorm.rvs(1.5, size=3000, random_state=rng), 6 * rng.laplace(size=2000)]
    values = np.sort(np.r_[x, -x])[None]
    sample = Sample(values, np.ones_like(values), symmetric=np.array([True]), noise_floor=floor)
    found = WeibullMixture().maximum_likelihood(sample)
    polished = likelihood.maximise(WeibullMixture(), sample, found)
    np.testing.assert_allclose(list(found.values()), [polished[name] for name in found], rtol=0.02)
    assert found["weight"] == pytest.approx(0.6, abs=0.06)
