"""Passes true depth off as a prediction. Unless it is blurred, it should score perfectly and differ in nothing.

    python benchmarks/predicted_depth.py FOLDER

FOLDER holds scenes in Middlebury layout.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from scipy import ndimage

import scenefit


def check(scans: Path) -> None:
    """The prediction is the ground truth with its holes filled from the nearest pixel, times 2.7."""
    with tempfile.TemporaryDirectory() as folder:
        rows = ["image,depth,reference,degrees_per_pixel"]
        for scene in scenefit.read("middlebury", [scans]):
            truth = scene.range.astype(np.float32)
            nearest = ndimage.distance_transform_edt(np.isnan(truth), return_distances=False, return_indices=True)
            filled = truth[tuple(nearest)]
            maps = {"image": scene.image, "truth": truth, "filled": 2.7 * filled}
            maps["blurred"] = 2.7 * ndimage.gaussian_filter(filled, 2)
            for kind, values in maps.items():
                np.save(Path(folder, f"{scene.name}-{kind}.npy"), values)
            rows.append(
                f"{scene.name}-image.npy,{scene.name}-KIND.npy,{scene.name}-truth.npy,{scene.degrees_per_pixel}"
            )
        for kind, align in (("filled", "median"), ("filled", "scale_shift"), ("blurred", "median")):
            (manifest := Path(folder, "depth.csv")).write_text("\n".join(rows).replace("KIND", kind))
            source = {"type": "manifest", "depth": {"holds": "range", "unit": "m"}, "align": align}
            results = scenefit.run("range-edges", [manifest], source=source, jobs=1)
            found = scenefit.compare(results, groups=("reference", "predicted"), paired=True)
            print(f"{kind} truth aligned by {align}: {found.headline}")
            print(results.table("summary", "depth-scores")[["statistic", "estimate", "low", "high"]].round(3))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    check(Path(sys.argv[1]))
