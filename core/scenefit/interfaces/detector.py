"""Where in a scene to look."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from scenefit.bits import Bits
from scenefit.errors import SceneError
from scenefit.interfaces.component import Component, wrapped
from scenefit.scene import Scene
from scenefit.tables import Array, Labels

MIN_VALID_FRACTION = 0.05


class Mask:
    """Boolean `pixels` of the scene's shape, and the labels that tell this mask from the detector's others.

    `defined` is where the detector could judge at all, such as where its kernel lies on valid pixels. None is
    everywhere. Both are held at a bit a pixel, so a mask is cheap to keep in `Scene.cached`.
    """

    def __init__(self, pixels: Array, labels: Labels | None = None, defined: Array | None = None) -> None:
        for each in (pixels, defined):
            if each is not None and each.dtype != bool:
                raise SceneError(f"a mask must be boolean, not {each.dtype}")
        self.labels = labels or {}
        self._pixels, self._defined = Bits.of(pixels), None if defined is None else Bits.of(defined)

    @property
    def pixels(self) -> Array:
        return self._pixels.mask()

    @property
    def defined(self) -> Array | None:
        return None if self._defined is None else self._defined.mask()


class Detector(Component):
    """Yields a scene's boolean masks."""

    @abstractmethod
    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        """One mask at a time. `valid` is where the values to be selected exist, so thresholds can be taken there."""


@dataclass(frozen=True)
class Selection:
    """The pixels that a mask selects and that have values."""

    _pixels: Bits
    _defined: Bits
    labels: Labels
    valid_fraction: float
    """`defined` as a share of the image's valid pixels."""

    @cached_property
    def pixels(self) -> Array:
        return self._pixels.mask()

    @cached_property
    def places(self) -> Array:
        """The flat indices of `pixels`, for `values.take`. For edges, that is much faster than `values[pixels]`."""
        return self._pixels.places()

    @cached_property
    def n(self) -> int:
        return self._pixels.total()

    @cached_property
    def defined(self) -> Array:
        """Where there are values and the detector could judge."""
        return self._defined.mask()

    @property
    def too_sparse(self) -> bool:
        """What kernels leave of a scan full of holes is no sample of the scene."""
        return self.valid_fraction < MIN_VALID_FRACTION


def select(detector: Detector | None, scene: Scene, valid: Array) -> Iterator[Selection]:
    """Cross a detector's masks with the `valid` pixels. Without a detector, all of those are selected."""
    everywhere = Mask(valid)
    for mask in [everywhere] if detector is None else wrapped(detector, detector.masks(scene, valid), Mask):
        for each in (mask._pixels, mask._defined):
            if each is not None and each.shape != scene.shape:
                raise scene.error(f"a mask must have the scene's shape {scene.shape}, not {each.shape}")
        defined = everywhere._pixels if mask._defined is None else mask._defined & everywhere._pixels
        labels = {**scene.labels, **mask.labels}
        yield Selection(mask._pixels & defined, defined, labels, defined.total() / max(scene.area, 1))
