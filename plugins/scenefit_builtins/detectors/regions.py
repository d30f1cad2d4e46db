"""Parts of the picture that are chosen by place, not by content."""

import posixpath
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, field_validator

from scenefit import Array, Detector, Mask, Scene
from scenefit.interfaces.component import SpecPath
from scenefit.pixels import WayUp
from scenefit_builtins.sources.formats import read_mask, read_picture
from scenefit_builtins.sources.overlays import turned_like_picture

Degrees = Annotated[float, Field(ge=-180, le=180)]


class GridRegions(Detector):
    """The cells of an even grid over the picture, labelled by `row` and `column` from 1 at the top left."""

    type: Literal["grid"] = "grid"
    rows: int = Field(3, ge=1, le=32, description="Cells down.")
    columns: int = Field(3, ge=1, le=32, description="Cells across.")

    @property
    def mask_count(self) -> int:
        return self.rows * self.columns

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        height, width = scene.shape
        for row, column in np.ndindex(self.rows, self.columns):
            pixels = np.zeros(scene.shape, bool)
            pixels[_part(height, row, self.rows), _part(width, column, self.columns)] = True
            yield Mask(pixels, {"row": row + 1, "column": column + 1})

    def methods(self) -> str:
        return f"the cells of a grid of {self.rows} rows and {self.columns} columns"


class Window(Detector):
    """Discs or squares about one point, sized in degrees and labelled by `radius`. The picture's border clips them."""

    type: Literal["window"] = "window"
    radii: tuple[Annotated[float, Field(gt=0, le=180)], ...] = Field(
        min_length=1, max_length=32, description="In degrees. For a square, half its side."
    )
    shape: Literal["disc", "square"] = Field("disc", description="The outline.")
    centre: tuple[Degrees, Degrees] = Field((0, 0), description="Degrees right of and above the picture's middle.")

    @field_validator("radii")
    @classmethod
    def _distinct(cls, radii: tuple[float, ...]) -> tuple[float, ...]:
        if len(set(radii)) < len(radii):
            raise ValueError("a radius is given twice")
        return radii

    @property
    def mask_count(self) -> int:
        return len(self.radii)

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        return iter(scene.cached(self, lambda: [self._mask(scene, radius) for radius in self.radii]))

    def methods(self) -> str:
        sizes = " and ".join(f"{radius:g}°" for radius in self.radii)
        outline = f"{self.shape}s" if len(self.radii) > 1 else f"a {self.shape}"
        offset = "the point {:g}° right of and {:g}° above ".format(*self.centre) if any(self.centre) else ""
        return f"{outline} of {'radius' if self.shape == 'disc' else 'half-side'} {sizes} about {offset}the middle"

    def _mask(self, scene: Scene, radius: float) -> Mask:
        degrees_per_pixel, (height, width) = scene.require_degrees_per_pixel(), scene.shape
        right, up = (degrees / degrees_per_pixel for degrees in self.centre)
        # Each column's and each row's distance from the centre, in pixels.
        across = np.abs(np.arange(width) - (width - 1) / 2 - right)
        down = np.abs(np.arange(height) - (height - 1) / 2 + up)
        reach = radius / degrees_per_pixel * (1 + 1e-12)  # Rounding must not decide the pixels on the outline.
        half_width = np.sqrt(np.abs(reach**2 - down**2)) if self.shape == "disc" else np.full(height, reach)
        half_width[down > reach] = -1  # These rows miss it.
        return Mask(across <= half_width[:, None], {"radius": radius})


class MaskRegions(Detector):
    """Regions that mask pictures mark by being neither black nor transparent, labelled by `region`."""

    type: Literal["mask"] = "mask"
    regions: dict[str, SpecPath] = Field(
        min_length=1,
        max_length=64,
        description="By the region's name, one picture for all scenes, or a folder with a picture for each. "
        "That has the scene's name, or that name with the extension .png.",
    )
    orientation: WayUp | None = Field(
        None,
        description="Whether a scene's own mask lies as its picture is `stored`, or `upright` as it is shown. This is "
        "needed only where the picture has an EXIF orientation and the shapes cannot tell.",
    )

    def __hash__(self) -> int:
        return hash(tuple(self.regions.items()))

    @property
    def mask_count(self) -> int:
        return len(self.regions)

    def masks(self, scene: Scene, valid: Array) -> Iterator[Mask]:
        for name, path in self.regions.items():
            pixels = self._own_mask(path, scene) if path.is_dir() else read_mask(path)
            if pixels.shape != scene.shape:
                sizes = [f"{width}×{height}" for height, width in (scene.shape, pixels.shape)]
                raise scene.error(f"it has {sizes[0]} pixels but the mask {name!r} has {sizes[1]}; resize one to match")
            yield Mask(pixels, {"region": name})

    def methods(self) -> str:
        return f"the regions marked by masks ({', '.join(self.regions)})"

    def _own_mask(self, folder: Path, scene: Scene) -> Array:
        stored = read_picture(_own_file(folder, scene))
        return turned_like_picture(stored, scene.shape, scene.orientation, self.orientation, "orientation").as_mask()


def _part(length: int, index: int, count: int) -> slice:
    """Give one of `count` even parts of a side."""
    return slice(index * length // count, (index + 1) * length // count)


def _own_file(folder: Path, scene: Scene) -> Path:
    """Find a scene's mask in a folder: under the scene's name, or with .png added or in place of its extension."""
    names = dict.fromkeys([scene.name, f"{scene.name}.png", f"{posixpath.splitext(scene.name)[0]}.png"])
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise scene.error(f"it has no mask in {folder}; name one {list(names)[-1]}")
