"""Where in a scene to look."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from scenefit.component import Component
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

    pixels: Array
    labels: Labels
    defined: Array
    """Where there are values and the detector could judge."""
    valid_fraction: float
    """`defined` as a share of the image's valid pixels."""

    @property
    def too_sparse(self) -> bool:
        """What kernels leave of a scan full of holes is no sample of the scene."""
        return self.valid_fraction < MIN_VALID_FRACTION


def select(detector: Detector | None, scene: Scene, valid: Array) -> Iterator[Selection]:
    """Cross a detector's masks with the `valid` pixels. Without a detector, all of those are selected."""
    for mask in [Mask(valid)] if detector is None else detector.masks(scene, valid):
        if mask.pixels.shape != scene.shape or mask.pixels.dtype != bool:
            raise scene.error(
                f"a mask must be boolean with shape {scene.shape}, not {mask.pixels.dtype} {mask.pixels.shape}"
            )
        defined = valid if mask.defined is None else mask.defined & valid
        pixels = defined if mask.pixels is defined else mask.pixels & defined
        yield Selection(pixels, mask.labels, defined, int(np.count_nonzero(defined)) / max(scene.area, 1))
