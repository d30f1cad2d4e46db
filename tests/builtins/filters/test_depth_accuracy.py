import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenefit_builtins.filters.depth_accuracy import boundary_f1, depth_accuracy


def test_the_scores_rest_on_the_pixels_that_both_maps_have():
    scores = depth_accuracy(np.array([[1.1, 3, np.nan, 1.5, 9]]), np.array([[1, 2, 2, 2, np.nan]]))
    assert [scores[name] for name in ("coverage", "abs_rel", "delta1")] == pytest.approx([3 / 4, 0.85 / 3, 1 / 3])


def test_a_score_without_pixels_or_boundaries_is_empty():
    wall = np.ones((3, 3))
    assert list(depth_accuracy(wall * np.nan, wall).values()) == pytest.approx([0, *3 * [math.nan]], nan_ok=True)
    assert list(depth_accuracy(wall, wall).values()) == pytest.approx([1, 0, 1, math.nan], nan_ok=True)


@given(st.integers(0, 99))
def test_boundary_f1_is_that_of_sets_of_ordered_pairs(seed):
    rng = np.random.default_rng(seed)
    truth = np.where(rng.random((6, 7)) < 0.1, np.nan, rng.lognormal(0, 0.2, (6, 7)))
    guess = np.where(rng.random((6, 7)) < 0.1, np.nan, 5 * truth * rng.lognormal(0, 0.1, (6, 7)))
    known = [at for at in np.ndindex(truth.shape) if np.isfinite(guess[at])]
    pairs = [(a, b) for a in known for b in known if math.dist(a, b) == 1]
    ratios, scores = np.linspace(1.05, 1.25, 10), []
    for ratio in ratios:
        guessed, true = ({(a, b) for a, b in pairs if depth[a] / depth[b] > ratio} for depth in (guess, truth))
        precision, recall = len(guessed & true) / len(guessed), len(guessed & true) / len(true)
        scores.append(2 * precision * recall / (precision + recall))
    assert boundary_f1(guess, truth) == pytest.approx(np.average(scores, weights=ratios))
