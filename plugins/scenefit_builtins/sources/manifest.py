"""Scenes listed in a CSV file, and presets for well-known depth encodings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from scenefit import Array, Entry, Listing, SceneError, SpecError
from scenefit.interfaces.component import SpecPath
from scenefit.tables import Labels
from scenefit_builtins.sources import formats, listing
from scenefit_builtins.sources.alignment import Alignment, aligned_range
from scenefit_builtins.sources.depth import Calibration, DepthMap, Encoding, Scans
from scenefit_builtins.sources.manifest_rows import ANGLES, Row, read_rows, refuse
from scenefit_builtins.sources.pictures import ViewedPictures

Settings = TypeVar("Settings", bound=BaseModel)

SIDES = ("predicted", "reference")
KITTI = Encoding(holds="axial_depth", unit="m", divisor=256, dtype="uint16")
NYU = Encoding(holds="axial_depth", unit="mm", dtype="uint16")
NYU_CAMERA = Calibration(fx=518.858, fy=519.470, cx=325.582, cy=253.736, width=640, height=480)


class Manifest(Scans, ViewedPictures):
    """A CSV file that names each scene's image and, where it has them, its depth, reference depth, mask and group.

    Columns such as `fx` and `depth_unit` override a setting for their row, and any others pass through to the results.
    A row with a reference gives two scenes, in the groups `predicted` and `reference`, which share the column `pair`.
    """

    type: Literal["manifest"] = "manifest"
    paths: tuple[SpecPath, ...] = Field((), description="CSV files. The paths in each are relative to it.")
    depth: Encoding = Field(Encoding(), description="What the files in the column `depth` hold.")
    reference: Encoding | None = Field(None, description="The same for the column `reference`, if it differs.")
    calibration: Calibration = Field(Calibration(), description="The camera. Only range needs none.")
    align: Alignment = Field(
        "none",
        description="How depth is fitted to its reference: not at all, by the ratio of medians, or by a "
        "least-squares scale and shift. Aligned depth needs no unit.",
    )
    variable: str | None = Field(None, max_length=255, description="The images' .mat variable or EXR layer.")
    mask_variable: str | None = Field(None, max_length=255, description="The masks' .mat variable or EXR channel.")

    def scan(self) -> Listing:
        if not self.paths:
            raise SpecError("no inputs: name a CSV file, or give the source `paths`")
        manifests = list(dict.fromkeys(map(listing.absolute, self.paths)))
        rows = read_rows(manifests)
        root = _root(manifests, rows)
        entries, problems = [], []
        places: dict[str, str] = {}
        for row in rows:
            problems += [f"{row.place}: {problem}" for problem in self._problems(row)]
            for entry in _entries(row, listing.name_below(root, str(row.files["image"]))):
                if places.setdefault(entry.name, row.place) != row.place:
                    problems.append(
                        f"{row.place}: scene {entry.name!r} is also at {places[entry.name]}; remove one row, or give "
                        "each its own name in a column `scene`"
                    )
                entries.append(entry)
        refuse(problems)
        return Listing(entries)

    def read(self, entry: Entry) -> dict[str, Any]:
        paths = dict(zip(str(entry.detail["files"]).split(), entry.files, strict=True))
        image = formats.read_image(paths["image"], variable=self.variable)
        calibration = _overridden(self.calibration, entry.detail)
        angles = {name: entry.detail.get(name) for name in ANGLES}
        viewed = self.model_copy(update=angles) if any(angles.values()) else self
        mask = formats.read_mask(paths["mask"], variable=self.mask_variable) if "mask" in paths else None
        if mask is not None and mask.shape != image.shape[:2]:
            raise SceneError(
                f"the image is {image.shape[1]}×{image.shape[0]} but its mask is {mask.shape[1]}×{mask.shape[0]}; "
                "crop or resize one to match"
            )
        return {
            "image": image,
            "mask": mask,
            "seed_name": entry.columns["pair"] if "reference" in paths else "",
            "labels": {"side": entry.detail["side"]} if "reference" in paths else {},
            "camera": calibration.camera(image.shape),
            "degrees_per_pixel": viewed.pixel_angle(image.shape[1]),
            "range": self._range(entry.detail, paths, calibration, image.shape, mask) if "depth" in paths else None,
        }

    def methods(self) -> str:
        words = []
        if self.depth.holds:
            held = self.depth.holds.replace("_", " ")
            words.append(f"Depth files held {held}, and were expressed as range along the line of sight.")
        if self.calibration.fx:
            words.append(f"The focal length was {self.calibration.fx:g} pixels.")
        if self.depth.holds not in (None, "range") and None in (self.calibration.cx, self.calibration.cy):
            words.append("Where not given, the principal point was taken to be the image's centre.")
        if self.align != "none":
            how = "the ratio of medians" if self.align == "median" else "a least-squares scale and shift"
            words.append(f"Each prediction was aligned to its reference by {how}, on the pixels valid in both.")
        return " ".join([*words, super().methods()])

    def _problems(self, row: Row) -> Iterator[str]:
        if "reference" in row.files and "depth" not in row.files:
            yield "it names a reference but no depth; put the prediction in the column `depth`"
        if "reference" in row.files and "pair" in row.columns:
            yield "the column `pair` is kept for linking a prediction to its reference; rename yours"
        if self.align != "none" and "depth" in row.files and "reference" not in row.files:
            yield f"align is {self.align!r}, but the row names no reference"
        if all(name in row.settings for name in ANGLES):
            yield "give degrees_per_pixel or width_degrees, not both"

    def _range(
        self, row: Labels, paths: dict[str, Path], calibration: Calibration, shape: tuple[int, ...], mask: Array | None
    ) -> Array:
        depth = DepthMap(paths["depth"], _overridden(self.depth, row, "depth_"), calibration, shape)
        if "reference" not in paths:
            return self.within_reach(depth.range(), calibration)
        encoding = _overridden(self.reference or self.depth, row, "reference_")
        truth = DepthMap(paths["reference"], encoding, calibration, shape, "reference").range()
        truth = self.within_reach(truth if mask is None else np.where(mask, truth, np.nan), calibration)
        predicted = self.within_reach(aligned_range(depth, truth, self.align), calibration)
        return np.where(np.isfinite(predicted + truth), predicted if row["side"] == "predicted" else truth, np.nan)


class Kitti(Manifest):
    """A manifest of KITTI frames: 16-bit depth in 1/256 m. State the focal length, which varies by recording day."""

    type: Literal["kitti"] = "kitti"  # type: ignore[assignment]
    depth: Encoding = Field(KITTI, description="What the column `depth` holds. Stating it replaces the whole preset.")
    reference: Encoding = Field(KITTI, description="The same for the column `reference`.")


class Nyu(Manifest):
    """A manifest of NYU Depth v2 frames: 16-bit depth in millimetres, with the Kinect's calibration."""

    type: Literal["nyu"] = "nyu"  # type: ignore[assignment]
    depth: Encoding = Field(NYU, description="What the column `depth` holds. Stating it replaces the whole preset.")
    reference: Encoding = Field(NYU, description="The same for the column `reference`.")
    calibration: Calibration = Field(NYU_CAMERA, description="The camera. Stating it replaces the whole preset.")


def _root(manifests: list[Path], rows: list[Row]) -> Path:
    """Scenes are named from the manifests' folder or, if any image lies outside it, from the images' own."""
    folder = listing.common_parent(path.parent for path in manifests)
    images = listing.common_parent(row.files["image"].parent for row in rows)
    return folder if images.is_relative_to(folder) else images


def _entries(row: Row, path: str) -> Iterator[Entry]:
    name, paths = row.scene or path, tuple(row.files.values())
    detail = row.settings | {"files": " ".join(row.files)}
    if "reference" not in row.files:
        yield Entry(name, listing.folder_of(path) if row.group is None else row.group, paths, detail, row.columns)
        return
    columns = row.columns | {"pair": name} | ({} if row.group is None else {"manifest_group": row.group})
    for side in SIDES:
        yield Entry(f"{side}/{name}", side, paths, detail | {"side": side}, columns)


def _overridden(settings: Settings, row: Labels, prefix: str = "") -> Settings:
    """The row's cells were checked against the same fields when the manifest was read."""
    names = type(settings).model_fields
    return settings.model_copy(update={name: row[prefix + name] for name in names if prefix + name in row})
