import numpy as np
import pytest
from scipy import ndimage, stats

import scenefit
from scenefit_builtins.analyses.contrast.analysis import Contrast

RNG = np.random.default_rng(0)
COLOUR = (128 + 40 * ndimage.gaussian_filter(RNG.laplace(size=(120, 160, 3)), (1, 1, 0))).astype(np.uint8)


def measured(image, **options):
    return Contrast().measure(scenefit.Scene(image, **options)).columns


def magnitude(weights, sigma):
    reach = int(4 * sigma)
    values = ndimage.gaussian_gradient_magnitude(COLOUR / 255 @ weights, sigma, radius=reach)
    return np.pad(values[reach:-reach, reach:-reach], reach, constant_values=np.nan)


def by_scipy(values):
    values = values[np.isfinite(values)]
    gamma, _, scale = stats.weibull_min.fit(values / values.mean(), floc=0)
    scale *= values.mean()
    beta = scale / gamma ** (1 / gamma)
    return {"scale": scale, "beta": beta, "gamma": gamma, "mean": values.mean(), "cv": stats.variation(values)}


@pytest.mark.parametrize(
    ("suffix", "weights", "sigma", "reach"),
    [
        ("grey_s1p5", (0.3, 0.58, 0.11), 1.5, np.inf),
        ("blue_yellow_s3_r1p5deg", (0.25, 0.25, -0.5), 3, 15),
        ("red_green_s6_r5deg", (0.5, -0.5, 0), 6, 50),
    ],
)
def test_agrees_with_scipy(suffix, weights, sigma, reach):
    columns = measured(COLOUR, degrees_per_pixel=0.1)
    y, x = np.ogrid[:120, :160]
    expected = by_scipy(magnitude(weights, sigma)[np.hypot(y - 59.5, x - 79.5) <= reach])
    assert {name: columns[f"{name}_{suffix}"] for name in expected} == pytest.approx(expected, rel=3e-3)


def test_bands_of_a_large_picture_add_up(monkeypatch):
    picture = np.pad(COLOUR, ((60, 0), (0, 0), (0, 0)))
    whole = measured(picture, degrees_per_pixel=0.1)
    monkeypatch.setattr("scenefit_builtins.analyses.contrast.regions.BAND", 4000)
    assert measured(picture, degrees_per_pixel=0.1) == pytest.approx(whole, rel=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_give_the_same_where_only_the_brightness_changes(dtype):
    picture = COLOUR.copy()
    picture[:, :70] = COLOUR[:, :70, :1] // 2 + np.array([20, 0, 10], np.uint8)
    assert measured((picture / 255).astype(dtype)) == pytest.approx(measured(picture), rel=2e-3)


def test_discs_come_only_with_a_size_in_degrees():
    plain, viewed = measured(COLOUR), measured(COLOUR, degrees_per_pixel=0.1)
    assert (len(plain), len(viewed)) == (45, 135)
    assert plain == dict(list(viewed.items())[:45])
    assert all(name.isidentifier() for name in viewed)


def test_a_grey_picture_has_empty_colour_cells_however_it_is_stored():
    grey = COLOUR[..., 0]
    columns = measured(grey)
    np.testing.assert_equal(measured(np.dstack([grey] * 3)), columns)
    assert all(np.isfinite(cell) == ("_grey_" in name) for name, cell in columns.items())


def test_a_flat_ground_lowers_the_mean_and_leaves_the_fit():
    alone, framed = measured(COLOUR), measured(np.pad(COLOUR, ((0, 0), (0, 160), (0, 0)), constant_values=128))
    assert framed["gamma_grey_s1p5"] == pytest.approx(alone["gamma_grey_s1p5"], rel=0.03)
    assert framed["mean_grey_s1p5"] == pytest.approx(alone["mean_grey_s1p5"] / 2, rel=0.05)


def test_findings_give_the_cause_of_each_empty_cell():
    images = {"colour": COLOUR, "grey": COLOUR[..., 0], "blank": np.ones((60, 60)), "tiny": COLOUR[:9, :9]}
    scenes = [scenefit.Scene(image, name=name) for name, image in images.items()]
    scenes.append(scenefit.Scene(COLOUR, name="viewed", degrees_per_pixel=0.05))
    results = scenefit.run("contrast", scenes, jobs=1)
    table, analysis = results.scenes.set_index("scene"), results.experiment.analyses[0]
    assert table.gamma_grey_s3.isna().to_dict() == {name: name in ("blank", "tiny") for name in table.index}
    findings = " ".join(analysis.findings(results))
    for words in (
        "2 of 5 scenes: a grey picture",
        "all the same",
        "too few valid",
        "no central discs in 4 of 5",
        "Scene(image, degrees_per_pixel=",
        "tenth",
    ):
        assert words in findings
    [plot] = analysis.figures(results)
    assert [ax.get_title() for ax in plot.figure.axes] == ["grey", "blue-yellow", "red-green"]


def test_a_collection_with_nothing_to_fit_still_has_findings():
    results = scenefit.run("contrast", [np.ones((5, 5))], jobs=1)
    analysis = results.experiment.analyses[0]
    assert "too few valid" in " ".join(analysis.findings(results))
    assert list(analysis.figures(results)) == []
