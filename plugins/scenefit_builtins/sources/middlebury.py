"""Folders laid out as in the Middlebury and ETH3D stereo benchmarks."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from scenefit import Entry, Listing, SceneError
from scenefit.interfaces.component import SpecPath
from scenefit.spreadsheets import decode_text
from scenefit_builtins.sources import formats, listing
from scenefit_builtins.sources.depth import Calibration, DepthMap, Encoding, Scans

PARTS = (("im0.png",), ("disp0GT.pfm", "disp0.pfm"), ("calib.txt",))
"""A scene's files, each by its names in order of preference."""

DISPARITY = Encoding(holds="disparity")

SETTING = re.compile(r"^[^\S\n]*(\w+)[^\S\n]*=[^\S\n]*(\[[^\]]*\]|[^#\n]*)", re.MULTILINE)
"""`key=value` in calib.txt. The value is a matrix in brackets, on any number of lines, or runs up to a comment."""


class Middlebury(Scans):
    """Middlebury and ETH3D stereo scenes: folders that hold im0.png, disp0GT.pfm or disp0.pfm, and calib.txt."""

    type: Literal["middlebury"] = "middlebury"
    paths: tuple[SpecPath, ...] = Field((), description="Scene folders, or folders that hold them at any depth.")

    def scan(self) -> Listing:
        found = listing.find(self.paths)
        folders: dict[str, dict[str, str]] = defaultdict(dict)
        for name, path in found.files.items():
            folder, _, file = name.rpartition("/")
            folders[folder][file.lower()] = path
        entries = []
        for folder, held in folders.items():
            # An incomplete scene is listed too, so that it fails and is not lost without a word.
            if parts := _parts(held):
                entries.append(Entry(folder or found.names.root.name, listing.folder_of(folder), parts))
            for path in held.values():
                found.skip(path, "not a scene's left picture, disparity or calibration")
        if not entries:
            raise found.nothing(
                "folders with im0.png, disp0GT.pfm or disp0.pfm, and calib.txt", "name a scene's folder"
            )
        return found.listing(entries)

    def read(self, entry: Entry) -> dict[str, Any]:
        held = {path.name.lower() for path in entry.files}
        if missing := [" or ".join(names) for names in PARTS if held.isdisjoint(map(str.lower, names))]:
            raise SceneError(f"its folder lacks {' and '.join(missing)}; add what is missing, or move the folder away")
        image_file, disparity_file, calibration_file = entry.files
        calibration = read_calibration(calibration_file)
        picture = formats.read_picture(image_file)
        camera = calibration.camera(picture.values.shape)
        disparity = DepthMap(disparity_file, DISPARITY, calibration, picture)
        metres = self.within_reach(disparity.range(), camera)
        return self.picture_arguments(picture) | {
            "camera": camera,
            "range": metres,
            "depth_ties": disparity.ties(metres),
        }

    def methods(self) -> str:
        return (
            "Ground-truth disparity d was converted to axial depth, baseline·f/(d + doffs), and then to range along "
            f"the line of sight, with each scene's own calibration. {super().methods()}"
        )


def _parts(held: dict[str, str]) -> tuple[Path, ...]:
    """Takes a scene's files out of those `held` of its folder. Where the inputs name only some, it finds the rest."""
    parts = [_take(held, names) for names in PARTS]
    named = [part for part in parts if part]
    if 0 < len(named) < len(PARTS):
        beside = {file.name.lower(): str(file) for file in named[0].parent.iterdir()}
        parts = [part or _take(beside, names) for part, names in zip(parts, PARTS, strict=True)]
    return tuple(part for part in parts if part)


def _take(files: dict[str, str], names: tuple[str, ...]) -> Path | None:
    """Removes and returns the first of `names` that is among `files`, whose keys are in lower case."""
    for name in names:
        if name.lower() in files:
            return Path(files.pop(name.lower()))
    return None


def read_calibration(path: Path) -> Calibration:
    """The camera that a calib.txt describes."""
    try:
        text = decode_text(path.read_bytes())
    except OSError as error:
        raise SceneError(f"cannot read {path.name}: {error.strerror}") from error
    stated: dict[str, str] = {}
    for key, value in SETTING.findall(text):
        if stated.setdefault(key.lower(), value.strip()) != value.strip():
            raise SceneError(f"{path.name} gives two values for {key}; keep one")
    if missing := [key for key in ("cam0", "baseline", "doffs") if key not in stated]:
        raise SceneError(f"{path.name} lacks {' and '.join(missing)}; add a line such as {missing[0]}=...")
    matrix = [number.rstrip(",") for number in re.findall(r"[^\s;\[\]]+", stated["cam0"])]
    if len(matrix) != 9:
        raise SceneError(f"cam0 in {path.name} must be [fx 0 cx; 0 fy cy; 0 0 1], not {stated['cam0']}")
    fields = {"fx": matrix[0], "cx": matrix[2], "fy": matrix[4], "cy": matrix[5], "baseline_mm": stated["baseline"]}
    fields |= {key: stated[key] for key in ("doffs", "width", "height") if key in stated}
    try:
        return Calibration.model_validate(fields)
    except ValidationError as error:
        causes = "; ".join(f"{item['loc'][0]} is {item['input']!r} ({item['msg']})" for item in error.errors())
        raise SceneError(f"in {path.name}, {causes}; write plain numbers with a decimal point") from error
