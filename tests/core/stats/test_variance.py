"""The variance of a mean over units, where the truth is known in closed form."""

import numpy as np
import pytest
from scipy import fft, stats

from scenefit.stats import variance

RUNS = 4000


def estimated(unit_means, share, layout):
    """The errors of weighted means whose truth is zero, and their estimated variances."""
    share = np.broadcast_to(share, unit_means.shape)
    errors = np.vecdot(unit_means, share)
    parts = share * (unit_means - errors[:, None])
    replicates = variance.replicates(parts[:, None], share, layout)[:, 0]
    return errors, replicates, variance.variance(replicates**2, share, layout)


def coverage(errors, found):
    return np.mean(np.abs(errors) < stats.t.ppf(0.975, found.freedom) * np.sqrt(found.value))


def test_equal_scenes_give_the_usual_standard_error():
    means = np.random.default_rng(0).normal(size=(3, 7))
    *_, found = estimated(means, 1 / 7, None)
    np.testing.assert_allclose(np.sqrt(found.value), stats.sem(means, axis=1))
    np.testing.assert_allclose(found.freedom, 6)


def test_the_replicates_of_equal_tiles_are_their_cosine_transform():
    means = np.random.default_rng(0).normal(size=(1, 64))
    _, replicates, _ = estimated(means, 1 / 64, (8, 8))
    transform = fft.dctn(means.reshape(8, 8), norm="ortho") / 8
    np.testing.assert_allclose(replicates[0, :3], [transform[0, 1], transform[1, 0], transform[1, 1]], atol=1e-6)
    assert (replicates**2).mean() == pytest.approx(stats.sem(means[0]) ** 2, rel=1e-5)


@pytest.mark.parametrize("layout", [(8, 8), (2, 32), (5, 7), None])
def test_each_replicate_has_the_variance_of_the_mean_though_units_are_unequal_or_empty(layout):
    rng, units = np.random.default_rng(1), np.prod(layout or 20)
    sizes = rng.integers(1, 100, units) * (rng.random(units) < 0.6)
    means = rng.normal(size=(RUNS, units)) / np.sqrt(np.maximum(sizes, 1))
    _, replicates, _ = estimated(means, sizes / sizes.sum(), layout)
    found = (replicates**2).mean(axis=0 if layout else None)
    np.testing.assert_allclose(found, 1 / sizes.sum(), rtol=0.1)


@pytest.mark.parametrize(("correlation", "least", "most"), [(0, 0.95, 0.975), (0.4, 0.93, 0.98), (0.7, 0.92, 0.99)])
def test_intervals_cover_when_neighbouring_tiles_are_correlated(correlation, least, most):
    along_one_axis = correlation ** np.abs(np.subtract.outer(range(8), range(8)))
    mixing = np.linalg.cholesky(np.kron(along_one_axis, along_one_axis))
    errors, _, found = estimated(np.random.default_rng(2).normal(size=(RUNS, 64)) @ mixing.T, 1 / 64, (8, 8))
    assert least < coverage(errors, found) < most
