"""Conformance checks, for plugin authors to call from their own tests.

Each takes an instance, and raises `AssertionError` with a sentence on the first rule that it breaks. An error of the
component's own passes through, with its traceback.
"""

import dataclasses
import math
import pickle
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import cloudpickle
import numpy as np
from scipy import ndimage

from scenefit import registry
from scenefit.analysis import Analysis
from scenefit.component import Component
from scenefit.detector import Detector, Mask, select
from scenefit.feature import Feature, Map
from scenefit.report import write_report
from scenefit.running.inputs import fresh
from scenefit.running.runner import run
from scenefit.scene import Camera, Scene
from scenefit.source import Source
from scenefit.stats.distribution import Distribution
from scenefit.stats.fitting import Fitter, Rule
from scenefit.stats.histogram import Histogram
from scenefit.stats.parameters import Floor, Location, Parameter, Params, Scale
from scenefit.stats.sample import Sample
from scenefit.tables import Array, Labels

T = TypeVar("T")
Layer = TypeVar("Layer", Map, Mask)

DRAWS = 100_000


def sample_scene(seed: int = 0) -> Scene:
    """A small colour scene with range and a camera: textured blocks at different depths."""
    rng, shape = np.random.default_rng(seed), (160, 208)
    colour, metres = np.full((*shape, 3), 0.5), np.full(shape, 9.0)
    for distance in np.linspace(8, 2, 30):
        (top, left), (height, width) = rng.integers(shape) - 10, rng.integers(15, 60, 2)
        block = slice(max(top, 0), top + height), slice(max(left, 0), left + width)
        colour[block], metres[block] = rng.uniform(0.2, 0.8, 3), distance
    colour += ndimage.gaussian_filter(rng.laplace(0, 0.05, colour.shape), (1, 1, 0))
    metres += rng.normal(0, 0.005, shape)
    return Scene(colour, range=metres, camera=Camera(1150, 1150, 103.5, 79.5), name=f"sample-{seed}")


def check_component(component: Component) -> None:
    """It has a tag and words for Methods, and survives JSON and pickling. Every other check begins with this one."""
    model = type(component)
    _require(
        registry.tag(model) == component.type,
        f'{model.__name__} needs a tag with a default, such as `type: Literal["mine"] = "mine"`',
    )
    _survives(component, "a round trip through JSON", lambda it: model.model_validate_json(it.model_dump_json()))
    _survives(component, "pickling, which takes it to the workers", _pickled)
    _require(isinstance(component.methods(), str), "methods() must return text")


def check_feature(feature: Feature, scene: Scene | None = None) -> None:
    """Its maps have the scene's shape and respect masks, and `valid` and `histograms` agree with them."""
    check_component(feature)
    scene = scene or sample_scene()
    maps = _layers(feature.maps, scene, Map)
    for each in maps:
        _require(each.values.shape == scene.shape, "a map must have the scene's shape; pad it with NaN")
        _require(each.values.dtype.kind == "f", "a map must hold floats, so that it can hold NaN")
    valid = np.any([np.isfinite(each.values) for each in maps], axis=0)
    _require(valid.any(), "the maps hold no value at all; pass a scene that suits the feature")
    _require(np.array_equal(feature.valid(fresh(scene)), valid), "valid() must be where any of the maps has a value")

    hole = _check_masked_pixels_are_ignored(feature.maps, scene)
    for each in feature.maps(_altered(scene, hole)):
        _require(np.isnan(each.values[hole]).all(), "a map must be NaN where the scene is masked")
    flat = _altered(scene, flat=True)
    slack = 1e-4 * max(np.abs(each.values[np.isfinite(each.values)]).max(initial=0) for each in maps)
    for whole, holed in zip(feature.maps(flat), feature.maps(_altered(flat, hole)), strict=True):
        with np.errstate(invalid="ignore"):
            changed = np.abs(holed.values - whole.values) > slack
        _require(not changed.any(), "a hole in a flat scene changes the values around it; let its NaN spread")

    rows, columns = np.indices(scene.shape)
    for where in (valid, valid & (rows * scene.shape[1] > columns * scene.shape[0])):
        _check_histograms(list(feature.histograms(fresh(scene), where.copy())), maps, where)


