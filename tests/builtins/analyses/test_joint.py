import numpy as np
import pytest
from scipy import ndimage, stats

import scenefit
from scenefit import testing
from scenefit_builtins.analyses import Joint
from scenefit_builtins.analyses.joint.counting import EDGES, Pairs
from scenefit_builtins.features import Wavelet

rng = np.random.default_rng


def patchy(seed):
    """White noise whose contrast changes from place to place."""
    log_contrast = ndimage.gaussian_filter(rng(seed).normal(size=(200, 200)), 6)
    return 0.5 + 0.02 * np.exp(0.8 * log_contrast / log_contrast.std()) * rng(seed + 99).normal(size=(200, 200))


def test_it_conforms():
    testing.check_analysis(Joint(x=Wavelet(levels=[1], relative="parent"), y=Wavelet(levels=[1])))


def test_the_counts_are_numpys_and_a_correlation_is_no_bow_tie():
    x, noise = rng(0).normal(size=(2, 200_000))
    y = 0.8 * x + 0.6 * noise
    pairs = Pairs.of(3 + 2 * x, 5 * y)
    assert np.array_equal(pairs.counts, np.histogram2d(stats.zscore(x), stats.zscore(y), [EDGES, EDGES])[0])
    assert (pairs.correlation, pairs.spread_ratio) == pytest.approx((0.8, 1), abs=0.01)
    assert np.allclose(pairs.spreads[8:-8], 0.6, atol=0.03)


def test_the_spread_ratio_of_a_known_dependence():
    x, noise = rng(0).normal(size=(2, 200_000))
    assert Pairs.of(x, noise * np.where(np.abs(x) > 0.75, 3, 1)).spread_ratio == pytest.approx(3, rel=0.02)


def test_the_study_finds_a_bow_tie_only_where_contrast_varies():
    noise = [scenefit.Scene(rng(seed).normal(0.5, 0.1, (200, 200)), group="even") for seed in range(6)]
    results = scenefit.run(
        "wavelets", noise + [scenefit.Scene(patchy(seed), group="patchy") for seed in range(6)], jobs=1
    )
    ratios = results.scenes.groupby("group")[["parent_spread_ratio", "neighbour_spread_ratio"]].median()
    assert np.allclose(ratios.loc["even"], 1, atol=0.03) and (ratios.loc["patchy"] > 1.8).all()
    shapes = results.fits.assign(group=results.fits.scene.map(results.scenes.set_index("scene").group))
    shapes = shapes.groupby(["group", "level", "orientation"]).gamma.median()
    assert np.allclose(shapes["even"], 2, atol=0.3) and shapes["even"].size == 9 and (shapes["patchy"] < 1.1).all()
    assert results.table("joint_histograms", "parent").groupby("orientation").share.sum().tolist() == pytest.approx(
        [1] * 3
    )
    spreads = results.table("conditional_spreads", "parent").query("group == 'even' and n == 6")
    assert ((spreads.low < 1) & (spreads.high > 1)).mean() > 0.85
    assert "parent-bow-tie" in results.figures()


def test_a_blank_picture_gives_a_note_and_no_number():
    results = scenefit.run("wavelets", [np.full((64, 64), 0.3)], jobs=1)
    assert results.table("dependence").spread_ratio.isna().all() and results.table("dependence").note.all()
    assert results.fits.gamma.isna().all() and "parent-bow-tie" not in results.figures()
