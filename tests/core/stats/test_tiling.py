import numpy as np
import pytest

from scenefit.stats.tiling import Tiling


@pytest.mark.parametrize(
    ("shape", "expected"),
    [((321, 481), (8, 8)), ((375, 1242), (4, 16)), ((2000, 30), (64, 1)), ((2, 5000), (1, 64)), ((5, 6), (5, 6))],
)
def test_tiles_are_about_square_and_cover_the_map(shape, expected):
    everywhere = np.ones(shape, bool)
    tiling = Tiling.of(everywhere)
    assert tiling.shape == expected
    sizes = np.bincount(tiling.tiles_at(everywhere))
    assert sizes.sum() == everywhere.size
    assert sizes.max() < 1.1 * sizes.min()


def test_a_stray_pixel_does_not_crowd_the_others_into_a_few_tiles():
    where = np.zeros((1000, 1000), bool)
    where[100:180, 200:280] = where[999, 999] = True
    sizes = np.bincount(Tiling.of(where).tiles_at(where), minlength=64)
    assert sizes.min() > 0.8 * 6400 / 64


def test_each_chosen_pixel_lies_within_the_bounds_of_its_tile():
    rng = np.random.default_rng(0)
    for _ in range(50):
        where = (rng.random(rng.integers(1, 90, 2)) < rng.random()).T
        tiling = Tiling.of(where)
        y, x = np.nonzero(where)
        row, column = np.divmod(tiling.tiles_at(where), tiling.shape[1])
        assert ((tiling.rows[row] <= y) & (y < tiling.rows[row + 1])).all()
        assert ((tiling.columns[column] <= x) & (x < tiling.columns[column + 1])).all()
