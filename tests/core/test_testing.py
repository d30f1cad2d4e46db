"""Everything installed passes the conformance checks, and each check catches the fault that it looks for."""

import math
import threading
from typing import ClassVar, Literal

import numpy as np
import pytest
from PIL import Image
from pydantic import Field, PrivateAttr
from scipy import special

import scenefit
from scenefit import Combined, Entry, Listing, Map, Mask, Measurement, Plot, Scene, testing
from scenefit.interfaces import registry
from scenefit.stats.histogram import Histogram
from scenefit.stats.likelihood import maximise

GRADIENT = {"type": "gradient", "of": "luminance"}
LEAVES = {"count": 3, "width": 64, "height": 48}


def needed_settings(folder):
    """For the built-ins that have settings without a default, or that read files."""
    rng = np.random.default_rng(0)
    for name in ("scans/a", "scans/b"):
        (folder / name).mkdir(parents=True)
        Image.fromarray(rng.integers(256, size=(480, 640), dtype=np.uint8)).save(folder / name / "im0.png")
        (folder / name / "disp0.pfm").write_bytes(b"Pf\n640 480\n-1\n" + np.full(640 * 480, 9, "<f4").tobytes())
        (folder / name / "calib.txt").write_text("cam0=[500 0 320; 0 500 240; 0 0 1]\ndoffs=0\nbaseline=100\n")
    Image.fromarray(np.full((480, 640), 2000, np.uint16)).save(folder / "depth.png")
    Image.fromarray(np.tri(*testing.sample_scene().shape, dtype=bool)).save(folder / "below.png")
    (folder / "list.csv").write_text("image,depth,site\nscans/a/im0.png,depth.png,x\nscans/b/im0.png,depth.png,y\n")
    listed = {"paths": [folder / "list.csv"]}
    return {
        "images": {"paths": [folder / "scans"]},
        "middlebury": {"paths": [folder / "scans"]},
        "manifest": listed | {"depth": {"holds": "range", "unit": "mm"}},
        "kitti": listed | {"calibration": {"fx": 700}},
        "nyu": listed,
        "dead_leaves": LEAVES,
        "subsample": {"of": {"type": "roberts", "below": 0.5}, "match": "roberts"},
        "window": {"radii": [1, 2]},
        "mask": {"regions": {"below": folder / "below.png"}},
        "scipy": {"type": "scipy:t"},
        "fit": {"feature": "magnitude", "distributions": ["weibull"]},
        "binned_means": {"x": GRADIENT, "y": [GRADIENT | {"of": "range"}]},
        "edge_density": {"edges": {"luminance": "roberts"}},
        "edge_maps": {"edges": [["roberts"]]},
        "joint": {"x": "luminance", "y": "gradient"},
    }


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    return needed_settings(tmp_path_factory.mktemp("files"))


@pytest.mark.parametrize(
    ("kind", "name"),
    [key for key, owner in registry.installed().owners.items() if owner == "scenefit" and key[0] != "experiment"],
)
def test_each_built_in_conforms(kind, name, settings):
    component = registry.installed().components[kind, name].model_validate(settings.get(name, {}))
    getattr(testing, f"check_{kind}")(component)


@pytest.mark.parametrize(
    ("name", "settings", "params"),
    [
        ("one_sided_ggd", {"estimator": "moments"}, None),
        ("one_sided_ggd", {}, {"sigma": 3e-9, "theta": 0.2}),
        ("symmetric_weibull", {}, {"mu": -40, "beta": 0.01, "gamma": 0.5}),
        ("power_law", {"signed": False, "x_min": 2}, {"delta": 0.6, "x_min": 2}),
    ],
)
def test_distributions_conform_far_from_their_defaults(name, settings, params):
    testing.check_distribution(registry.find(scenefit.Distribution, name)(**settings), params)


class Step(scenefit.Feature):
    type: Literal["step"] = "step"

    def maps(self, scene):
        yield Map(step(scene.luminance))


class Edges(scenefit.Detector):
    type: Literal["edges"] = "edges"

    def masks(self, scene, valid):
        yield Mask(np.abs(step(scene.luminance)) > 0.02)


class Logistic(scenefit.Distribution):
    type: Literal["logistic"] = "logistic"
    parameters: ClassVar = {"mu": scenefit.Location(), "s": scenefit.Scale()}

    def logpdf(self, x, p):
        z = np.abs(x - p["mu"]) / p["s"]
        return -z - 2 * np.log1p(np.exp(-z)) - np.log(p["s"])


class Noise(scenefit.Source):
    type: Literal["noise"] = "noise"

    def scan(self):
        return Listing([Entry(name) for name in "ab"])

    def load(self, entry):
        return Scene(np.random.default_rng(ord(entry.name)).random((8, 8)), name=entry.name)


