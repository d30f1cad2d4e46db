import numpy as np
import pytest

from scenefit_builtins.filters.zero_crossings import packed_crossings


@pytest.mark.parametrize("shape", [(1, 1), (2, 7), (9, 3), (128, 64), (131, 127), (4, 9001)])
def test_packed_crossings_agree_with_numpy_whatever_the_blocks(shape):
    rng = np.random.default_rng(0)
    response = np.where(rng.random(shape) < 0.1, np.nan, rng.normal(size=shape)).astype(np.float32)
    response[[0, -1]] = response[:, [0, -1]] = np.nan
    neighbours = [np.roll(response, -1, axis) for axis in (0, 1)]
    expected = np.any([(response * each < 0) & (abs(response - each) > 1) for each in neighbours], axis=0)
    edges, defined = packed_crossings(response, 1)
    assert np.array_equal(edges.mask(), expected) and edges.total() == expected.sum()
    assert np.array_equal(defined.mask(), np.isfinite(response)) and defined.total() == np.isfinite(response).sum()
