import re

import numpy as np
import pytest
from scipy import ndimage, stats

import scenefit
from scenefit import Scene, SpecError
from scenefit_builtins.analyses.fragmentation.classes import classify, needs_mixture

UNKNOWN = {
    "peak_share": 0.0,
    "fit_status": "ok",
    "floor_fraction": 0.1,
    "mixture_weight": np.nan,
    "gamma": 1.0,
    "mixture_scale_ratio": np.nan,
    "weibull_misfit": 0.1,
} | dict.fromkeys(f"{model}_accepted" for model in ("weibull", "power_law", "normal", "mixture"))
MIXED = {"mixture_accepted": True, "mixture_scale_ratio": 9, "mixture_weight": 0.5}


def run(scenes, **settings):
    return scenefit.run({"version": 1, "analyses": [{"type": "fragmentation", **settings}]}, scenes, jobs=1)


def noise(seed, shape=(200, 200)):
    return np.random.default_rng(seed).normal(size=shape)


def halves(seed):
    return np.hstack([noise(seed), noise(seed + 100) / 10])


@pytest.mark.parametrize(
    ("found", "label", "needed"),
    [
        ({"peak_share": 0.4, "normal_accepted": True, "gamma": 2}, "regular", False),
        ({"fit_status": "mostly_flat", "floor_fraction": 0.6}, "composition", False),
        ({"normal_accepted": True, "weibull_accepted": True, "gamma": 1.8}, "normal", False),
        ({"normal_accepted": True, "weibull_accepted": True, "gamma": 1.79}, "weibull", False),
        ({"weibull_accepted": True, "power_law_accepted": True}, "weibull", False),
        (MIXED | {"power_law_accepted": True}, "composition", True),
        (MIXED | {"power_law_accepted": True, "mixture_weight": 0.9}, "power_law", True),
        (MIXED | {"power_law_accepted": True, "mixture_scale_ratio": 4}, "power_law", True),
        (MIXED | {"mixture_weight": 0.9, "mixture_scale_ratio": 2}, "composition", True),
        (MIXED | {"mixture_scale_ratio": 1.5}, "undecided", True),
        (MIXED | {"mixture_scale_ratio": 1.5, "weibull_accepted": False}, "composition", True),
        (MIXED | {"weibull_accepted": False, "gamma": 3}, "undecided", False),
        ({"weibull_accepted": False}, "undecided", True),
        ({"gamma": np.nan, "peak_share": np.nan, "floor_fraction": np.nan}, "undecided", False),
    ],
)
def test_the_first_class_that_holds(found, label, needed):
    assert classify(UNKNOWN | found)[0] == label
    assert needs_mixture(UNKNOWN | found | {"mixture_accepted": None}) == needed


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
    results = run([Scene(image)], feature={"type": "steered", "sigma": 2, "directions": 4}, noise_floor=False)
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
    "stripes": (np.indices((128, 128))[0] // 8 % 2 * 1.0, "regular"),
    "object on a flat ground": (np.pad(noise(0, (150, 150)), 60), "normal"),
}


@pytest.mark.parametrize("name", ODD)
def test_an_odd_picture_gets_a_class_findings_and_figures(name):
    image, label = ODD[name]
    results = run([Scene(image)])
    assert results.scenes["class"][0] == label
    text = " ".join(map(str, results.experiment.analyses[0].findings(results)))
    assert ("class cannot be decided" if label == "undecided" else f"class is {label}") in text
    assert not re.search(r"\bnan\b", text)
    assert ("fragmentation-histograms" in results.figures()) == (name in ("ramp", "stripes", "object on a flat ground"))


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


def test_the_veto_on_gamma_holds_in_this_study_alone():
    image = np.cos(np.indices((200, 200))[0] / 3) + 2 * noise(0)
    feature = {"type": "steered", "directions": 4}
    pool = run([image], feature=feature, reference_n=10).fits.query("distribution == 'symmetric_weibull'").iloc[0:3]
    vetoed = pool[pool.gamma > 2.2]
    assert len(vetoed)
    assert not vetoed.accepted.any()
    assert vetoed.note.str.contains("no γ over 2.2").all()
    plain = {"type": "fit", "feature": feature, "distributions": ["symmetric_weibull"], "reference_n": 10}
    assert scenefit.run({"analyses": [plain]}, [image], jobs=1).fits.accepted.all()


def test_the_power_law_is_judged_on_the_magnitudes_in_its_share_of_the_pixels():
    image = noise(0, (260, 260)) ** 3
    law = run([image], feature={"type": "steered", "sigma": 1, "directions": 4}).fits.query("delta > 0").iloc[0]
    size = np.abs(ndimage.gaussian_filter(image, 1, (0, 1))[4:-4, 4:-4])
    tail = np.sort(size[size >= law.x_min])
    model, rank = stats.pareto(law.delta, scale=law.x_min), (2 * np.arange(tail.size) + 1) / tail.size
    misfit = -1 - np.mean(rank * (model.logcdf(tail) + model.logsf(tail[::-1])))
    assert law.misfit == pytest.approx(misfit, 0.05)
    for pixels, accepted in [(0.9 * 13.41 / misfit, True), (1.1 * 13.41 / misfit, False)]:
        fits = run([image], feature={"type": "steered", "sigma": 1, "directions": 4}, reference_n=pixels).fits
        assert fits.query("delta > 0").accepted.fillna(False).iloc[0] == accepted
