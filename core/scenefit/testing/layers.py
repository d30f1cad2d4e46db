"""The checks of features and detectors."""

import dataclasses
import math
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, get_args

import numpy as np

from scenefit.errors import SceneError
from scenefit.interfaces.detector import Detector, Mask, select
from scenefit.interfaces.feature import Feature, Map, ValueKind
from scenefit.running.inputs import fresh
from scenefit.scene import Scene
from scenefit.stats.histogram import Histogram
from scenefit.tables import Array, Labels
from scenefit.testing.common import check_component, require, same
from scenefit.testing.scenes import sample_scene, undisturbing

Layer = TypeVar("Layer", Map, Mask)


def check_feature(feature: Feature, scene: Scene | None = None) -> None:
    """Check that a feature's maps fit the scene and respect masks, and that its faster methods agree with them.

    Parameters
    ----------
    feature : Feature
        An instance.
    scene : Scene, optional
        One that suits it. By default, `sample_scene`.

    Raises
    ------
    AssertionError
        With the rule that it breaks.

    Examples
    --------
    >>> class Step(Feature):
    ...     type: str = "step"
    ...
    ...     def maps(self, scene):
    ...         yield Map(np.diff(scene.luminance, append=np.nan))
    >>> check_feature(Step())
    """
    check_component(feature)
    scene = scene or sample_scene()
    maps = _layers(feature.maps, scene, Map)
    for each in maps:
        require(isinstance(each.stride, int | np.integer) and each.stride >= 1, "a stride is a whole number from 1")
        require(
            each.values.shape == each.sampled(scene.luminance).shape,
            "a map must have the scene's shape, divided by its stride and rounded up; pad it with NaN",
        )
        require(each.values.dtype.kind == "f", "a map must hold floats, so that it can hold NaN")
    valid = np.any([np.isfinite(each.expanded(scene.shape)) for each in maps], axis=0)
    require(valid.any(), "the maps hold no value at all; pass a scene that suits the feature")
    require(np.array_equal(feature.valid(fresh(scene)), valid), "valid() must be where any of the maps has a value")
    require(
        feature.value_kind in (*get_args(ValueKind), None), f"value_kind must be one of {get_args(ValueKind)}, or None"
    )
    require(
        not (feature.never_negative and any((each.values < 0).any() for each in maps)),
        "a map has negative values, though the feature declares never_negative",
    )
    _check_holes_spread(feature, scene, maps)

    rows, columns = np.indices(scene.shape)
    lower_left = rows * scene.shape[1] > columns * scene.shape[0]
    for where in (valid, valid & lower_left):
        _check_histograms(list(feature.histograms(fresh(scene), where.copy())), maps, where)
    _check_floors(feature, scene, valid, len(maps))


def check_detector(detector: Detector, scene: Scene | None = None) -> None:
    """Check that a detector's masks fit the scene, that holes make no edges, and that it copes with no valid pixel.

    Parameters
    ----------
    detector : Detector
        An instance.
    scene : Scene, optional
        One that suits it. By default, `sample_scene`.

    Raises
    ------
    AssertionError
        With the rule that it breaks.

    Examples
    --------
    >>> class Bright(Detector):
    ...     type: str = "bright"
    ...
    ...     def masks(self, scene, valid):
    ...         yield Mask(scene.luminance > 0.6)
    >>> check_detector(Bright())
    """
    check_component(detector)
    scene = scene or sample_scene()

    def masks(scene: Scene) -> list[Mask]:
        given = np.isfinite(scene.luminance)
        try:
            found = list(detector.masks(scene, valid := given.copy()))
        except SceneError as error:
            raise AssertionError(str(error)) from error
        require(np.array_equal(valid, given), "masks() must not write to `valid`, which other components share")
        return found

    for mask in _layers(masks, scene, Mask):
        for pixels in (mask.pixels, mask.pixels if mask.defined is None else mask.defined):
            require(pixels.shape == scene.shape, "a mask must be boolean, of the scene's shape")

    hole = _check_masked_pixels_are_ignored(lambda scene: select(detector, scene, np.isfinite(scene.luminance)), scene)
    flat = _altered(scene, flat=True)
    everywhere = np.ones(scene.shape, bool)
    for whole, holed in zip(
        select(detector, flat, everywhere), select(detector, _altered(flat, hole), ~hole), strict=True
    ):
        require(holed.pixels.sum() <= whole.pixels.sum(), "a hole in a flat scene gets edges; let its NaN spread")
    try:
        list(detector.masks(fresh(scene), ~everywhere))
    except Exception as error:
        raise AssertionError("masks() must cope when no pixel is `valid`, as in a sparse scan") from error


