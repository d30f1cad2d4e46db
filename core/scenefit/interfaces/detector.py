"""Where in a scene to look."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenefit.bits import Bits
from scenefit.errors import SceneError
from scenefit.interfaces.component import Component, wrapped
from scenefit.interfaces.obstacle import Obstacle
from scenefit.scene import Scene
from scenefit.tables import Array, Cell, Labels

MIN_VALID_FRACTION = 0.05
"""What kernels leave of a scan full of holes is no sample of the scene."""
TOO_SPARSE = Obstacle(
    "too_sparse",
    f"the filters lie wholly on valid pixels in under {MIN_VALID_FRACTION:.0%} of the picture",
    "use smaller filters, or data with fewer holes",
)


class Mask:
    """The pixels that a detector chooses. They are held at a bit each, so a mask is cheap to keep in `Scene.cached`.

    Parameters
    ----------
    pixels : ndarray of bool, or Bits
        Of the scene's shape.
    labels : dict, optional
        What tells this mask from the detector's others, such as ``{"band": 3}``. Labels become columns.
    defined : ndarray of bool, or Bits, optional
        Where the detector could judge at all, such as where its kernel lies on valid pixels. By default, everywhere.
    obstacle : Obstacle, optional
        Why the mask is empty. See `Mask.empty`.

    Examples
    --------
    >>> scene = Scene(np.eye(3))
    >>> int(Mask(scene.luminance > 0.5, {"part": "bright"}).pixels.sum())
    3
    """

    def __init__(
        self,
        pixels: Array | Bits,
        labels: Labels | None = None,
        defined: Array | Bits | None = None,
        obstacle: Obstacle | None = None,
    ) -> None:
        self.labels = {name: _plain(value) for name, value in (labels or {}).items()}
        self.obstacle = obstacle
        self._pixels = _packed(pixels)
        self._defined = None if defined is None else _packed(defined)

    @classmethod
    def empty(cls, scene: Scene, labels: Labels, obstacle: Obstacle) -> "Mask":
        """Stand in for a mask that cannot be made in this scene, and say why."""
        nowhere = np.zeros(scene.shape, bool)
        return cls(nowhere, labels, nowhere, obstacle)

    @property
    def pixels(self) -> Array:
        """The chosen pixels."""
        return self._pixels.mask()

    @property
    def defined(self) -> Array | None:
        """Where the detector could judge. None is everywhere."""
        return None if self._defined is None else self._defined.mask()


def _plain(label: Cell) -> Cell:
    """Labels are stored as JSON, which has no form for NumPy's scalars."""
    return label.item() if isinstance(label, np.generic) else label


def _packed(pixels: Array | Bits) -> Bits:
    if isinstance(pixels, Bits):
        return pixels
    if pixels.dtype != bool:
        raise SceneError(f"a mask must be boolean, not {pixels.dtype}")
    return Bits.of(pixels)


class Detector(Component):
    """Yields a scene's boolean masks."""

    @abstractmethod
    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        """Yield one mask at a time. `valid` is where there are values to select, so thresholds can be taken there."""

    @property
    def subject(self) -> str:
        """A short noun phrase for what it selects, for findings."""
        return f"the pixels that {self.type} selects"

    @property
    def mask_count(self) -> int:
        """How many masks it gives of a scene, if its settings can make those many. Specs are limited by this."""
        return 1

    def methods_for(self, labels: Sequence[Labels]) -> str:
        """Give the Methods text for the masks with these labels, which are those that some scene gave."""
        return self.methods()


@dataclass(frozen=True)
class Selection:
    """The pixels that a mask selects and that have values. `select` makes these.

    Attributes
    ----------
    labels : dict
        The scene's and the mask's.
    valid_fraction : float
        `defined` as a share of the image's valid pixels.
    obstacle : Obstacle or None
        The mask's own reason for being empty, or else `TOO_SPARSE` if too little of the scene could be judged.
    """

    _pixels: Bits
    _defined: Bits
    labels: Labels
    valid_fraction: float
    obstacle: Obstacle | None = None

    @cached_property
    def pixels(self) -> Array:
        """The selected pixels, as a boolean array of the scene's shape."""
        return self._pixels.mask()

    @cached_property
    def places(self) -> Array:
        """The flat indices of `pixels`, for `values.take`. For edges, that is much faster than `values[pixels]`."""
        return self._pixels.places()

    @cached_property
    def n(self) -> int:
        """The number of selected pixels."""
        return self._pixels.total()

    @cached_property
    def defined(self) -> Array:
        """Where there are values and the detector could judge."""
        return self._defined.mask()

    @property
    def too_sparse(self) -> bool:
        """Whether too little of the scene could be judged."""
        return self.obstacle == TOO_SPARSE


def select(detector: Detector | None, scene: Scene, valid: Array) -> Iterator[Selection]:
    """Cross a detector's masks with the pixels that have values.

    Parameters
    ----------
    detector : Detector or None
        Without one, all the `valid` pixels are selected.
    scene : Scene
        What the detector looks at.
    valid : ndarray of bool
        Where there are values, as `Feature.valid` gives it.

    Yields
    ------
    Selection
        One for each mask.

    Examples
    --------
    >>> [whole] = select(None, Scene(np.ones((4, 4))), np.eye(4, dtype=bool))
    >>> whole.n, whole.valid_fraction
    (4, 0.25)
    """
    everywhere = Mask(valid)
    masks = [everywhere] if detector is None else wrapped(detector, detector.masks(scene, valid), Mask)
    for mask in masks:
        for each in (mask._pixels, mask._defined):
            if each is not None and each.shape != scene.shape:
                raise scene.error(f"a mask must have the scene's shape {scene.shape}, not {each.shape}")
        defined = everywhere._pixels if mask._defined is None else mask._defined & everywhere._pixels
        valid_fraction = defined.total() / max(scene.area, 1)
        obstacle = mask.obstacle or (TOO_SPARSE if valid_fraction < MIN_VALID_FRACTION else None)
        yield Selection(mask._pixels & defined, defined, {**scene.labels, **mask.labels}, valid_fraction, obstacle)
