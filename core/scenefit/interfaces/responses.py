"""From a feature and a detector to the histograms that are fitted, with the two rules that keep a fit stable.

Faint responses are decided by rounding, dither and compression, yet a likelihood weighs their sizes heavily. So those
below a *noise floor* count as one interval. A *uniform surround*, such as a frame or a plain ground, is left out.
Both rules are for a filter's responses to a picture: see `Feature.value_kind`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from scenefit.bits import widened
from scenefit.interfaces.detector import MIN_VALID_FRACTION, TOO_SPARSE, Detector, Selection, select
from scenefit.interfaces.feature import Feature, Map
from scenefit.interfaces.obstacle import Obstacle
from scenefit.interfaces.presenting import Column
from scenefit.scene import Scene
from scenefit.stats.histogram import Histogram
from scenefit.stats.surround import uniform_surround
from scenefit.tables import Array
from scenefit.text import count_of, joined

NoiseFloor = Annotated[
    bool,
    Field(
        description="Count filter responses below a tenth of their mean absolute size as one interval, so that "
        "rounding, dither and compression do not decide the fit."
    ),
]
OmitSurround = Annotated[
    bool, Field(description="Leave a uniform frame, letterbox or plain ground out of filter responses.")
]

RULE_TERMS = {
    "noise floor": "A tenth of a picture's mean absolute filter response. Smaller responses are counted, but their "
    "sizes are not used, since rounding and compression decide them.",
    "uniform surround": "A frame, a letterbox or a plain ground, known by filling two opposite sides with one value.",
}
FLOOR_FRACTION = Column(
    "share within the noise floor",
    "The share of filter responses below a tenth of their mean absolute size, which a fit counts as one interval.",
    kind="detail",
    main=False,
)
SURROUND_FRACTION = Column(
    "share of uniform surround",
    "The share of the picture that was left out as a uniform frame, letterbox or plain ground.",
    kind="detail",
    main=False,
)

MOST_FITS = 150_000
"""Of one scene. Their rows of the result tables take about 300 MB while they are written."""
NEGLIGIBLE_CHANGE = 0.01
"""As a share of the mean absolute response: a tenth of the noise floor."""
MOSTLY_SURROUND = Obstacle(
    "mostly_flat",
    "the picture is nearly all uniform surround, or fades into it",
    "crop or mask the picture to its content, or use smaller filters",
)


@dataclass(frozen=True)
class Binned:
    """A feature's values at the pixels of one mask.

    Attributes
    ----------
    histogram : Histogram
        Its rows carry the labels of both mask and map. `Histogram.floor_fraction` is each one's share within the floor.
    obstacle : Obstacle or None
        Why the values give no estimate.
    valid_fraction : float
        The share of the image at which the filters lie wholly on valid pixels, clear of any surround.
    surround_fraction : float
        The share of the image that was left out as a uniform surround.
    """

    histogram: Histogram
    obstacle: Obstacle | None = None
    valid_fraction: float = 1
    surround_fraction: float = 0


@dataclass(frozen=True)
class Responses:
    """A feature's values in one scene, with the surround found and the floors set. Make it with `Responses.of`.

    Attributes
    ----------
    feature : Feature
        What gives the values.
    scene : Scene
        The scene as it was given.
    seen : Scene
        The scene as the feature is to see it: with any surround masked.
    valid : ndarray of bool
        The pixels that have values and are clear of the surround.
    floors : sequence of float
        Each map's noise floor, which all its regions and windows share. Empty if there are none.
    surround_fraction : float
        The share of the image that is left out as a uniform surround.
    """

    feature: Feature
    scene: Scene
    seen: Scene
    valid: Array
    floors: Sequence[float] = ()
    surround_fraction: float = 0

    @classmethod
    def of(cls, scene: Scene, feature: Feature, *, noise_floor: bool = True, omit_surround: bool = True) -> "Responses":
        """Apply the rules that suit the feature's values and are not turned off."""
        may_respond = feature.value_kind in ("response", None)
        surround = _surround_of(scene) if omit_surround and may_respond else None
        if surround is not None and feature.value_kind is None:
            surround = surround if any(map(feature.is_response, feature.checked_maps(scene))) else None

        if surround is None:
            seen, valid, share = scene, feature.valid(scene), 0.0
        else:
            seen, valid = _clear_of(surround, scene, feature)
            share = 1 - _masked(scene, surround).area / max(scene.area, 1)
        floors = feature.noise_floors(seen, valid) if noise_floor and may_respond else ()
        return cls(feature, scene, seen, valid, floors, share)

    def maps(self) -> Iterator[tuple[Map, float]]:
        """Yield each map, with NaN wherever it is not `valid`, and its noise floor."""
        for number, map_ in enumerate(self.feature.checked_maps(self.seen)):
            if self.surround_fraction:
                map_ = replace(map_, values=np.where(map_.sampled(self.valid), map_.values, np.nan))
            yield map_, self.floors[number] if self.floors else 0.0

    def obstacle(self, selection: Selection) -> Obstacle | None:
        """Say why a selection from the `valid` pixels gives no estimate, if it gives none."""
        if not selection.too_sparse:
            return selection.obstacle or self.feature.obstacle(self.seen, self._pixels(selection))
        # Name the first cause: a picture can be too sparse because it is too small for the filters, or all surround.
        with_surround = self.feature.valid(self.scene) if self.surround_fraction else self.valid
        if self._valid_count < MIN_VALID_FRACTION * self.scene.area <= np.count_nonzero(with_surround):
            return MOSTLY_SURROUND
        has_holes = self.scene.area < self.valid.size
        own = None if has_holes else self.feature.obstacle(self.scene, with_surround)
        return own if own and own.poolable else TOO_SPARSE

    def binned(self, where: Detector | None = None, step: float | None = None, tiled: bool = True) -> Iterator[Binned]:
        """Yield the histograms for each of a detector's masks. See `bin_scene`."""
        for selection in select(where, self.scene, self.valid):
            obstacle = self.obstacle(selection)
            pixels = np.zeros_like(self.valid) if selection.too_sparse else self._pixels(selection)
            for histogram in self.feature.histograms(self.seen, pixels, step, tiled, self.floors):
                labelled = replace(histogram, labels=[{**selection.labels, **own} for own in histogram.labels])
                yield Binned(labelled, obstacle, selection.valid_fraction, self.surround_fraction)

    def _pixels(self, selection: Selection) -> Array:
        """Give `valid` itself if all of it is selected, so that a feature can reuse what it did for the floor."""
        return self.valid if selection.n == self._valid_count else selection.pixels

    @cached_property
    def _valid_count(self) -> int:
        return int(np.count_nonzero(self.valid))


