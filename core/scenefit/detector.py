"""Where in a scene to look."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from scenefit.bits import Bits
from scenefit.component import Component, wrapped
from scenefit.scene import Scene
from scenefit.tables import Array, Labels

MIN_VALID_FRACTION = 0.05


@dataclass(frozen=True)
class Mask:
    """Boolean `pixels` of the scene's shape, and the labels that tell this mask from the detector's others."""

    pixels: Array
    labels: Labels = field(default_factory=dict)
    defined: Array | None = None
    """Where the detector could judge at all, such as where its kernel lies on valid pixels. None is everywhere."""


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
    has_values = Bits.of(valid)
    for mask in [Mask(valid)] if detector is None else wrapped(detector, detector.masks(scene, valid), Mask):
        for each in (mask.pixels, mask.defined):
            if each is not None and (each.shape != scene.shape or each.dtype != bool):
                raise scene.error(f"a mask must be boolean with shape {scene.shape}, not {each.dtype} {each.shape}")
        defined = has_values if mask.defined is None else Bits.of(mask.defined) & has_values
        yield Selection(
            Bits.of(mask.pixels) & defined,
            defined,
            {**scene.labels, **mask.labels},
            defined.total() / max(scene.area, 1),
        )
