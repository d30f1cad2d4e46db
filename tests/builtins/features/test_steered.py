import numpy as np
import pytest
from scipy import ndimage, optimize, special, stats

import scenefit
from scenefit import Scene
from scenefit.interfaces.responses import bin_scene
from scenefit_builtins.features import steered
from scenefit_builtins.features.steered import Steered

ROWS, COLUMNS = np.indices((400, 420))
NOISE = np.random.default_rng(0).normal(size=ROWS.shape)
TEXTURE = np.exp(12 * ndimage.gaussian_filter(NOISE, 4))


def fits_of(image, **feature):
    analysis = {"type": "fit", "feature": Steered(**feature), "distributions": ["symmetric_weibull"]}
    return scenefit.run({"analyses": [analysis]}, [image], jobs=1).fits


def censored_fit(values, floor, mu):
    """β and γ of a symmetric Weibull about `mu`, by plain maximum likelihood."""
    is_within = np.abs(values) < floor
    above, within = np.log(np.abs(values[~is_within] - mu) / floor), is_within.mean()

    def cost(logs):
        log_scale, gamma = logs[0], np.exp(logs[1])
        density = -np.exp(gamma * (above - log_scale)).mean() - log_scale - special.gammaln(1 + 1 / gamma)
        below, up_to = stats.gennorm.cdf([-1, 1], gamma, mu / floor, np.exp(log_scale))
        return -(1 - within) * density - within * np.log(up_to - below)

    scale, gamma = np.exp(optimize.minimize(cost, [2, 0], options={"gtol": 1e-6}).x)
    return floor * scale / gamma ** (1 / gamma), gamma


def test_directions_run_anticlockwise_from_rightward():
    maps = list(Steered(sigma=1, directions=8).maps(Scene(1.0 * COLUMNS - 2.0 * ROWS)))
    assert [each.labels["direction"] for each in maps] == [0, 45, 90, 135]
    assert [each.values[50, 50] for each in maps] == pytest.approx([1, 3 / 2**0.5, 2, 1 / 2**0.5], 1e-4)
    assert Steered(directions=3).angles.tolist() == [0, 120, 240]


@pytest.mark.parametrize("floored", [False, True])
@pytest.mark.parametrize(("stride", "tolerance"), [(1, 1e-3), (3, 1e-3), (None, 0.01)])
@pytest.mark.parametrize(
    "image",
    [
        TEXTURE,
        np.sin(0.2 * COLUMNS + 0.013 * ROWS) + 0.001 * NOISE,
        np.sin(np.pi * COLUMNS / 6 + 0.1) + 0.001 * NOISE,
        np.sin(np.pi * ROWS / 4 + 0.1) + 0.001 * NOISE,
        np.where(ROWS < 200, 1, TEXTURE),
        NOISE + 2 * COLUMNS,
    ],
    ids=["texture", "grating", "period 12 across", "period 8 down", "flat", "ramp"],
)
def test_histograms_are_those_of_the_maps(image, stride, tolerance, floored):
    scene, feature = Scene(image), Steered(directions=12, stride=stride)
    where = feature.valid(scene) & (COLUMNS % 7 > 0)
    floors = feature.noise_floors(scene, where) if floored else ()
    stacks = feature.histograms(scene, where, floors=floors)
    rows = [stack.rows(slice(i, i + 1)) for stack in stacks for i in range(len(stack.labels))]
    values = [each.values[each.sampled(where)] for each in feature.maps(scene)]
    pool = np.concatenate([*values, *(-each for each in values)])
    for row, raw in zip(rows, [*values, pool], strict=True):
        n = values[0].size
        assert row.n[0] == pytest.approx(n)
        assert row.zeros[0] / n == pytest.approx(np.mean(raw == 0), abs=3 * tolerance)
        expected = np.histogram(raw[raw != 0], row.edges)[0] / raw.size
        assert np.abs(np.cumsum(row.counts[0] / n - expected)).max() < 2 * tolerance
        tiles = row.units.counts[0].sum(axis=1)
        merged = row.counts[0].reshape(-1, 4).sum(axis=1)
        np.testing.assert_allclose(tiles / tiles.sum(), merged / merged.sum(), atol=1e-6)


@pytest.mark.parametrize("image", [TEXTURE, np.sin(0.2 * COLUMNS + 0.07 * ROWS), np.where(ROWS < 100, 1, TEXTURE)])
def test_merging_like_gradients_changes_the_counts_little(monkeypatch, image):
    def stack():
        *_, binned = bin_scene(Scene(image), Steered(), omit_surround=False)
        return binned.histogram

    direct = stack()
    monkeypatch.setattr(steered, "MERGE_FROM", 0)
    merged = stack()
    assert merged.units.counts.sum() == pytest.approx(direct.units.counts.sum() / 4, rel=0.02)
    assert merged.n == pytest.approx(direct.n)
    for power in (1, 2):
        moments = [(each.counts * np.abs(each.values) ** power).sum(axis=1) for each in (merged, direct)]
        assert moments[0] == pytest.approx(moments[1], rel=0.005 * power, abs=1e-4 * moments[1].max())


def test_all_directions_share_a_floor_of_a_tenth_of_the_mean_response():
    scene, feature = Scene(TEXTURE), Steered()
    mean = np.mean([np.nanmean(np.abs(each.values)) for each in feature.maps(scene)])
    assert feature.noise_floors(scene, feature.valid(scene)) == pytest.approx([mean / 10] * 36, rel=0.005)


def test_maps_keep_the_scenes_shape_unless_a_stride_is_asked_for():
    scene = Scene(TEXTURE)
    full, coarse = next(Steered().maps(scene)), next(Steered(stride=3).maps(scene))
    assert (full.values.shape, coarse.stride) == (scene.shape, 3)
    np.testing.assert_array_equal(coarse.values, full.values[::3, ::3])


def test_estimates_are_those_of_every_raw_response_of_a_photograph(data):
    scene = next(iter(scenefit.read("images", [data / "vanhateren"])))
    fx, fy = (ndimage.gaussian_filter(scene.luminance, 3, order)[12:-12, 12:-12] for order in ((0, 1), (1, 0)))
    floor = 0.1 * 2 / np.pi * np.hypot(fx, fy).mean()
    fits = fits_of(scene).set_index("direction")
    for angle in (25, 90):
        responses = special.cosdg(angle) * fx - special.sindg(angle) * fy
        row = fits.loc[angle]
        assert (row.beta, row.gamma) == pytest.approx(censored_fit(responses, floor, row.mu), rel=0.005)
        assert row.n == responses.size


@pytest.mark.parametrize(("image", "status"), [(np.ones((120, 120)), "constant"), (NOISE[:20, :20], "too_small")])
def test_a_scene_with_nothing_to_fit_says_so(image, status):
    fits = fits_of(image)
    assert set(fits.status) == {status}
    assert fits.gamma.isna().all()


def test_the_rounding_noise_of_a_ramp_is_not_fitted():
    fits = fits_of((100 * COLUMNS).astype(np.uint16))
    assert set(fits.status[fits.direction.notna()]) == {"constant"}


def test_alternate_rows_of_a_large_picture_are_counted_by_tile():
    scene, feature = scenefit.Scene(np.random.default_rng(0).random((820, 820))), Steered(sigma=1.5)
    odd_rows = feature.valid(scene) & (np.arange(820)[:, None] % 2 == 1)
    *_, histogram = feature.histograms(scene, odd_rows, floors=feature.noise_floors(scene, odd_rows))
    assert histogram.units.counts.shape[2] == 64 and histogram.units.counts[0].sum() == histogram.n[0]
