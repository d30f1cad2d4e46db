"""Folders laid out as in the Middlebury and ETH3D stereo benchmarks."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from scenefit import Entry, Listing, SceneError
from scenefit.interfaces.component import SpecPath
from scenefit_builtins.sources import formats, listing
from scenefit_builtins.sources.depth import Calibration, DepthMap, Encoding, Scans

PARTS = (("im0.png",), ("disp0GT.pfm", "disp0.pfm"), ("calib.txt",))
"""A scene's files, each by its names in order of preference."""

DISPARITY = Encoding(holds="disparity")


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
                entries.append(Entry(folder or found.root.name, listing.folder_of(folder), parts))
            for name in held:
                found.skip(name)
        if not entries:
            raise found.nothing(
                "folders with im0.png, disp0GT.pfm or disp0.pfm, and calib.txt", "name a scene's folder"
            )
        return Listing(entries, found.skipped)

    def read(self, entry: Entry) -> dict[str, Any]:
        held = {path.name.lower() for path in entry.files}
        if missing := [" or ".join(names) for names in PARTS if held.isdisjoint(map(str.lower, names))]:
            raise SceneError(f"its folder lacks {' and '.join(missing)}; add what is missing, or move the folder away")
        picture, disparity, calib = entry.files
        calibration = read_calibration(calib)
        image = formats.read_image(picture)
        camera = calibration.camera(image.shape)
        metres = DepthMap(disparity, DISPARITY, calibration, image.shape).range()
        return {"image": image, "camera": camera, "range": self.within_reach(metres, calibration)}

    def methods(self) -> str:
        return (
            "Ground-truth disparity d was converted to axial depth, baseline·f/(d + doffs), and then to range along "
            f"the line of sight, with each scene's own calibration. {super().methods()}"
        )


def _parts(held: dict[str, str]) -> tuple[Path, ...]:
    """Takes a scene's files out of those `held` of its folder. Where the inputs name only some, it finds the rest."""
    parts = [next((Path(held.pop(name.lower())) for name in names if name.lower() in held), None) for names in PARTS]
    if None in parts and (named := next(filter(None, parts), None)):
        beside = {file.name.lower(): file for file in named.parent.iterdir()}
        for index, names in enumerate(PARTS):
            parts[index] = parts[index] or next(filter(None, (beside.get(name.lower()) for name in names)), None)
    return tuple(filter(None, parts))


def read_calibration(path: Path) -> Calibration:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise SceneError(f"cannot read {path.name} as UTF-8 text: {error}") from error
    stated: dict[str, str] = {}
    for key, value in re.findall(r"^[^\S\n]*(\w+)[^\S\n]*=[^\S\n]*(\[[^\]]*\]|[^#\n]*)", text, re.MULTILINE):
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