def check_detector(detector: Detector, scene: Scene | None = None) -> None:
    """Its masks are boolean and of the scene's shape, holes make no edges, and it copes with nothing to judge."""
    check_component(detector)
    scene = scene or sample_scene()

    def masks(scene: Scene) -> list[Mask]:
        given = np.isfinite(scene.luminance)
        found = list(detector.masks(scene, valid := given.copy()))
        _require(np.array_equal(valid, given), "masks() must not write to `valid`, which other components share")
        return found

    for mask in _layers(masks, scene, Mask):
        for pixels in (mask.pixels, mask.pixels if mask.defined is None else mask.defined):
            _require(
                pixels.shape == scene.shape and pixels.dtype == bool, "a mask must be boolean, of the scene's shape"
            )

    hole = _check_masked_pixels_are_ignored(lambda scene: select(detector, scene, np.isfinite(scene.luminance)), scene)
    flat = _altered(scene, flat=True)
    everywhere = np.ones(scene.shape, bool)
    for whole, holed in zip(
        select(detector, flat, everywhere), select(detector, _altered(flat, hole), ~hole), strict=True
    ):
        _require(holed.pixels.sum() <= whole.pixels.sum(), "a hole in a flat scene gets edges; let its NaN spread")
    try:
        list(detector.masks(fresh(scene), ~everywhere))
    except Exception as error:
        raise AssertionError("masks() must cope when no pixel is `valid`, as in a sparse scan") from error


def check_distribution(distribution: Distribution, params: Mapping[str, float] | None = None) -> None:
    """At `params`, its density integrates to 1; its tails, quantiles and draws agree; its estimator finds them again.

    By default, the parameters are unremarkable values inside their domains.
    """
    check_component(distribution)
    domains = distribution.parameters
    params = params or {
        name: _typical(domain, list(domains.values())[:i]) for i, (name, domain) in enumerate(domains.items())
    }
    p = {name: np.asarray(params[name], float) for name in domains}
    points, below = _integrated(distribution, p)
    _require(abs(below[-1] - 1) < 1e-3, f"the density integrates to {below[-1]:.4g} over its support, not to 1")

    levels = np.linspace(0.005, 0.995, 34)
    x = np.interp(levels, below, points)
    with np.errstate(all="ignore"):
        lower, upper = np.exp(distribution.log_tails(x, p))
        for name, found in (("cdf", distribution.cdf(x, p)), ("lower tail", lower), ("upper tail", 1 - upper)):
            _require(np.allclose(found, levels, rtol=0, atol=2e-3), f"the {name} disagrees with the density")
        found = np.interp(distribution.quantile(levels, p), points, below)
        _require(np.allclose(found, levels, rtol=0, atol=2e-3), "the quantiles disagree with the density")
        found = np.sort(distribution.sample(p, DRAWS, np.random.default_rng(0))).searchsorted(x) / DRAWS
        _require(np.allclose(found, levels, rtol=0, atol=0.01), "the draws of sample() disagree with the density")
        try:
            stacked = distribution.logpdf(x, {name: np.full((2, 1), value) for name, value in p.items()})
            np.testing.assert_allclose(stacked, [distribution.logpdf(x, p)] * 2)
        except (AssertionError, TypeError, ValueError) as error:
            raise AssertionError("logpdf() must take arrays of parameters; use NumPy, not `math` or `if`") from error

    # Evenly spaced quantiles have no sampling noise, so the bounds can be tight and the outcome certain.
    _check_estimator(distribution, params, np.interp((np.arange(DRAWS) + 0.5) / DRAWS, below, points))


def check_source(source: Source) -> None:
    """It lists distinct scenes, the same each time, and loads each alike in any order and in any process."""
    check_component(source)
    entries = source.scan().entries
    names = {entry.name for entry in entries}
    _require(entries, "scan() found no scene; give the source something to read")
    _require(len(names - {""}) == len(entries), "each entry needs a name of its own")
    _require(source.scan().entries == entries, "scan() must list the same entries each time")
    chosen = entries[:2] + entries[2:][-1:]
    _survives(chosen, "pickling, which takes entries to the workers", _pickled)
    scenes = [source.load(entry) for entry in chosen]
    for entry, scene in reversed(list(zip(chosen, scenes, strict=True))):
        _require(isinstance(scene, Scene), "load() must return a Scene")
        _require(
            (scene.name, scene.group) == (entry.name, entry.group) and entry.columns.keys() <= scene.columns.keys(),
            "load() must give the scene its entry's name, group and columns",
        )
        _require(all(Path(file).exists() for file in entry.files), "an entry names a file that is not there")
        again = _pickled(source).load(entry)
        _require(_same(_pixels(scene), _pixels(again)), "load() must give the same scene each time; seed by the entry")


