import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenefit.stats.collection import Collection, Contribution
from scenefit.stats.histogram import Histogram
from scenefit.stats.log_bins import log_bin, lower_edge, signed_bin, signed_bin32
from scenefit.stats.sample import Sample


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
    collection = Collection({})
    for number, part in enumerate(parts):
        collection.add(Contribution.of(Histogram.of(part), 0), number)
    merged = collection.fitter().histogram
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


@given(st.integers(0, 999), st.floats(1e-3, 3), st.sampled_from([np.float32, np.float64]))
def test_no_bin_straddles_the_noise_floor(seed, floor, dtype):
    values = np.random.default_rng(seed).laplace(size=(60, 70)).astype(dtype)
    histogram = Histogram.of(values, noise_floor=floor)
    np.testing.assert_array_equal(histogram.counts[0], np.histogram(values.astype(float), histogram.edges)[0])
    assert {-floor, floor} <= set(histogram.edges[::4])
    assert histogram.floor_fraction[0] == np.mean(np.abs(values.astype(float)) < floor)


def test_units_do_not_wrap_around():
    unit = np.arange(3000) % 1000
    counts = Histogram.of_points(np.arange(1.0, 3001), unit, 1000).units.counts
    np.testing.assert_array_equal(counts[0].sum(axis=0), 3)
    with pytest.raises(ValueError, match="a unit from 0 to 998"):
        Histogram.of_points(np.arange(1.0, 3001), unit, 999)


@given(st.floats(2.0**-100, 2.0**100, width=32), st.integers(0, 8), st.sampled_from([-1, 1]))
def test_a_log_bin_holds_its_value_in_either_precision(size, bits, sign):
    number = log_bin(size, bits)
    assert lower_edge(number, bits) <= size < lower_edge(number + 1, bits)
    assert signed_bin32(np.float32(sign * size), bits, -40) == signed_bin(sign * size, bits, -40)