def _check_holes_spread(feature: Feature, scene: Scene, maps: list[Map]) -> None:
    """Check that a hole is NaN in every map, and changes no value that is left."""
    hole = _check_masked_pixels_are_ignored(feature.maps, scene)
    for each in feature.maps(_altered(scene, hole)):
        require(np.isnan(each.values[each.sampled(hole)]).all(), "a map must be NaN where the scene is masked")

    # In a flat scene, any change beyond rounding comes from the hole's outline.
    flat = _altered(scene, flat=True)
    rounding = 1e-4 * max(np.abs(each.values[np.isfinite(each.values)]).max(initial=0) for each in maps)
    for whole, holed in zip(feature.maps(flat), feature.maps(_altered(flat, hole)), strict=True):
        with np.errstate(invalid="ignore"):
            changed = np.abs(holed.values - whole.values) > rounding
        require(not changed.any(), "a hole in a flat scene changes the values around it; let its NaN spread")


def _check_floors(feature: Feature, scene: Scene, valid: Array, maps: int) -> None:
    """Check that the histograms carry the noise floors that they are given, wherever those hold values."""
    floors = feature.noise_floors(fresh(scene), valid.copy())
    require(len(floors) == maps and min(floors) >= 0, "noise_floors() must give each map a floor of 0 or more")
    for histogram in feature.histograms(fresh(scene), valid.copy(), floors=floors):
        holds_faint_values = histogram.counts[np.abs(histogram.values) < min(floors)].any()
        require(
            histogram.noise_floor in floors or not holds_faint_values,
            "histograms() must pass each of `floors` on as a histogram's noise_floor",
        )


def _layers(give: Callable[[Scene], Iterable[Layer]], scene: Scene, kind: type[Layer]) -> list[Layer]:
    """A scene's maps or masks, which must have distinct labels and be the same each time."""
    layers = undisturbing(lambda scene: list(give(scene)), scene)
    require(layers, "it yields nothing; pass a scene that suits it")
    require(
        all(isinstance(each, kind) for each in layers),
        f"wrap each array, as in `yield scenefit.{kind.__name__}(array)`",
    )
    require(len({_key(each.labels) for each in layers}) == len(layers), "each map or mask needs labels of its own")
    require(same(layers, list(give(fresh(scene)))), "it must give the same result each time; draw from scene.rng()")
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
    """Check that what lies under a hole in the mask changes nothing, and return that hole."""
    hole = np.zeros(scene.shape, bool)
    hole[tuple(slice(side * 2 // 5, side * 3 // 5) for side in scene.shape)] = True
    masked = _altered(scene, hole)
    painted = dataclasses.replace(masked, image=scene.image.copy())
    painted.image[hole] = 0
    require(
        same(list(give(masked)), list(give(painted))),
        "the result depends on masked pixels; read scene.luminance or scene.mix(), which are NaN there",
    )
    return hole


def _check_histograms(histograms: list[Histogram], maps: list[Map], where: Array) -> None:
    """Rows that match no map, such as a pool, are the feature's own affair."""
    rows = {_key(labels): (stack, row) for stack in histograms for row, labels in enumerate(stack.labels)}
    for each in maps:
        about = f"the histogram of the map {dict(each.labels) or ''}".rstrip()
        require(_key(each.labels) in rows, f"{about} is missing")
        stack, row = rows[_key(each.labels)]
        values = np.sort(each.values[each.sampled(where) & np.isfinite(each.values)])
        total = stack.counts[row].sum() + stack.zeros[row]
        require(math.isclose(total, values.size, rel_tol=1e-4), f"{about} counts {total:g} values, not {values.size}")
        # At each edge, the count below it must lie among those that the map's ties at that edge allow.
        binned = np.cumsum(stack.counts[row]) + stack.zeros[row] * (stack.edges[1:] > 0)
        least, most = (values.searchsorted(stack.edges[1:], side) for side in ("left", "right"))
        gap = np.maximum(least - binned, binned - most).max()
        require(gap <= 0.005 * values.size + 1, f"{about} disagrees with the map's values")