class Brightness(scenefit.Analysis):
    type: Literal["brightness"] = "brightness"

    def measure(self, scene):
        return Measurement(columns={"mean": np.nanmean(scene.luminance)})


def step(values):
    return np.diff(values, append=np.nan)


def check(component):
    getattr(testing, f"check_{registry.kind(type(component))}")(component)


def unseeded(*shape):
    return np.random.default_rng().random(shape or None)


def by_moments_without_weights(self, sample):
    return {"mu": sample.values.mean(axis=1), "s": sample.values.std(axis=1) * 3**0.5 / math.pi}


def twice_as_wide(self, sample):
    found = maximise(self, sample.condensed)
    return found | {"s": 2 * found["s"]}


def broken_plot(self, results):
    figure, (axes,) = scenefit.plotting.subplots()
    axes.set_title("$x_{$", parse_math=True)
    yield Plot("formula", "A formula that cannot be typeset.", figure)


def of(values):
    return lambda self, scene: [Map(values(scene))]


def at(pixels):
    return lambda self, scene, valid: [Mask(pixels(scene, valid))]


def histogram_of(values):
    return lambda self, scene, where, size=None: [Histogram.of(*values(step(scene.luminance), where))]


def without_floors(self, scene, where, floors=()):
    return scenefit.Feature.histograms(self, scene, where)


COUNTER = iter(range(10**6))
FAULTS = [
    (Step, "maps", of(lambda scene: np.diff(scene.luminance)), "scene's shape"),
    (Step, "maps", of(lambda scene: (scene.luminance > 0.5).astype(int)), "hold floats"),
    (Step, "maps", of(lambda scene: scene.luminance * np.nan), "no value at all"),
    (Step, "maps", of(lambda scene: step(scene.image[..., 1])), "depends on masked pixels"),
    (Step, "maps", of(lambda scene: np.nan_to_num(step(scene.luminance))), "NaN where the scene is masked"),
    (Step, "maps", of(lambda scene: step(np.nan_to_num(scene.luminance)) + 0 * scene.luminance), "hole in a flat"),
    (Step, "maps", of(lambda scene: np.log(scene.luminance, out=scene.luminance)), "writes to the scene"),
    (Step, "maps", of(lambda scene: scene.luminance + unseeded()), "same result each time"),
    (Step, "maps", lambda self, scene: [Map(scene.luminance)] * 2, "labels of its own"),
    (Step, "maps", lambda self, scene: [], "yields nothing"),
    (Step, "valid", lambda self, scene: np.ones(scene.shape, bool), r"valid\(\) must be where"),
    (Step, "histograms", histogram_of(lambda values, where: (1.1 * values, where)), "disagrees with the map"),
    (Step, "histograms", histogram_of(lambda values, where: (values, None)), r"counts \d+ values"),
    (Step, "histograms", lambda self, scene, where: [], "is missing"),
    (Step, "histograms", without_floors, "pass each of `floors` on"),
    (Step, "noise_floors", lambda self, scene, where: [], "each map a floor"),
    (Step, "value_kind", "filter", "value_kind must be one of"),
    (Step, "never_negative", True, "declares never_negative"),
    (Step, "maps", lambda self, scene: [Map(scene.luminance[::2, ::2], stride=3)], "divided by its stride"),
    (Step, "maps", lambda self, scene: [Map(scene.luminance, stride=1.0)], "whole number"),
    (Step, "methods", lambda self: None, "must return text"),
    (Edges, "masks", at(lambda scene, valid: valid.astype(np.uint8)), "must be boolean"),
    (Edges, "masks", at(lambda scene, valid: valid[1:]), "scene's shape"),
    (Edges, "masks", at(lambda scene, valid: unseeded(*scene.shape) > 0.5), "same result each time"),
    (Edges, "masks", at(lambda scene, valid: np.logical_and(valid, scene.luminance > 0.5, out=valid)), "write to"),
    (Edges, "masks", at(lambda scene, valid: step(scene.image[..., 1]) < -0.02), "depends on masked pixels"),
    (Edges, "masks", at(lambda scene, valid: step(np.nan_to_num(scene.luminance)) < -0.02), "hole in a flat"),
    (Edges, "masks", at(lambda scene, valid: scene.luminance > scene.luminance[valid].min()), "no pixel is `valid`"),
    (Logistic, "logpdf", lambda self, x, p: Logistic.logpdf(self, x, p) + 0.01, "integrates to 1.01"),
    (Logistic, "logpdf", lambda self, x, p: -np.abs(x - p["mu"]) / p["s"] - math.log(2 * p["s"]), "arrays of param"),
    (Logistic, "cdf", lambda self, x, p: special.ndtr((x - p["mu"]) / p["s"]), "cdf disagrees"),
    (Logistic, "log_tails", lambda self, x, p: Logistic.log_tails(self, x, p)[:1] * 2, "upper tail disagrees"),
    (Logistic, "quantile", lambda self, u, p: p["s"] * special.logit(u), "quantiles disagree"),
    (Logistic, "sample", lambda self, p, size, rng: rng.laplace(p["mu"], p["s"], size), r"sample\(\) disagree"),
    (Logistic, "maximum_likelihood", twice_as_wide, "s = 3.4 on raw values"),
    (Logistic, "maximum_likelihood", by_moments_without_weights, "on a histogram"),
    (Logistic, "maximum_likelihood", lambda self, sample: {"mu": np.nan, "s": np.nan}, "no_solution"),
    (Noise, "scan", lambda self: Listing([]), "found no scene"),
    (Noise, "scan", lambda self: Listing([Entry("a"), Entry("a")]), "name of its own"),
    (Noise, "scan", lambda self: Listing([Entry("a", detail={"seed": unseeded()})]), "same entries"),
    (Noise, "scan", lambda self: Listing([Entry("a", files=("gone.png",))]), "not there"),
    (Noise, "load", lambda self, entry: np.ones((8, 8)), "must return a Scene"),
    (Noise, "load", lambda self, entry: Scene(np.ones((8, 8))), "entry's name"),
    (Noise, "load", lambda self, entry: Scene(unseeded(8, 8), name=entry.name), "same scene each time"),
    (Brightness, "measure", lambda self, scene: Measurement(columns={"n": next(COUNTER)}), "keep no state"),
    (Brightness, "measure", lambda self, scene: scene.range.fill(1) or Measurement(), "writes to the scene"),
    (Brightness, "measure", lambda self, scene: Measurement(columns={"n": 1 / (scene.name[-1] != "2")}), "failed"),
    (Brightness, "combine", lambda self, measured: Combined({"summary": {"estimate": [unseeded()]}}), "same tables"),
    (Brightness, "findings", lambda self, results: [results.scenes["median"]], "lacks findings of brightness"),
    (Brightness, "figures", broken_plot, "lacks the figure brightness-formula"),
]