def bin_scene(
    scene: Scene,
    feature: Feature,
    where: Detector | None = None,
    *,
    step: float | None = None,
    tiled: bool = True,
    noise_floor: bool = True,
    omit_surround: bool = True,
) -> Iterator[Binned]:
    """Cross a feature with a detector, and bin the values for fitting.

    Parameters
    ----------
    scene : Scene
        The picture.
    feature : Feature
        The values.
    where : Detector, optional
        The pixels to take them from. By default, all.
    step : float, optional
        The step that the values were rounded to. It takes the place of the noise floor.
    tiled : bool
        Whether to count by tile as well, as standard errors and p-values need.
    noise_floor, omit_surround : bool
        Whether each rule applies, if the values are a filter's responses to the picture.

    Yields
    ------
    Binned
        For each mask in turn, each of the feature's stacks of histograms. They are made as they are asked for, so
        memory stays flat if each is dropped after use.

    Examples
    --------
    >>> class Step(Feature):
    ...     type: str = "step"
    ...
    ...     def maps(self, scene):
    ...         yield Map(np.diff(scene.luminance, append=np.nan))
    >>> framed = np.pad(np.random.default_rng(0).random((84, 84)), 8)
    >>> [binned] = bin_scene(Scene(framed), Step())
    >>> round(binned.surround_fraction, 2), binned.histogram.floor_fraction.round(1).tolist()
    (0.36, [0.1])
    """
    responses = Responses.of(scene, feature, noise_floor=noise_floor and step is None, omit_surround=omit_surround)
    yield from responses.binned(where, step, tiled)


