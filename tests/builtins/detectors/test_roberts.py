import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from scenefit import Scene
from scenefit.interfaces.detector import select
from scenefit_builtins.detectors import Roberts, Subsample
from scenefit_builtins.features import Gradient


def chosen(detector, scene, valid=None):
    [selection] = select(detector, scene, np.ones(scene.shape, bool) if valid is None else valid)
    return selection.pixels


def noise(seed=0, levels=256, name=""):
    return Scene(np.random.default_rng(seed).integers(0, levels, (41, 51), np.uint8), name=name)


@given(st.integers(0, 99), st.sampled_from([3, 12, 256]), st.permutations([(0.9, 1), (0.5, 0.6), (None, 0.1)]))
def test_bands_are_those_of_exact_integers_however_many_ties(seed, levels, bands):
    scene = noise(seed, levels)
    stored, valid = scene.image.astype(int), np.random.default_rng(seed).random(scene.shape) < 0.7
    squares = (stored[:-1, :-1] - stored[1:, 1:]) ** 2 + (stored[:-1, 1:] - stored[1:, :-1]) ** 2
    judged = valid[:-1, :-1]
    for above, below in bands:
        low, high = np.quantile(squares[judged], [above or 0, below], method="inverted_cdf")
        expected = judged & (squares > (low if above else -1)) & (squares <= high)
        assert np.array_equal(chosen(Roberts(above=above, below=below), scene, valid), np.pad(expected, (0, 1)))


def test_thresholds_can_be_shares_of_the_largest():
    scene = Scene(np.zeros((2, 6)), range=np.tile(np.cumsum([1, 1, 5.5, 10, 9.5, 2]), (2, 1)))
    assert np.flatnonzero(chosen(Roberts(of="range", relative_to="max"), scene)).tolist() == [2, 3]
    assert np.flatnonzero(chosen(Roberts(of="range", above=0.5, below=0.6, relative_to="max"), scene)).tolist() == [1]


def test_quantiles_are_of_each_selection_s_own_valid_pixels():
    scene = noise()
    magnitude = next(Gradient().maps(scene)).values
    weaker = magnitude < np.nanmedian(magnitude)
    assert chosen(Roberts(), scene).sum() == pytest.approx(200, abs=3)
    assert chosen(Roberts(), scene, weaker).sum() == pytest.approx(100, abs=3)


@pytest.mark.parametrize("scale", [1 / 255, 1, 1e-9])
def test_floats_at_any_scale_give_the_bands_of_the_integers(scale):
    scene, weak = noise(levels=40), Roberts(above=0.5, below=0.6)
    assert np.array_equal(chosen(weak, Scene(scene.image * scale)), chosen(weak, scene))


def test_a_flat_or_wholly_invalid_image_has_no_edges():
    assert not chosen(Roberts(), Scene(np.ones((5, 5)))).any()
    assert not chosen(Roberts(), Scene(np.full((5, 5), np.nan))).any()


def test_a_band_must_not_be_upside_down():
    with pytest.raises(ValidationError, match="must be less than"):
        Roberts(above=0.6, below=0.5)


@pytest.mark.parametrize("below", [0.05, 0.15, 0.5])
def test_a_subsample_matches_the_count_where_it_can(below):
    scene, pool = noise(), Roberts(below=below)
    drawn = chosen(Subsample(of=pool, match=Roberts()), scene)
    assert not (drawn & ~chosen(pool, scene)).any()
    assert drawn.sum() == min(chosen(Roberts(), scene).sum(), chosen(pool, scene).sum())


def test_a_subsample_depends_on_the_name_and_the_seed_alone():
    def drawn(name, seed):
        return chosen(Subsample(of=Roberts(below=0.5), match=Roberts(), seed=seed), noise(name=name)).tobytes()

    assert drawn("a", 0) == drawn("a", 0)
    assert len({drawn("a", 0), drawn("b", 0), drawn("a", 1)}) == 3
