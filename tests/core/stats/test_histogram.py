import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from scenefit.stats.collection import Collection
from scenefit.stats.histogram import Histogram
from scenefit.stats.sample import Sample
from scenefit.stats.tiling import Tiling


@given(st.integers(0, 999), st.integers(-30, 30), st.sampled_from([0, 0.5, -1000]))
def test_counts_are_numpys_at_any_scale_and_offset(seed, exponent, offset):
    rng = np.random.default_rng(seed)
    values = (rng.standard_t(3, (60, 70)) + offset) * 10.0**exponent * (rng.random((60, 70)) > 0.1)
    histogram = Histogram.of(values)
    np.testing.assert_array_equal(histogram.counts[0], np.histogram(values[values != 0], histogram.edges)[0])
    np.testing.assert_array_equal(histogram.units.counts[0].sum(axis=1), histogram.counts[0].reshape(-1, 4).sum(axis=1))
    assert histogram.zeros[0] == np.count_nonzero(values == 0)
    assert histogram.counts[0] @ histogram.values[0] == pytest.approx(values.sum(), rel=1e-9, abs=0)


def test_merged_scenes_are_binned_as_if_they_were_one():
    parts = [np.random.default_rng(seed).laplace(0, 1 + seed % 5, (20, 20)) for seed in range(150)]
    collection = Collection()
    for number, part in enumerate(parts):
        collection.add(Histogram.of(part).points(0), number)
    merged = collection.histogram({})
    np.testing.assert_array_equal(merged.counts[0], np.histogram(parts, merged.edges)[0])
    assert merged.units.counts.shape[2] == 64


@given(st.integers(0, 999), st.floats(0.05, 0.98))
def test_a_binned_quantile_of_the_magnitude_is_near_the_raw_one(seed, level):
    values = np.random.default_rng(seed).laplace(0.3, 1, (200, 200))
    found = Histogram.of(values).sample.magnitude_quantile(level)[0]
    assert np.mean(np.abs(values) < found) == pytest.approx(level, abs=1e-3)


def test_merging_cells_keeps_weight_and_mean():
    sample = Sample.of(np.random.default_rng(0).normal(size=(3, 500)))
    cells = sample.merged(sample.cuts(20))
    np.testing.assert_array_equal(cells.n, 500)
    np.testing.assert_allclose(cells.mean(cells.values), sample.values.mean(axis=1))


def test_tiles_are_long_where_the_correlation_is():
    noise = np.random.default_rng(0).normal(size=(256, 256))
    everywhere = np.ones(noise.shape, bool)
    assert Tiling.of(everywhere, noise).shape == (8, 8)
    rows, columns = Tiling.of(everywhere, ndimage.gaussian_filter(noise, (8, 1))).shape
    assert rows <= 4 < 10 <= columns
    assert Tiling.of(everywhere, ndimage.gaussian_filter(noise, 20)).shape == (1, 1)
