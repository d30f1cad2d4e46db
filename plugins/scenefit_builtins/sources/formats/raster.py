"""What every decoder returns, and the steps that decoders share."""

import importlib
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from scenefit import Array, SceneError
from scenefit.scene import shown_pixels


@dataclass(frozen=True)
class Raster:
    """A file's pixels, upright, with what its metadata says about them.

    Attributes
    ----------
    values : ndarray
        Rows × columns, with any channels last, in the stored type. Alpha is not premultiplied.
    format : str
        The format's usual name, such as "JPEG".
    white : float or None
        The value that stands for 1, where the file states one that its type does not imply.
    valid : ndarray of bool or None
        False where the file says that it has no data.
    orientation : int
        The EXIF orientation by which the stored pixels were turned.
    lossy : bool
        Whether the compression may have changed the values.
    """

    values: Array
    format: str
    white: float | None = None
    valid: Array | None = None
    orientation: int = 1
    lossy: bool = False

    def as_mask(self) -> Array:
        """True where the picture has data, and is neither black nor transparent."""
        shown = shown_pixels(self.values, self.lossy)
        return shown if self.valid is None else shown & self.valid


def unsupported(what: str, cure: str) -> SceneError:
    """The error for a file that is valid, but of a kind that no decoder here reads."""
    return SceneError(f"{what}, which is not supported; {cure}")


def unpremultiplied(colour: Array, alpha: Array, opaque: float) -> Array:
    """Colour that was stored multiplied by its alpha, as it was before. `opaque` is alpha's full scale."""
    gain = np.divide(opaque, alpha, out=np.ones(alpha.shape, np.float32), where=alpha > 0)
    restored = colour * gain
    if colour.dtype.kind == "f":
        return restored
    return np.minimum(restored.round(), opaque).astype(colour.dtype)


def import_extra(module: str, extra: str) -> ModuleType:
    """An optional decoder."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise SceneError(f"this format needs {module}; run: pip install 'scenefit[{extra}]'") from None
