import re

import numpy as np
import pytest
from scipy import ndimage, stats

import scenefit
from scenefit import Scene, SpecError
from scenefit_builtins.analyses.fragmentation.classes import classify, needs_mixture

UNKNOWN = {
    "peak_share": 0.0,
    "flat_fraction": 0.0,
    "gamma": 1.0,
    "mixture_scale_ratio": np.nan,
    "weibull_misfit": 0.1,
} | dict.fromkeys(f"{model}_accepted" for model in ("weibull", "power_law", "normal", "mixture"))


def run(scenes, **settings):
    return scenefit.run({"version": 1, "analyses": [{"type": "fragmentation", **settings}]}, scenes, jobs=1)


def noise(seed, shape=(200, 200)):
    return np.random.default_rng(seed).normal(size=shape)


def halves(seed):
    return np.hstack([noise(seed), noise(seed + 100) / 10])


@pytest.mark.parametrize(
    ("found", "label", "needed"),
    [
        ({"peak_share": 0.4, "flat_fraction": 0.9, "normal_accepted": True, "gamma": 2}, "regular", False),
        ({"flat_fraction": 0.26, "weibull_accepted": True}, "composition", False),
        ({"normal_accepted": True, "weibull_accepted": True, "gamma": 1.8}, "normal", False),
        ({"normal_accepted": True, "weibull_accepted": True, "gamma": 1.79}, "weibull", False),
        ({"weibull_accepted": True, "power_law_accepted": True}, "weibull", False),
        ({"weibull_accepted": False, "power_law_accepted": True, "mixture_accepted": True}, "power_law", False),
        ({"weibull_accepted": False}, "undecided", True),
        ({"weibull_accepted": False, "mixture_accepted": True, "mixture_scale_ratio": 2}, "composition", True),
        ({"mixture_accepted": True, "mixture_scale_ratio": 2}, "undecided", True),
        ({"mixture_accepted": True, "mixture_scale_ratio": 9}, "composition", None),
        ({"weibull_accepted": False, "mixture_accepted": True, "gamma": 3}, "undecided", False),
        ({"gamma": np.nan, "peak_share": np.nan, "flat_fraction": np.nan}, "undecided", False),
    ],
)
def test_the_first_class_that_holds(found, label, needed):
    assert classify(UNKNOWN | found)[0] == label
    assert needs_mixture(UNKNOWN | found | {"mixture_accepted": None}) == (needed is not False)


def test_white_noise_is_normal_with_the_width_that_the_kernel_gives():
    scenes = run([Scene(noise(seed, (300, 300)), name=str(seed)) for seed in range(6)]).scenes
    assert set(scenes["class"]) == {"normal"}
    assert scenes.gamma.mean() == pytest.approx(2, abs=0.08)
    assert scenes.beta.mean() == pytest.approx(1 / (np.sqrt(8 * np.pi) * 3**2), rel=0.03)
    assert scenes.mixture_misfit.isna().all()


def test_two_textures_side_by_side_are_a_composition():
    scenes = run([Scene(halves(seed), name=str(seed)) for seed in range(6)]).scenes
    assert set(scenes["class"]) == {"composition"}
    assert scenes.mixture_weight.median() == pytest.approx(0.5, abs=0.06)
    assert scenes.mixture_scale_ratio.median() == pytest.approx(10, rel=0.15)


def test_the_columns_agree_with_scipy_on_the_raw_responses():
    image = ndimage.gaussian_filter(noise(0, (260, 260)) ** 3, (0.5, 3))
    results = run([Scene(image)], feature={"type": "steered", "sigma": 2, "directions": 4})
    across, down = (ndimage.gaussian_filter(image, 2, order)[8:-8, 8:-8].ravel() for order in ((0, 1), (1, 0)))
    gamma, _, scale = stats.gennorm.fit(np.concatenate([across, down]), floc=0)
    row, fits = results.scenes.iloc[0], results.fits.query("distribution == 'symmetric_weibull'")
    assert (row.gamma, row.beta) == pytest.approx((gamma, scale / gamma ** (1 / gamma)), rel=0.005)
    each = fits[fits.direction.notna()]
    assert row.beta_direction == 90
    assert row.beta_ratio == pytest.approx(down.std() / across.std(), rel=0.1)
    assert (row.gamma_min, row.gamma_max) == (each.gamma.min(), each.gamma.max())
    assert row.directions_accepted == each.accepted.fillna(False).mean()


def test_the_mixture_changes_no_class_wherever_it_is_fitted():
    scenes = [Scene(noise(0), name="noise"), Scene(halves(0), name="halves")]
    feature = {"type": "steered", "directions": 4}
    models = ["symmetric_weibull", "power_law", "normal", "weibull_mixture"]
    for settings, rows in [({}, 1), ({"mixture": "always"}, 2), ({"distributions": models, "mixture": "always"}, 6)]:
        results = run(scenes, feature=feature, **settings)
        assert list(results.scenes["class"]) == ["composition", "normal"]
        assert (results.fits.distribution == "weibull_mixture").sum() == rows


ODD = {
    "blank": (np.full((60, 60), 7, np.uint8), "undecided"),
    "tiny": (noise(0, (12, 12)), "undecided"),
    "all invalid": (np.full((60, 60), np.nan), "undecided"),
    "ramp": (np.indices((90, 90))[1] + 0.1 * noise(0, (90, 90)), "undecided"),
    "stripes": (np.indices((120, 120))[0] // 8 % 2 * 1.0, "regular"),
    "object on a flat ground": (np.pad(noise(0, (60, 60)), 60), "composition"),
}


@pytest.mark.parametrize("name", ODD)
def test_an_odd_picture_gets_a_class_findings_and_figures(name):
    image, label = ODD[name]
    results = run([Scene(image)])
    assert results.scenes["class"][0] == label
    text = " ".join(results.experiment.analyses[0].findings(results))
    assert f"class is {label}" in text
    assert not re.search(r"\bnan\b", text)
    assert ("fragmentation-histograms" in results.figures()) == results.fits.n.any()


def test_a_window_gets_the_class_of_its_part():
    stripes = np.cos(np.indices((200, 200))[0] / 2)
    scene = Scene(np.hstack([stripes, noise(0)]), degrees_per_pixel=0.1)
    for right, label in ((-10, "regular"), (10, "normal")):
        window = {"type": "window", "radii": [8], "shape": "square", "centre": [right, 0]}
        assert run([scene], where=window).scenes["class"][0] == label
    with pytest.raises(scenefit.ScenefitError, match="one region"):
        run([scene], where="grid")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"feature": "magnitude"}, 'with the analysis "fit"'),
        ({"distributions": ["normal"]}, "power_law, symmetric_weibull"),
        ({"per": "collection"}, "per"),
    ],
)
def test_settings_that_give_no_classes_are_refused(settings, message):
    with pytest.raises(SpecError, match=message):
        run([Scene(noise(0))], **settings)


def test_real_corduroy_is_regular_and_other_scenes_are_not(data):
    folders = [data / "textures" / name for name in ("corduroy", "sandpaper", "sponge", "brown_bread")]
    scenes = scenefit.run("fragmentation", [*folders, data / "vanhateren"], jobs=1).scenes
    regular = (scenes["class"] == "regular").groupby(scenes.group).mean()
    assert regular.pop("textures/corduroy") >= 0.65
    assert len(regular) == 4
    assert regular.max() <= 0.05
