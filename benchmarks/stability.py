"""Measures how far changes that a viewer would hardly notice move the pooled γ of the fragmentation study.

    python benchmarks/stability.py PHOTOS [--half odd|even] [--worst]

PHOTOS is a folder of colour JPEG photographs, such as those of BSDS500. The rules for the surround were developed on
the even half, counting from 0 in the order of their names, so the odd half is a fair test.
"""

import argparse
import io
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

import scenefit

POOLED_FIT = {"type": "fit", "feature": "steered", "distributions": ["symmetric_weibull"]}


def as_jpeg(picture, quality):
    Image.fromarray(picture).save(buffer := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(buffer))


def versions(rgb, rng):
    """By name: an 8-bit picture, and a version of it that should give the same estimates."""
    rows, columns = np.indices(rgb.shape[:2])
    in_disc = np.hypot(rows - rows.mean(), columns - columns.mean()) < 0.436 * min(rows.shape)
    on_grey = np.where(in_disc[..., None], rgb, np.uint8(128))
    one_level = rng.integers(-1, 2, rows.shape)[..., None]
    return {
        "dither of half a grey level": (rgb, (rgb + rng.uniform(-0.5, 0.5, rgb.shape)) / 255),
        "JPEG 75": (rgb, as_jpeg(rgb, 75)),
        "white frame of 8 pixels": (rgb, np.pad(rgb, [(8, 8), (8, 8), (0, 0)], constant_values=255)),
        "letterbox, then JPEG 75": (rgb, as_jpeg(np.pad(rgb, [(45, 45), (0, 0), (0, 0)]), 75)),
        "object on grey, noise of one level": (on_grey, (on_grey + one_level) / 255),
        "object on grey, JPEG 90": (on_grey, as_jpeg(on_grey, 90)),
    }


def pooled_gamma(picture):
    """NaN where the picture gets a status and no estimate."""
    fits = scenefit.run({"analyses": [POOLED_FIT]}, [picture], jobs=1).fits
    return fits["gamma"].iloc[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("photos", type=Path)
    parser.add_argument("--half", choices=["even", "odd"])
    parser.add_argument("--worst", action="store_true", help="name the three worst photographs for each change")
    arguments = parser.parse_args()
    paths = sorted(arguments.photos.glob("*.jpg"))
    if arguments.half:
        paths = paths[arguments.half == "odd" :: 2]

    changes, rng = defaultdict(list), np.random.default_rng(0)
    for path in paths:
        pairs = versions(np.asarray(Image.open(path).convert("RGB")), rng)
        distinct = {id(picture): picture for pair in pairs.values() for picture in pair}
        gammas = {key: pooled_gamma(picture) for key, picture in distinct.items()}
        for name, (original, altered) in pairs.items():
            changes[name].append(100 * abs(gammas[id(altered)] / gammas[id(original)] - 1))

    print(
        f"Change in γ on {len(paths)} photographs, %: median, 90th and 95th percentile, worst; pairs with no estimate"
    )
    for name, each in changes.items():
        print(f"{name:36}", *np.nanpercentile(each, [50, 90, 95, 100]).round(1), np.isnan(each).sum(), sep="\t")
        if arguments.worst:
            print(*(f"    {paths[i].name} {each[i]:.1f}" for i in np.argsort(np.nan_to_num(each, nan=1e9))[:-4:-1]))


if __name__ == "__main__":
    main()
