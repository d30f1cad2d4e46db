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


def by_scipy(values, floor):
    unit = values.mean()
    sizes = stats.CensoredData.left_censored(np.maximum(values, floor) / unit, values < floor)
    gamma, _, scale = stats.weibull_min.fit(sizes, 2, floc=0, scale=1)
    beta = unit * scale / gamma ** (1 / gamma)
    return {"scale": unit * scale, "beta": beta, "gamma": gamma, "mean": unit, "cv": stats.variation(values)}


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
    values = magnitude(weights, sigma)
    in_region = np.isfinite(values) & (np.hypot(y - 59.5, x - 79.5) <= reach)
    expected = by_scipy(values[in_region], floor=np.nanmean(values) / 10)
    assert {name: columns[f"{name}_{suffix}"] for name in expected} == pytest.approx(expected, rel=3e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_give_the_same_where_only_the_brightness_changes(dtype):
    picture = COLOUR.copy()
    picture[:, :70] = COLOUR[:, :70, :1] // 2 + np.array([20, 0, 10], np.uint8)
    assert measured((picture / 255).astype(dtype)) == pytest.approx(measured(picture), rel=2e-3, nan_ok=True)


def test_discs_come_only_with_a_size_in_degrees():
    plain, viewed = measured(COLOUR), measured(COLOUR, degrees_per_pixel=0.1)
    assert len(viewed) - len(plain) == 90
    assert plain.items() <= viewed.items()
    assert next(iter(plain)) == "scale_grey_s1p5"
    assert all(name.isidentifier() for name in viewed)


def test_a_grey_picture_has_empty_colour_cells_however_it_is_stored():
    grey = COLOUR[..., 0]
    columns = measured(grey)
    np.testing.assert_equal(measured(np.dstack([grey] * 3)), columns)
    assert all(np.isfinite(cell) == ("_grey_" in name) for name, cell in columns.items() if name != "surround_fraction")


def test_a_frame_changes_nothing_unless_the_rule_is_off():
    framed = np.pad(COLOUR, ((20, 20), (20, 20), (0, 0)), constant_values=255)
    inner, found = measured(COLOUR[2:-2, 2:-2]), measured(framed)
    assert found == pytest.approx(inner | {"surround_fraction": 1 - 116 * 156 / (160 * 200)}, rel=1e-3)
    kept = Contrast(omit_surround=False).measure(scenefit.Scene(framed)).columns
    assert kept["surround_fraction"] == 0
    assert kept["mean_grey_s3"] > 2 * inner["mean_grey_s3"]
    assert Contrast(noise_floor=False).measure(scenefit.Scene(COLOUR)).columns["floor_fraction_grey_s3"] == 0


def test_six_statistics_lead():
    main = [name for name, column in Contrast().describe().items() if column.main]
    assert main == [f"{name}_{channel}_s3" for name in ("scale", "gamma") for channel in Contrast().channels]
    assert Contrast().describe().keys() == measured(COLOUR, degrees_per_pixel=0.1).keys()


def test_notes_give_the_cause_of_each_empty_cell():
    images = {"colour": COLOUR, "grey": COLOUR[..., 0], "blank": np.ones((120, 120)), "tiny": COLOUR[:9, :9]}
    scenes = [scenefit.Scene(image, name=name) for name, image in images.items()]
    scenes.append(scenefit.Scene(COLOUR, name="viewed", degrees_per_pixel=0.05))
    results = scenefit.run("contrast", scenes, jobs=1)
    table, analysis = results.scenes.set_index("scene"), results.experiment.analyses[0]
    assert table.gamma_grey_s3.isna().to_dict() == {name: name in ("blank", "tiny") for name in table.index}
    notes = " ".join(analysis.notes(results))
    for words in ("2 of 5 scenes: a grey", "all the same", "too small for σ", "no central discs in 4 of 5", "tenth"):
        assert words in notes
    *_, plot = analysis.figures(results)
    assert [ax.get_title() for ax in plot.figure.axes] == ["grey", "blue-yellow", "red-green"]
    assert plot.table.gamma_grey_s3.count() == 3

    observed, fitted = analysis.explain(results, "colour").charts[0].traces
    assert observed.y @ np.diff(observed.x) == pytest.approx(1, abs=0.01)
    assert np.abs(observed.y - fitted.y).max() < 0.2 * observed.y.max()


def test_findings_are_by_group_and_methods_say_what_was_done():
    scenes = [
        scenefit.Scene(np.roll(COLOUR[..., 0], i, 0) // divisor, name=f"{group}/{i}", group=group)
        for group, divisor in (("strong", 1), ("faint", 4))
        for i in range(3)
    ]
    results = scenefit.run("contrast", scenes, jobs=1)
    analysis = results.experiment.analyses[0]
    first = next(analysis.findings(results)).sentence
    assert first.index("scale") < first.index("in strong") < first.index("in faint")
    assert not {"red-green", "discs", "frame"} & set(
        analysis.methods_used(results).replace(":", " ").replace(",", " ").split()
    )


def test_a_collection_with_nothing_to_fit_still_says_why():
    results = scenefit.run("contrast", [np.ones((5, 5))], jobs=1)
    analysis = results.experiment.analyses[0]
    assert "too small for σ" in " ".join(analysis.notes(results))
    assert list(analysis.figures(results)) == []
