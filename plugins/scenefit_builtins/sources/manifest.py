"""Scenes listed in a CSV file or an Excel workbook."""

import functools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, Field

from scenefit import Array, Camera, Entry, Listing, Scene, SceneError, SpecError
from scenefit.interfaces.component import SpecPath
from scenefit.pixels import WayUp
from scenefit.tables import Cell, Labels
from scenefit_builtins.filters.depth_accuracy import depth_accuracy
from scenefit_builtins.sources import formats, listing, parts
from scenefit_builtins.sources.alignment import Alignment, aligned_range
from scenefit_builtins.sources.depth import Calibration, DepthMap, Encoding, Scans
from scenefit_builtins.sources.formats.raster import Raster
from scenefit_builtins.sources.manifest_rows import ANGLES, SETTINGS, Row, read_rows, refuse
from scenefit_builtins.sources.overlays import turned_like_picture
from scenefit_builtins.sources.pictures import PicturesAndFilms

Settings = TypeVar("Settings", bound=BaseModel)

SIDES = ("predicted", "reference")


class Manifest(Scans, PicturesAndFilms):
    """A CSV or Excel table that names each scene's image or film and any depth, reference depth, mask and group.

    Columns such as `fx` and `depth_unit` override a setting for their row, and any others pass through to the results.
    A row with a reference gives two scenes, in the groups `predicted` and `reference`, which share the column `pair`.
    """

    type: Literal["manifest"] = "manifest"
    paths: tuple[SpecPath, ...] = Field((), description="CSV or .xlsx files. The paths in each are relative to it.")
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
    mask_orientation: WayUp | None = Field(None, description="As depth.orientation, for the masks.")

    def scan(self) -> Listing:
        if not self.paths:
            raise SpecError("no inputs: name a CSV or .xlsx file, or give the source `paths`")
        manifests = list(dict.fromkeys(map(listing.absolute, self.paths)))
        rows = read_rows(manifests)
        names = _names(manifests, rows)
        list_parts = functools.cache(formats.list_parts)  # Many rows may name frames of one film.
        entries, problems = [], []
        places: dict[str, str] = {}
        for row in rows:
            problems += [f"{row.place}: {problem}" for problem in self._problems(row)]
            for entry in self._entries(row, names.of(str(row.files["image"])), list_parts):
                if places.setdefault(entry.name, row.place) != row.place:
                    problems.append(
                        f"{row.place}: scene {entry.name!r} is also at {places[entry.name]}; remove one row, or give "
                        "each its own name in a column `scene`"
                    )
                entries.append(entry)
        refuse(problems)
        return Listing(entries)

    def read(self, entry: Entry) -> dict[str, Any]:
        paths, row = _paths(entry), entry.detail
        source = self._for_row(row)
        picture = formats.read_picture(paths["image"], row, variable=self.variable)
        if "image_number" in row and row["image_number"] != row.get("number", 1):
            raise SceneError(f"{paths['image'].name} has no page or frame {row['image_number']}; check image_number")
        held = source.picture_arguments(picture)
        held["camera"] = source.calibration.camera(picture.values.shape)
        if "mask" in paths:
            mask = source._read_mask(paths["mask"], picture)
            held["mask"] = mask if picture.valid is None else mask & picture.valid
        if "reference" in paths:
            held |= source._read_pair(paths, picture, held["mask"], side=str(row["side"]))
            held |= {"seed_name": entry.columns["pair"], "labels": {"side": row["side"]}}
        elif "depth" in paths:
            depth = source._read_depth(paths["depth"], picture, "depth")
            metres = source._kept_range(depth, held["mask"])
            held |= {"range": metres, "depth_ties": depth.ties(metres)}
        return held

    def manifest_row(self, entry: Entry) -> dict[str, Path | Cell]:
        settings = {name: value for name, value in entry.detail.items() if name in SETTINGS}
        return {**_paths(entry), **settings, **parts.manifest_cells(entry)}

    def camera_for(self, scene: Scene) -> Camera | None:
        return scene.camera or self.calibration.camera(scene.shape)

    def check_depth(self, depth: DepthMap) -> None:
        """Presets raise `SceneError` here for a file that only looks like their data set's depth."""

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
        if _is_film(row.files["image"]) and "depth" in row.files and "image_number" not in row.settings:
            yield "it names one depth map for a whole film; give a row to each frame, with a column `image_number`"
        if all(name in row.settings for name in ANGLES):
            yield "give degrees_per_pixel or width_degrees, not both"

    def _entries(self, row: Row, path: str, list_parts: Callable[..., list[formats.Part]]) -> Iterator[Entry]:
        """A row's scenes: one, a frame of a film each, or a prediction and its reference."""
        file = row.files["image"]
        group = listing.folder_of(path) if row.group is None else row.group
        detail = row.settings | {"files": " ".join(row.files)}
        entry = Entry(row.scene or path, group, tuple(row.files.values()), detail, row.columns)
        if number := row.settings.get("image_number"):
            found = list_parts(file)
            part = found[number - 1] if number <= len(found) else found[0]  # `read` fails for a number past the end.
            entry = parts.of_part(entry, part, row.scene or f"{path}#{number}", film=path)
        elif _is_film(file):
            yield from parts.split(entry, list_parts(file, self.frame_rate))
            return
        if "reference" not in row.files:
            yield entry
            return
        columns = {**entry.columns, "pair": entry.name} | ({} if row.group is None else {"manifest_group": row.group})
        for side in SIDES:
            yield Entry(f"{side}/{entry.name}", side, entry.files, {**entry.detail, "side": side}, columns)

    def _for_row(self, row: Labels) -> "Manifest":
        """This source, with a row's settings in place of its own."""
        changes: dict[str, Any] = {name: row[name] for name in ("white_level", "mask_orientation") if name in row}
        if any(name in row for name in ANGLES):
            changes |= {name: row.get(name) for name in ANGLES}
        changes["calibration"] = _overridden(self.calibration, row)
        changes["depth"] = _overridden(self.depth, row, "depth_")
        changes["reference"] = _overridden(self.reference or self.depth, row, "reference_")
        return self.model_copy(update=changes)

    def _read_mask(self, path: Path, picture: Raster) -> Array:
        height, width = shape = picture.values.shape[:2]
        stored = formats.read_picture(path, variable=self.mask_variable)
        mask = turned_like_picture(
            stored, shape, picture.orientation, self.mask_orientation, "mask_orientation"
        ).as_mask()
        if mask.shape != shape:
            raise SceneError(
                f"the image is {width}×{height} but its mask is {mask.shape[1]}×{mask.shape[0]}; crop or resize one "
                "to match"
            )
        return mask

    def _read_depth(self, path: Path, picture: Raster, role: str) -> DepthMap:
        shift_is_free = role == "depth" and self.align == "scale_shift"
        depth = DepthMap(path, getattr(self, role), self.calibration, picture, role, zero_is_hole=not shift_is_free)
        self.check_depth(depth)
        return depth

    def _kept_range(self, depth: DepthMap, mask: Array | None) -> Array:
        """Range inside the mask and the limits."""
        metres = depth.range()
        if mask is not None:
            metres = np.where(mask, metres, np.nan)
            if not np.isfinite(metres).any():
                raise SceneError(
                    f"{depth.path.name} has no valid pixel inside the mask; a mask is white where it keeps"
                )
        return self.within_reach(metres, self.calibration.camera(metres.shape))

    def _read_pair(self, paths: dict[str, Path], picture: Raster, mask: Array | None, side: str) -> dict[str, Any]:
        """One side's range, on the pixels that both sides have. The prediction also gets its scores."""
        prediction = self._read_depth(paths["depth"], picture, "depth")
        reference = self._read_depth(paths["reference"], picture, "reference")
        truth = self._kept_range(reference, mask)
        aligned = aligned_range(prediction, truth, self.align)
        predicted = self.within_reach(aligned, self.calibration.camera(truth.shape))
        in_both = np.isfinite(predicted) & np.isfinite(truth)
        if not in_both.any():
            raise SceneError("no pixel is valid in both its depth and its reference; check their encodings and limits")
        if side == "reference":
            metres = np.where(in_both, truth, np.nan)
            return {"range": metres, "depth_ties": reference.ties(metres)}
        metres = np.where(in_both, predicted, np.nan)
        return {"range": metres, "depth_ties": prediction.ties(metres), "columns": depth_accuracy(aligned, truth)}


def _names(manifests: list[Path], rows: list[Row]) -> listing.Names:
    """Scenes are named from the manifests' folder or, if any image lies outside it, from the images' own."""
    folder = listing.common_parent(path.parent for path in manifests)
    images = {row.files["image"].parent for row in rows}
    is_within = folder.name and listing.common_parent(images).is_relative_to(folder)
    return listing.Names([folder] if is_within else images)


def _paths(entry: Entry) -> dict[str, Path]:
    """An entry's files, by their column."""
    return dict(zip(str(entry.detail["files"]).split(), entry.files, strict=True))


def _is_film(file: Path) -> bool:
    return file.suffix.lower() in formats.FILM_EXTENSIONS


def _overridden(settings: Settings, row: Labels, prefix: str = "") -> Settings:
    """The settings with a row's cells in their place. Those were validated when the manifest was read."""
    names = type(settings).model_fields
    return settings.model_copy(update={name: row[prefix + name] for name in names if prefix + name in row})
