"""The real pictures that scikit-image installs."""

from importlib.resources import files
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from scenefit import Entry, Listing
from scenefit_builtins.sources import formats
from scenefit_builtins.sources.depth import Calibration, DepthMap
from scenefit_builtins.sources.middlebury import DISPARITY
from scenefit_builtins.sources.pictures import ViewedPictures

PHOTOS = {
    "photographs": ("astronaut.png", "camera.png", "chelsea.png", "coffee.png", "coins.png", "rocket.jpg"),
    "textures": ("brick.png", "grass.png", "gravel.png"),
}
MOTORCYCLE = Calibration(fx=994.978, cx=311.193, cy=254.877, doffs=31.086, baseline_mm=193.001, width=741, height=500)
"""From the documentation of `skimage.data.stereo_motorcycle`."""


class Samples(ViewedPictures):
    """Real pictures that come with scikit-image, for trying things out. Nothing is downloaded."""

    type: Literal["samples"] = "samples"
    set: Literal["photos", "motorcycle"] = Field(
        "photos", description="Six photographs and three textures, or one Middlebury scene with range."
    )

    def scan(self) -> Listing:
        folder = Path(str(files("skimage")), "data")
        if self.set == "motorcycle":
            return Listing([Entry("motorcycle", "", (folder / "motorcycle_left.png", folder / "motorcycle_disp.npz"))])
        return Listing(
            [Entry(f"{group}/{name}", group, (folder / name,)) for group, names in PHOTOS.items() for name in names]
        )

    def read(self, entry: Entry) -> dict[str, Any]:
        picture = formats.read_picture(entry.files[0])
        held = self.picture_arguments(picture)
        if self.set == "motorcycle":
            # Middlebury's own convention, whatever scikit-image's text says: holes are infinite, and x_right = x − d.
            held["range"] = DepthMap(entry.files[1], DISPARITY, MOTORCYCLE, picture).range()
            held["camera"] = MOTORCYCLE.camera(picture.values.shape)
        return held

    def methods(self) -> str:
        origin = {
            "photos": "The images were sample photographs and textures distributed with scikit-image.",
            "motorcycle": "The scene was Middlebury's Motorcycle (Scharstein et al., 2014) at quarter size, as "
            "distributed with scikit-image; its disparity was converted to range along the line of sight.",
        }
        return f"{origin[self.set]} {super().methods()}"