def check_fit_count(feature: Feature, where: Detector | None, distributions: int) -> None:
    """Refuse settings that ask for more fits of each scene than memory should hold. Call it from a validator.

    Parameters
    ----------
    feature : Feature
    where : Detector or None
    distributions : int
        How many are fitted to each histogram.

    Raises
    ------
    ValueError
        With the cure.

    Examples
    --------
    >>> from scenefit_builtins.features import Steered
    >>> check_fit_count(Steered(directions=720), None, 3)
    """
    masks = where.mask_count if where else 1
    fits = masks * feature.rows_per_mask * distributions
    if fits > MOST_FITS:
        raise ValueError(
            f"{count_of(masks, 'region')} × {count_of(feature.rows_per_mask, 'map')} × "
            f"{count_of(distributions, 'distribution')} make {fits:,} fits a scene, and the limit is {MOST_FITS:,}; "
            "use fewer regions, directions or distributions"
        )


def rules_in_words(noise_floor: bool, omit_surround: bool) -> str:
    """Give the Methods sentences for the rules that were applied.

    Examples
    --------
    >>> rules_in_words(noise_floor=False, omit_surround=True)
    'A uniform frame, letterbox or plain ground was left out, with the responses whose filter touched it.'
    """
    floor = (
        "Responses below a tenth of a picture's mean absolute response were treated as censored, that is, as known "
        "only to lie within that noise floor."
    )
    surround = "A uniform frame, letterbox or plain ground was left out, with the responses whose filter touched it."
    return joined(floor if noise_floor else "", surround if omit_surround else "", by=" ")


def _surround_of(scene: Scene) -> Array | None:
    return scene.cached("uniform surround", lambda: uniform_surround(scene.image, scene.mask))


def _masked(scene: Scene, surround: Array) -> Scene:
    """Give the scene with its surround masked. All features share this copy, and so the work that is cached on it."""
    inside = ~surround if scene.mask is None else scene.mask & ~surround
    return scene.cached("without its surround", lambda: replace(scene, mask=inside).freeze())


def _clear_of(surround: Array, scene: Scene, feature: Feature) -> tuple[Scene, Array]:
    """Give the scene that the feature should see, and the pixels whose values owe nothing to the surround."""
    masked = _masked(scene, surround)
    valid = feature.valid(masked)
    # Masked pixels are NaN, which spreads exactly as far as a filter reaches. That fails for a feature that reads
    # `scene.image`, and so has values on the surround, and for one that takes a Fourier transform, and so has none.
    ignores_mask = (valid & surround).any() and any(
        np.isfinite(map_.values[map_.sampled(surround)]).any() for map_ in feature.checked_maps(masked)
    )
    if ignores_mask or (not valid.any() and _spoilt_by_one_hole(scene, feature)):
        return scene, feature.valid(scene) & ~widened(surround, _reach(surround, scene, feature))
    return masked, valid


def _spoilt_by_one_hole(scene: Scene, feature: Feature) -> bool:
    all_but_a_corner = np.ones(scene.shape, bool)
    all_but_a_corner[0, 0] = False
    return not feature.valid(replace(scene, mask=all_but_a_corner)).any()


def _reach(surround: Array, scene: Scene, feature: Feature) -> int:
    """Find by trial how many pixels into the picture the surround affects a feature, by painting it another shade."""
    from scipy import ndimage

    known = scene.image[np.isfinite(scene.image)]
    darkest, lightest = known.min(), known.max()
    repainted = scene.image.copy()
    is_dark = np.nanmean(scene.image[surround]) < (float(darkest) + float(lightest)) / 2
    repainted[surround] = lightest if is_dark else darkest
    distance = ndimage.distance_transform_cdt(~surround, metric="chessboard")

    reach = 0
    pairs = zip(feature.checked_maps(scene), feature.checked_maps(replace(scene, image=repainted)), strict=False)
    for original, altered in pairs:
        inside = np.isfinite(original.values) & np.isfinite(altered.values) & ~original.sampled(surround)
        if not inside.any():
            continue
        # The mean change at each distance from the surround.
        distances, change = original.sampled(distance)[inside], np.abs(altered.values - original.values)[inside]
        pixels = np.bincount(distances)
        rings = np.flatnonzero(pixels)
        by_ring = np.bincount(distances, change)[rings] / pixels[rings]
        # A feature that scales the whole picture changes by a like amount everywhere, and that is no reach.
        negligible = max(
            NEGLIGIBLE_CHANGE * np.abs(original.values[inside]).mean(), 2 * by_ring[rings.size // 2 :].mean()
        )
        reach = max(reach, int(rings[by_ring <= negligible][0]) - 1)
    return reach
