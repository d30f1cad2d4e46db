import numpy as np
import pytest

from scenefit_builtins.sources.dead_leaves import DeadLeaves

SMALL = {"width": 64, "height": 48, "max_radius": 20}


def test_a_scene_depends_on_the_seed_and_not_on_the_count(read):
    (one,), (first, second) = (read("dead_leaves", count=count, **SMALL) for count in (1, 2))
    (other,) = read("dead_leaves", count=1, seed=1, **SMALL)
    assert np.array_equal(one.image, first.image)
    assert np.array_equal(one.range, first.range)
    assert not np.array_equal(one.image, second.image)
    assert not np.array_equal(one.image, other.image)


def test_without_noise_each_leaf_has_one_range_and_hides_farther_ones():
    source = DeadLeaves(noise=0, range_noise=0, coupling=1, **SMALL)
    entry = source.scan().entries[0]
    scene, leaves = source.load(entry), source.leaves(entry)
    ranges, rank = np.unique(scene.range, return_inverse=True)
    assert np.array_equal(rank, leaves)
    assert 2 <= ranges[0] < ranges[-1] <= 20
    np.testing.assert_allclose(scene.luminance, 0.9 - 0.8 * (scene.range - 2) / 18)


@pytest.mark.parametrize("distance", [1, 6])
def test_two_pixels_share_a_leaf_as_often_as_theory_says(distance):
    """The first disc to touch either pixel must cover both: the mean overlap of two discs over their mean union."""
    source = DeadLeaves(count=150, **SMALL)
    radius = np.linspace(4, 20, 2001)
    half = distance / (2 * radius)
    overlap = 2 * radius**2 * (np.arccos(half) - half * np.sqrt(1 - half**2))
    expected = (overlap / radius**3).sum() / ((2 * np.pi * radius**2 - overlap) / radius**3).sum()
    maps = np.array([source.leaves(entry) for entry in source.scan().entries])
    shares = (maps[..., distance:] == maps[..., :-distance]).mean(axis=(1, 2))
    assert shares.mean() == pytest.approx(expected, abs=3.5 * shares.std() / np.sqrt(shares.size))