@pytest.mark.parametrize("sound", [Step, Edges, Logistic, Noise, Brightness])
def test_a_sound_component_passes(sound):
    check(sound())


@pytest.mark.parametrize(("sound", "method", "fault", "rule"), FAULTS, ids=[f"{f[0].__name__}-{f[3]}" for f in FAULTS])
def test_one_fault_breaks_its_rule(sound, method, fault, rule):
    broken = type("Broken", (sound,), {method: fault, "__module__": __name__})
    with pytest.raises(AssertionError, match=rule):
        check(broken())


@pytest.mark.parametrize("sound", [Step, Edges, Logistic, Noise, Brightness])
def test_every_check_covers_tags_json_and_pickling(sound):
    class Untagged(sound):
        type: str

    class Forgetful(sound):
        size: int = Field(1, exclude=True)

    class Locked(sound):
        _lock: object = PrivateAttr(default_factory=threading.Lock)

        def __eq__(self, other):
            return True

    for broken, rule in (
        (Untagged(type="x", **({"name": "x"} if sound is Brightness else {})), "needs a tag"),
        (Forgetful(size=2), "JSON"),
        (Locked(), "pickling"),
    ):
        with pytest.raises(AssertionError, match=rule):
            check(broken)


class BareFeature(scenefit.Feature):
    type: Literal["bare"] = "bare"

    def maps(self, scene):
        yield scene.luminance


class BareDetector(scenefit.Detector):
    type: Literal["bare"] = "bare"

    def masks(self, scene, valid):
        yield valid


def test_a_bare_array_is_to_be_wrapped():
    fit = {"type": "fit", "feature": "luminance", "distributions": ["normal"]}
    for analysis, kind in (
        (fit | {"feature": BareFeature()}, "Map"),
        ({"type": "binned_means", "x": BareFeature(), "y": "range"}, "Map"),
        (fit | {"where": BareDetector()}, "Mask"),
    ):
        with pytest.raises(scenefit.SceneError, match=f"wrap each array, as in `yield scenefit.{kind}"):
            scenefit.run({"analyses": [analysis]}, testing.sample_scene(), jobs=1)
    with pytest.raises(AssertionError, match=r"scenefit\.Map"):
        testing.check_feature(BareFeature())
    with pytest.raises(AssertionError, match=r"scenefit\.Mask"):
        testing.check_detector(BareDetector())
