"""Manifests with the depth encodings of well-known data sets."""

import re
from typing import Literal

import numpy as np
from pydantic import Field

from scenefit import Array, SceneError
from scenefit_builtins.sources.depth import Calibration, DepthMap, Encoding
from scenefit_builtins.sources.manifest import Manifest

KITTI = Encoding(holds="axial_depth", unit="m", divisor=256, dtype="uint16")
KITTI_DISPARITY_FOLDER = re.compile(r"disp_(refl_)?(occ|noc)(_[01])?|disp_[01]")
KITTI_STEREO_NAME = re.compile(r"\d{6}_1[01]\.png")
KITTI_SMALLEST_FRAME = (352, 1216)
CLEARLY_MORE = 1.3
"""Between the top and the bottom of a street scene, distance changes severalfold. This is well short of that."""

NYU = Encoding(holds="axial_depth", unit="mm", dtype="uint16")
NYU_CAMERA = Calibration(fx=518.858, fy=519.470, cx=325.582, cy=253.736, width=640, height=480)
KINECT_HIGHEST_CODE = 2047


class Kitti(Manifest):
    """A manifest of KITTI frames: 16-bit depth in 1/256 m. State the focal length, which varies by recording day."""

    type: Literal["kitti"] = "kitti"  # type: ignore[assignment]
    depth: Encoding = Field(KITTI, description="What the column `depth` holds. Stating it replaces the whole preset.")
    reference: Encoding = Field(KITTI, description="The same for the column `reference`.")

    def check_depth(self, depth: DepthMap) -> None:
        """The stereo benchmark stores disparity in the very encoding that the depth benchmark has for metres."""
        if depth.encoding.holds != "axial_depth" or depth.encoding.dtype is None:
            return
        growth = _downward_growth(depth.stored)
        is_whole_frame = bool(np.all(np.greater_equal(depth.stored.shape, KITTI_SMALLEST_FRAME)))
        if (
            KITTI_DISPARITY_FOLDER.fullmatch(depth.path.parent.name)
            or (KITTI_STEREO_NAME.fullmatch(depth.path.name) and growth > 1 / CLEARLY_MORE)
            or (is_whole_frame and growth > CLEARLY_MORE)
        ):
            raise SceneError(
                f"{depth.path.name} seems to hold disparity, from KITTI's stereo benchmark, and not metres; use "
                f"""--set 'source.{depth.role}={{"holds": "disparity", "divisor": 256}}' and state """
                "calibration.baseline_mm (about 540) or, if it is depth, use "
                f"""--set 'source.{depth.role}={{"holds": "axial_depth", "unit": "m", "divisor": 256}}'"""
            )


class Nyu(Manifest):
    """A manifest of NYU Depth v2 frames: 16-bit depth in millimetres, with the Kinect's calibration."""

    type: Literal["nyu"] = "nyu"  # type: ignore[assignment]
    depth: Encoding = Field(NYU, description="What the column `depth` holds. Stating it replaces the whole preset.")
    reference: Encoding = Field(NYU, description="The same for the column `reference`.")
    calibration: Calibration = Field(NYU_CAMERA, description="The camera. Stating it replaces the whole preset.")

    def check_depth(self, depth: DepthMap) -> None:
        """The raw recordings hold the Kinect's 11-bit codes, with their bytes in the wrong order for a PGM file."""
        if depth.encoding.dtype is None:
            return
        is_named_raw = depth.path.name.startswith("d-") and depth.path.suffix.lower() == ".pgm"
        holds_codes = np.ptp(depth.stored) > KINECT_HIGHEST_CODE >= depth.stored.byteswap().max()
        if is_named_raw or holds_codes:
            raise SceneError(
                f"{depth.path.name} is a raw Kinect frame, which holds sensor codes and not millimetres, and is not "
                "aligned with its picture; project it with the NYU toolbox (project_depth_map) and save that, or use "
                "the labelled set's depths"
            )


def _downward_growth(stored: Array) -> float:
    """The values' median in the lowest quarter of the measured pixels, over that in the highest quarter.

    The road comes nearer toward the bottom of a frame, so this is below 1 for depth and above 1 for disparity.
    """
    measured = stored[stored > 0]  # Row by row, from the top.
    quarter = max(1, measured.size // 4)
    return float(np.median(measured[-quarter:]) / np.median(measured[:quarter])) if measured.size else 1.0