def check_analysis(analysis: Analysis, scenes: Sequence[Scene] | None = None) -> None:
    """It measures each scene alike whatever came before, combines alike each time, and gives its part of the report."""
    check_component(analysis)
    scenes = scenes or [sample_scene(seed) for seed in range(3)]
    first = _undisturbing(analysis.measure, scenes[0])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\d+ of \d+ scenes failed")
        results, again = (run({"analyses": [analysis]}, scenes, jobs=1) for _ in range(2))
    _require(not results.failures, f"some scenes failed: {results.failures}")
    _require(
        _same(first, analysis.measure(fresh(scenes[0]))),
        "measure() must give the same result each time; keep no state, and draw from scene.rng()",
    )
    _require(
        all(results.table(name).equals(again.table(name)) for name in results.tables),
        "combine() must give the same tables each time; keep no state, and seed what is random",
    )
    with tempfile.TemporaryDirectory() as folder:
        report = write_report(results, Path(folder))
    _require(not report.problems, "\n".join(report.problems))


def _require(holds: Any, rule: str) -> None:
    if not holds:
        raise AssertionError(rule)


def _pickled(value: T) -> T:
    return pickle.loads(cloudpickle.dumps(value))


def _survives(value: T, journey: str, travel: Callable[[T], T]) -> None:
    try:
        arrived = travel(value)
    except Exception as error:
        raise AssertionError(f"{value!r} does not survive {journey}: {error}") from error
    _require(arrived == value, f"{value!r} comes back from {journey} as {arrived!r}")


def _same(first: Any, second: Any) -> bool:
    """Equality through dataclasses, containers and arrays, with NaN equal to itself."""

    def opened(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(opened, value))
        return vars(value) if dataclasses.is_dataclass(value) else value

    try:
        np.testing.assert_equal(opened(first), opened(second))
    except AssertionError:
        return False
    return True


def _pixels(scene: Scene) -> list[Array | None]:
    return [scene.image, scene.range, scene.mask]


def _undisturbing(work: Callable[[Scene], T], scene: Scene) -> T:
    """The result of `work`, which must leave the scene as it found it."""
    try:
        return work(fresh(scene).freeze())
    except ValueError as error:
        _require("read-only" not in str(error), "it writes to the scene's arrays, which others share; work on a copy")
        raise


def _layers(give: Callable[[Scene], Iterable[Layer]], scene: Scene, kind: type[Layer]) -> list[Layer]:
    """A scene's maps or masks, which must have distinct labels and be the same each time."""
    layers = _undisturbing(lambda scene: list(give(scene)), scene)
    _require(layers, "it yields nothing; pass a scene that suits it")
    _require(
        all(isinstance(each, kind) for each in layers),
        f"wrap each array, as in `yield scenefit.{kind.__name__}(array)`",
    )
    _require(len({_key(each.labels) for each in layers}) == len(layers), "each map or mask needs labels of its own")
    _require(_same(layers, list(give(fresh(scene)))), "it must give the same result each time; draw from scene.rng()")
    return layers


def _key(labels: Labels) -> frozenset[object]:
    return frozenset(labels.items())


def _altered(scene: Scene, hole: Array | None = None, *, flat: bool = False) -> Scene:
    """A copy of the scene with a `hole` masked out, or with one colour and one range throughout."""
    changes: dict[str, Any] = {}
    if flat:
        changes["image"] = np.full_like(scene.image, scene.full_scale / 2)
        changes["range"] = None if scene.range is None else np.full(scene.shape, 4.0)
    if hole is not None:
        changes["mask"] = ~hole if scene.mask is None else scene.mask & ~hole
    return dataclasses.replace(scene, **changes)


def _check_masked_pixels_are_ignored(give: Callable[[Scene], Iterable[Any]], scene: Scene) -> Array:
    """Returns the hole that it masked."""
    hole = np.zeros(scene.shape, bool)
    hole[tuple(slice(side * 2 // 5, side * 3 // 5) for side in scene.shape)] = True
    masked = _altered(scene, hole)
    painted = dataclasses.replace(masked, image=scene.image.copy())
    painted.image[hole] = 0
    _require(
        _same(list(give(masked)), list(give(painted))),
        "the result depends on masked pixels; read scene.luminance or scene.mix(), which are NaN there",
    )
    return hole


def _check_histograms(histograms: list[Histogram], maps: list[Map], where: Array) -> None:
    """Rows that match no map, such as a pool, are the feature's own affair."""
    rows = {_key(labels): (stack, row) for stack in histograms for row, labels in enumerate(stack.labels)}
    for each in maps:
        about = f"the histogram of the map {dict(each.labels) or ''}".rstrip()
        _require(_key(each.labels) in rows, f"{about} is missing")
        stack, row = rows[_key(each.labels)]
        values = np.sort(each.values[where & np.isfinite(each.values)])
        total = stack.counts[row].sum() + stack.zeros[row]
        _require(math.isclose(total, values.size, rel_tol=1e-4), f"{about} counts {total:g} values, not {values.size}")
        binned = np.cumsum(stack.counts[row]) + stack.zeros[row] * (stack.edges[1:] > 0)
        least, most = (values.searchsorted(stack.edges[1:], side) for side in ("left", "right"))
        gap = np.maximum(least - binned, binned - most).max()
        _require(gap <= 0.003 * values.size + 1, f"{about} disagrees with the map's values")


def _typical(domain: Parameter, earlier: list[Parameter]) -> float:
    """A value that is no search's start. Each scale is wider than the last, so that a mixture's parts differ."""
    wanted = (
        1.7 * 6 ** earlier.count(domain) if isinstance(domain, Scale) else 0.3 if isinstance(domain, Location) else 1.4
    )
    if domain.low < wanted < domain.high:
        return wanted
    step = min(1.4, 0.4 * (domain.high - domain.low))
    return domain.low + step if math.isfinite(domain.low) else domain.high - step


def _integrated(distribution: Distribution, p: Params) -> tuple[Array, Array]:
    """Points across the support, and the mass below each. It shares no code with the default cdf, which it checks."""

    def values(kind: type) -> list[float]:
        return [float(p[name]) for name, domain in distribution.parameters.items() if isinstance(domain, kind)]

    corners = {0, *distribution.support, *values(Location), *values(Floor), *(-floor for floor in values(Floor))}
    offsets = np.r_[0, np.geomspace(1e-30, 1e100, 15_000)]
    points = np.unique([corner + sign * offsets for corner in corners if math.isfinite(corner) for sign in (-1, 1)])
    points = points[(points >= distribution.support[0]) & (points <= distribution.support[1])]
    nodes, weights = np.polynomial.legendre.leggauss(3)
    half = np.diff(points) / 2
    with np.errstate(all="ignore"):
        logs = np.array([distribution.logpdf(points[:-1] + (1 + node) * half, p) for node in nodes])
        mass = np.nan_to_num(weights @ np.exp(logs) * half, posinf=0)
    return points, np.r_[0, np.cumsum(mass)]


def _check_estimator(distribution: Distribution, params: Mapping[str, float], draws: Array) -> None:
    shuffled = np.random.default_rng(0).permutation(draws)
    histogram = Histogram.of_points(shuffled, np.arange(DRAWS) % 16, 16)
    forms = {
        "raw values": Fitter(Sample.of(draws), np.zeros(1), histogram),
        "a histogram, whose values have weights": Fitter.of(histogram),
    }
    width = np.subtract(*np.quantile(draws, [0.75, 0.25]))
    for form, fitter in forms.items():
        found = fitter.fit(distribution, Rule(0.05, None), tested=False)
        _require(found["status"][0] == "ok", f"the estimator fails on {form}, with the status {found['status'][0]}")
        for name in distribution.estimated:
            estimate, truth, domain = found[name][0], params[name], distribution.parameters[name]
            size = width if isinstance(domain, Location) else abs(truth) if domain.low >= 0 else max(abs(truth), 1)
            _require(
                abs(estimate - truth) < 0.03 * size,
                f"the estimator gives {name} = {estimate:.4g} on {form}; the truth is {truth:.4g}",
            )
